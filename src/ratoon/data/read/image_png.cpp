#include <png.h>

#include <algorithm>
#include <charconv>

#include "ratoon/base/error.h"
#include "ratoon/data/read/image_formats.h"

namespace ratoon {
namespace {

[[noreturn]] void refuse_png(png_structp /*png*/, const char* cause) {
  throw InputError("the PNG data is damaged: {}", cause);
}

struct PngReader {
  explicit PngReader(ByteView file) : rest(file) {
    if (info == nullptr) throw std::bad_alloc();
    png_set_read_fn(png, &rest, [](png_structp reader, png_bytep to, size_t count) {
      ByteView& left = *static_cast<ByteView*>(png_get_io_ptr(reader));
      if (count > left.size()) refuse_png(reader, "it ends too soon");
      std::copy_n(left.begin(), count, to);
      left = left.subspan(count);
    });
  }
  PngReader(const PngReader&) = delete;
  ~PngReader() { png_destroy_read_struct(&png, &info, nullptr); }

  ByteView rest;
  png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, refuse_png,
                                           [](png_structp /*png*/, const char* /*warning*/) {});
  png_infop info = png_create_info_struct(png);
};

// Puts white behind the pixels, whose last channel is their opacity.
void remove_alpha(Image& image) {
  const size_t colours = image.channels - 1;
  uint8_t* to = image.pixels.data();
  for (const uint8_t* from = to; from < image.pixels.data() + image.pixels.size();
       from += image.channels) {
    const uint8_t alpha = from[colours];
    for (size_t i = 0; i < colours; ++i) *to++ = 255 - multiply_bytes(255 - from[i], alpha);
  }
  image.channels = colours;
  image.pixels.resize(image.height * image.width * colours);
}

// ImageMagick writes three lines of heading, and then the bytes in hexadecimal.
std::string raw_profile(std::string_view text) {
  for (int line = 0; line < 3; ++line) text.remove_prefix(text.find('\n') + 1);
  std::string digits(text), bytes;
  std::erase(digits, '\n');
  for (size_t i = 0; i + 2 <= digits.size(); i += 2) {
    uint8_t byte = 0;
    std::from_chars(&digits[i], &digits[i + 2], byte, 16);
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

void read_metadata(const PngReader& reader, StoredImage& stored) {
  png_textp texts = nullptr;
  const int text_count = png_get_text(reader.png, reader.info, &texts, nullptr);
  for (const png_text& text : std::span(texts, text_count)) {
    const std::string_view key = text.key;
    if (key == "Raw profile type exif") stored.exif = raw_profile(text.text);
    if (key == "XML:com.adobe.xmp") stored.xmp = text.text;
  }
  png_unknown_chunkp kept = nullptr;
  if (png_get_unknown_chunks(reader.png, reader.info, &kept) > 0) {
    stored.exif = text_of({kept->data, kept->size});
  }
}

}  // namespace

StoredImage decode_png(ByteView file) {
  PngReader reader(file);
  auto& [rest, png, info] = reader;
  // It is kept raw, as libpng would drop one that starts with the header that a JPEG has.
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_ALWAYS, bytes_of("eXIf").data(), 1);
  png_read_info(png, info);
  png_set_expand(png);
  png_set_strip_16(png);
  const int passes = png_set_interlace_handling(png);
  png_read_update_info(png, info);
  StoredImage stored{blank_image(png_get_image_height(png, info), png_get_image_width(png, info),
                                 png_get_channels(png, info))};
  Image& image = stored.image;
  for (size_t row = 0; row < passes * image.height; ++row) {
    png_read_row(png, &image.pixels[row % image.height * image.width * image.channels], nullptr);
  }
  try {
    png_read_end(png, info);
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): every pixel has been read.
  }
  read_metadata(reader, stored);
  if (image.channels % 2 == 0) remove_alpha(image);
  return stored;
}

}  // namespace ratoon
