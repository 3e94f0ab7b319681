#include "ratoon/data/read/image.h"

#include <libexif/exif-data.h>
#include <png.h>
#include <stb/stb_image_resize.h>
#include <turbojpeg.h>

#include <algorithm>
#include <memory>

#include "ratoon/base/error.h"

namespace ratoon {
namespace {

constexpr size_t kMaxPixels = size_t{1} << 28;

bool is_png(std::string_view opening) { return opening.starts_with("\x89PNG"); }

Image blank_image(size_t height, size_t width, bool has_colour) {
  if (height * width > kMaxPixels) throw InputError("it has over {} pixels, the limit", kMaxPixels);
  const size_t channels = has_colour ? 3 : 1;
  return {height, width, channels, Bytes(height * width * channels, 255)};
}

Image decode_png(ByteView file) {
  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  const std::unique_ptr<png_image, void (*)(png_image*)> owner(&png, png_image_free);
  if (png_image_begin_read_from_memory(&png, file.data(), file.size()) != 0) {
    Image image = blank_image(png.height, png.width, (png.format & PNG_FORMAT_FLAG_COLOR) != 0);
    png.format = image.channels == 3 ? PNG_FORMAT_RGB : PNG_FORMAT_GRAY;
    png.flags |= PNG_IMAGE_FLAG_16BIT_sRGB;  // 16 bits are then just scaled to 8.
    if (png_image_finish_read(&png, nullptr, image.pixels.data(), 0, nullptr) != 0) return image;
  }
  throw InputError("the PNG data is damaged: {}", static_cast<const char*>(png.message));
}

Image turned_upright(Image image, ByteView file) {
  const std::unique_ptr<ExifData, void (*)(ExifData*)> exif(
      exif_data_new_from_data(file.data(), file.size()), exif_data_unref);
  const ExifEntry* entry =
      exif ? exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
  const int code = entry != nullptr && entry->size >= 2
                       ? exif_get_short(entry->data, exif_data_get_byte_order(exif.get()))
                       : 1;
  if (code < 2 || code > 8) return image;
  const bool transposes = code >= 5, mirrors_x = code % 4 >= 2,
             mirrors_y = code % 4 == 3 || code % 4 == 0;
  Image upright = image;
  if (transposes) std::swap(upright.height, upright.width);
  for (size_t i = 0; i < upright.height * upright.width; ++i) {
    size_t y = i / upright.width, x = i % upright.width;
    if (mirrors_x) x = upright.width - 1 - x;
    if (mirrors_y) y = upright.height - 1 - y;
    if (transposes) std::swap(x, y);
    std::copy_n(&image.pixels[(y * image.width + x) * image.channels], image.channels,
                &upright.pixels[i * image.channels]);
  }
  return upright;
}

Image decode_jpeg(ByteView file) {
  const std::unique_ptr<void, int (*)(tjhandle)> decoder(tjInitDecompress(), tjDestroy);
  int width = 0, height = 0, sampling = 0, colours = 0;
  if (tjDecompressHeader3(decoder.get(), file.data(), file.size(), &width, &height, &sampling,
                          &colours) == 0) {
    Image image = blank_image(height, width, colours != TJCS_GRAY);
    if (tjDecompress2(decoder.get(), file.data(), file.size(), image.pixels.data(), width, 0,
                      height, image.channels == 3 ? TJPF_RGB : TJPF_GRAY, TJFLAG_LIMITSCANS) == 0) {
      return turned_upright(std::move(image), file);
    }
  }
  throw InputError("cannot read the JPEG data: {}", tjGetErrorStr2(decoder.get()));
}

}  // namespace

bool is_image(std::string_view opening) {
  return is_png(opening) || opening.starts_with("\xFF\xD8\xFF");
}

Image decode_image(ByteView file) {
  if (!is_image(text_of(file))) throw InputError("it is neither PNG nor JPEG; convert it");
  return is_png(text_of(file)) ? decode_png(file) : decode_jpeg(file);
}

Image Image::resized(size_t new_height, size_t new_width) const {
  if (new_height == height && new_width == width) return *this;
  Image image = blank_image(new_height, new_width, channels == 3);
  if (stbir_resize_uint8(pixels.data(), width, height, 0, image.pixels.data(), new_width,
                         new_height, 0, channels) == 0) {
    throw std::bad_alloc();
  }
  return image;
}

void Image::write(size_t new_channels, uint8_t* to) const {
  if (new_channels == channels) return void(std::ranges::copy(pixels, to));
  for (const uint8_t* from = pixels.data(); from < pixels.data() + pixels.size();
       from += channels) {
    // The luma of ITU-R BT.601.
    const int grey =
        channels == 1 ? *from : (299 * from[0] + 587 * from[1] + 114 * from[2] + 500) / 1000;
    to = std::fill_n(to, new_channels, grey);
  }
}

}  // namespace ratoon
