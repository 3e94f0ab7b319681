#include "ratoon/data/read/image.h"

#include <libexif/exif-data.h>

// Compiled here, since a system's build of it may round otherwise, and change a picture's bytes.
#define STB_IMAGE_RESIZE_IMPLEMENTATION
#define STB_IMAGE_RESIZE_STATIC
#include <stb/stb_image_resize.h>

#include <algorithm>
#include <memory>

#include "ratoon/base/error.h"
#include "ratoon/data/read/image_formats.h"

namespace ratoon {
namespace {

constexpr size_t kMaxPixels = size_t{1} << 28;

bool is_png(std::string_view opening) { return opening.starts_with("\x89PNG"); }

// The code of EXIF's tag, or of XMP's where that is missing. 1 is upright.
int orientation_of(const StoredImage& stored) {
  if (!stored.exif.empty()) {
    const std::string block =
        stored.exif.starts_with(kExifHeader) ? stored.exif : std::string(kExifHeader) + stored.exif;
    const std::unique_ptr<ExifData, void (*)(ExifData*)> exif(exif_data_new(), exif_data_unref);
    if (!exif) throw std::bad_alloc();
    exif_data_load_data(exif.get(), bytes_of(block).data(), block.size());
    const ExifEntry* entry = exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
    const ExifByteOrder order = exif_data_get_byte_order(exif.get());
    if (entry != nullptr && entry->size >= 2) {
      return entry->format == EXIF_FORMAT_LONG && entry->size >= 4
                 ? exif_get_long(entry->data, order)
                 : exif_get_short(entry->data, order);
    }
  }
  for (const std::string_view tag : {"tiff:Orientation=\"", "tiff:Orientation>"}) {
    if (const size_t place = stored.xmp.find(tag); place != std::string::npos) {
      return stored.xmp[place + tag.size()] - '0';
    }
  }
  return 1;
}

Image turned_upright(Image image, int code) {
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

}  // namespace

Image blank_image(size_t height, size_t width, size_t channels) {
  if (height * width > kMaxPixels) throw InputError("it has over {} pixels, the limit", kMaxPixels);
  return {height, width, channels, Bytes(height * width * channels)};
}

bool is_image(std::string_view opening) {
  return is_png(opening) || opening.starts_with("\xFF\xD8\xFF");
}

Image decode_image(ByteView file) {
  if (!is_image(text_of(file))) throw InputError("it is neither PNG nor JPEG; convert it");
  StoredImage stored = is_png(text_of(file)) ? decode_png(file) : decode_jpeg(file);
  const int orientation = orientation_of(stored);
  return turned_upright(std::move(stored.image), orientation);
}

Image Image::resized(size_t new_height, size_t new_width) const {
  if (new_height == height && new_width == width) return *this;
  Image image = blank_image(new_height, new_width, channels);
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
    // The luma of ITU-R BT.601, rounded as in Pillow.
    const int grey =
        channels == 1 ? *from : (19595 * from[0] + 38470 * from[1] + 7471 * from[2] + 32768) >> 16;
    to = std::fill_n(to, new_channels, grey);
  }
}

}  // namespace ratoon
