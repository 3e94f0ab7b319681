#include "ratoon/learn/program/geometry.h"

#include <algorithm>
#include <cmath>

namespace ratoon {
namespace {

constexpr size_t kMaxAxes = 3;
constexpr size_t kMaxDistance = size_t{1} << 15;
constexpr size_t kSampledExamples = 256;
constexpr size_t kPairBudget = size_t{1} << 26;
// An axis needs this likeness, which is far above sampling noise, and half that of the one before.
constexpr float kMinLikeness = 0.2F;
// A new strand's loops cover this share of the input. Where that would take more passes than this,
// they take longer steps instead.
constexpr double kPatchShare = 1.0 / 32;
constexpr double kMaxPatchPasses = 25;

// For each distance, the correlation between bytes that far apart, estimated on a sample.
std::vector<float> likeness_by_distance(const Examples& examples, Random& random) {
  const size_t width = examples.width, distances = std::min(width / 2, kMaxDistance) + 1;
  const std::span sample(examples.inputs.data(), std::min(examples.size(), kSampledExamples));
  std::vector<float> mean(width);
  for (const uint8_t* input : sample) {
    for (size_t i = 0; i < width; ++i) mean[i] += static_cast<float>(input[i]) / sample.size();
  }

  const size_t starts = std::clamp<size_t>(kPairBudget / distances, 2048, 16384) / sample.size();
  std::vector<float> centred(width + distances), products(distances), squares(distances);
  for (const uint8_t* input : sample) {
    for (size_t i = 0; i < width; ++i) centred[i] = input[i] - mean[i];
    std::copy_n(centred.begin(), distances, centred.begin() + width);
    for (size_t start = 0; start < starts; ++start) {
      const float* from = &centred[random.below(width)];
      const float first = *from;
      for (size_t distance = 0; distance < distances; ++distance) {
        products[distance] += 2 * first * from[distance];
        squares[distance] += first * first + from[distance] * from[distance];
      }
    }
  }
  for (size_t distance = 0; distance < distances; ++distance) {
    products[distance] /= std::max(squares[distance], 1.0F);
  }
  return products;
}

std::vector<int> find_axes(const std::vector<float>& likeness) {
  const int distances = static_cast<int>(likeness.size());
  std::vector<int> axes;
  // Likeness fades along an axis, so a distance that the known axes explain is no peak along them.
  const auto is_peak = [&](int distance) {
    return std::ranges::all_of(axes, [&](int axis) {
      return likeness[distance] > likeness[std::abs(distance - axis)] &&
             (distance + axis >= distances || likeness[distance] >= likeness[distance + axis]);
    });
  };
  for (float needed = kMinLikeness; axes.size() < kMaxAxes;) {
    int best = 0;
    for (int distance = 1; distance < distances; ++distance) {
      if (likeness[distance] > needed && is_peak(distance)) {
        best = distance;
        needed = likeness[distance];
      }
    }
    if (best == 0) break;
    axes.push_back(best);
    needed = std::max(kMinLikeness, needed / 2);
  }
  return axes;
}

}  // namespace

Geometry table_geometry(const Examples& examples) {
  Geometry geometry;
  geometry.width = static_cast<int>(examples.width);
  const std::span sample(examples.inputs.data(), std::min(examples.size(), 4 * kSampledExamples));
  for (int position = 0; position < geometry.width; ++position) {
    std::array<int, 256> counts{};
    for (const uint8_t* input : sample) ++counts[input[position]];
    double entropy = 0;
    for (const int count : counts) {
      if (count > 0)
        entropy += std::log2(static_cast<double>(sample.size()) / count) * count / sample.size();
    }
    geometry.places.insert(geometry.places.end(), 1 + std::lround(4 * std::min(entropy, 3.0)),
                           position);
  }
  return geometry;
}

Geometry find_geometry(const Examples& examples, Random& random) {
  Geometry geometry;
  geometry.width = static_cast<int>(examples.width);
  geometry.axes = find_axes(likeness_by_distance(examples, random));
  if (geometry.axes.empty()) return geometry;

  const auto along_one_axis = [&](double count) {
    return std::max(
        1, static_cast<int>(std::lround(geometry.axes.size() > 1 ? std::sqrt(count) : count)));
  };
  const double area = geometry.width * kPatchShare, passes = std::min(area, kMaxPatchPasses);
  geometry.passes = along_one_axis(passes);
  geometry.grain = along_one_axis(area / passes);
  return geometry;
}

}  // namespace ratoon
