#include "ratoon/data/clouds.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "ratoon/base/memory.h"
#include "ratoon/base/noise.h"
#include "ratoon/data/dataset.h"

namespace ratoon {
namespace {

Bytes idx_header(const Shape& extents) {
  Bytes header = {0, 0, 0x08, static_cast<uint8_t>(extents.size())};
  for (const size_t extent : extents) {
    for (const int shift : {24, 16, 8, 0}) header.push_back(extent >> shift);
  }
  return header;
}

Path part_file(const Path& folder, std::string_view part, bool holds_labels) {
  return folder / fmt::format("{}-{}-ubyte", part, holds_labels ? "labels-idx1" : "images-idx3");
}

}  // namespace

void Clouds::declare(OptionTable& table) {
  table.add("points", points, {2, kMaxExamples}, "Examples in each part.");
  table.add("dimensions", dimensions, {1, kMaxExampleBytes}, "Bytes in each example.");
  table.add("noise", noise, {0.0, 100.0},
            "The standard deviation of each cloud. Their centres differ by 1 in every dimension.");
  table.add("seed", seed, {0, std::numeric_limits<size_t>::max()}, "Equal seeds give equal data.");
}

void Clouds::write(const Path& folder) const {
  require_memory(2.0 * points * (dimensions + 1), "the data");
  std::error_code shows_when_writing;
  std::filesystem::create_directory(folder, shows_when_writing);
  constexpr std::string_view kParts[] = {"train", "t10k"};
  for (const std::string_view part : kParts) {
    for (const Path& file : {part_file(folder, part, false), part_file(folder, part, true)}) {
      if (exists(file, shows_when_writing) ||
          exists(Path(file.string() + ".gz"), shows_when_writing)) {
        throw InputError("{}: the folder already holds data; name a new one", folder.string());
      }
    }
  }
  Random random(seed, "clouds");
  std::vector<float> draws(dimensions);
  for (const std::string_view part : kParts) {
    Bytes examples = idx_header({points, dimensions}), labels = idx_header({points});
    for (size_t i = 0; i < points; ++i) {
      const uint8_t label = labels.emplace_back(i % 2);
      Noise(random).draw(Noise::Law::kGaussian, 0, draws);
      for (const float draw : draws) {
        const double place = (label + noise * (draw + 4)) / (1 + 8 * noise);
        examples.push_back(std::lround(255 * std::clamp(place, 0.0, 1.0)));
      }
    }
    write_file(part_file(folder, part, false), examples);
    write_file(part_file(folder, part, true), labels);
  }
}

}  // namespace ratoon
