#pragma once

// The decoders behind decode_image(). Both give the samples as the file has them, without regard to
// gamma or a colour profile, as Pillow does.
//
// Their libraries' error handlers must not return, and throw InputError through the library's own
// frames, as the C++ ABI allows.

#include <string>

#include "ratoon/data/read/image.h"

namespace ratoon {

// A picture as it is stored, and the metadata that may say how to turn it.
struct StoredImage {
  Image image;
  std::string exif{}, xmp{};
};

inline constexpr std::string_view kExifHeader{"Exif\0\0", 6};

StoredImage decode_png(ByteView file);
StoredImage decode_jpeg(ByteView file);

// Throws InputError if it would be past the limit.
Image blank_image(size_t height, size_t width, size_t channels);

// The product of two shares of 255.
constexpr uint8_t multiply_bytes(unsigned a, unsigned b) { return (a * b + 127) / 255; }

}  // namespace ratoon
