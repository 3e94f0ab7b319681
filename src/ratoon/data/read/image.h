#pragma once

#include "ratoon/base/bytes.h"

namespace ratoon {

// Rows of grey or of RGB pixels.
struct Image {
  size_t height = 0, width = 0, channels = 1;
  Bytes pixels;

  Image resized(size_t new_height, size_t new_width) const;
  // Writes the pixels with 1 or 3 channels.
  void write(size_t new_channels, uint8_t* to) const;
};

bool is_image(std::string_view opening);

// A PNG or JPEG file. What is transparent becomes white, and a photo is turned as its EXIF data
// says. Throws InputError without the file's name.
Image decode_image(ByteView file);

}  // namespace ratoon
