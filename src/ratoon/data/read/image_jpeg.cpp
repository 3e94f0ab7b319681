// These three must come in this order.
// clang-format off
#include <cstdio>
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include <memory>

#include "ratoon/base/error.h"
#include "ratoon/data/read/image_formats.h"

namespace ratoon {
namespace {

// Each scan is a pass over the whole picture, so a small file could take hours. Encoders write ten.
constexpr int kMostScans = 500;
constexpr std::string_view kXmpHeader = "http://ns.adobe.com/xap/1.0/";

[[noreturn]] void refuse_jpeg(j_common_ptr jpeg) {
  char cause[JMSG_LENGTH_MAX];
  jpeg->err->format_message(jpeg, cause);
  throw InputError("cannot read the JPEG data: {}", static_cast<const char*>(cause));
}

// Most warnings are harmless, as are stray bytes between segments. After these, libjpeg makes
// pixels up.
void judge_warning(j_common_ptr common, int level) {
  if (level >= 0) return;
  const auto& jpeg = *reinterpret_cast<j_decompress_ptr>(common);
  switch (common->err->msg_code) {
    case JWRN_JPEG_EOF:
      // A single scan that lacks more than its end marker also gets the next warning.
      if (jpeg.progressive_mode || jpeg.arith_code || jpeg.comps_in_scan < jpeg.num_components) {
        refuse_jpeg(common);
      }
      return;
    case JWRN_HIT_MARKER:
    case JWRN_HUFF_BAD_CODE:
    case JWRN_ARITH_BAD_CODE:
    case JWRN_MUST_RESYNC: refuse_jpeg(common);
    default: return;
  }
}

void limit_scans(j_common_ptr common) {
  if (reinterpret_cast<j_decompress_ptr>(common)->input_scan_number > kMostScans) {
    throw InputError("it has over {} scans, the limit", kMostScans);
  }
}

// Inks are stored inverted, as Photoshop began to: 255 is none.
void inks_to_rgb(Image& image) {
  const size_t count = image.height * image.width;
  uint8_t* pixels = image.pixels.data();
  for (size_t i = 0; i < count; ++i) {
    const uint8_t black = pixels[4 * i + 3];
    for (size_t ink = 0; ink < 3; ++ink) {
      pixels[3 * i + ink] = multiply_bytes(pixels[4 * i + ink], black);
    }
  }
  image.channels = 3;
  image.pixels.resize(3 * count);
}

}  // namespace

StoredImage decode_jpeg(ByteView file) {
  jpeg_error_mgr errors{};
  jpeg_progress_mgr progress{};
  jpeg_decompress_struct jpeg{};
  jpeg.err = jpeg_std_error(&errors);
  errors.error_exit = refuse_jpeg;
  errors.emit_message = judge_warning;
  const std::unique_ptr<jpeg_decompress_struct, void (*)(j_decompress_ptr)> owner(
      &jpeg, jpeg_destroy_decompress);
  jpeg_create_decompress(&jpeg);
  progress.progress_monitor = limit_scans;
  jpeg.progress = &progress;
  jpeg_mem_src(&jpeg, file.data(), file.size());
  jpeg_save_markers(&jpeg, JPEG_APP0 + 1, 0xFFFF);
  jpeg_read_header(&jpeg, TRUE);
  jpeg_calc_output_dimensions(&jpeg);
  if (jpeg.out_color_space == JCS_UNKNOWN) {
    throw InputError("it has {} channels, but a JPEG must have 1, 3 or 4", jpeg.num_components);
  }

  StoredImage stored{blank_image(jpeg.output_height, jpeg.output_width, jpeg.output_components)};
  for (const auto* marker = jpeg.marker_list; marker != nullptr; marker = marker->next) {
    const std::string_view text = text_of({marker->data, marker->data_length});
    if (text.starts_with(kExifHeader) && stored.exif.empty()) stored.exif = text;
    if (text.starts_with(kXmpHeader)) stored.xmp = text;
  }
  Image& image = stored.image;
  jpeg_start_decompress(&jpeg);
  for (size_t y = 0; y < image.height; ++y) {
    JSAMPROW row = &image.pixels[y * image.width * image.channels];
    jpeg_read_scanlines(&jpeg, &row, 1);
  }
  if (image.channels == 4) inks_to_rgb(image);
  return stored;
}

}  // namespace ratoon
