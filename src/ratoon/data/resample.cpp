#include "ratoon/data/resample.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "ratoon/base/memory.h"

namespace ratoon {
namespace {

// Small data sets can afford to grow more.
constexpr double kMostGrowth = 3, kFreeExamples = 20'000;

struct Move {
  int down, right;
  bool mirrors;
};

void write_moved(const uint8_t* from, const Shape& shape, Move move, uint8_t* to) {
  const int height = shape[0], width = shape[1], depth = shape[2];
  for (int y = 0; y < height; ++y) {
    const uint8_t* row = from + std::clamp(y - move.down, 0, height - 1) * width * depth;
    for (int x = 0; x < width; ++x) {
      const int source = std::clamp((move.mirrors ? width - 1 - x : x) - move.right, 0, width - 1);
      for (int channel = 0; channel < depth; ++channel) *to++ = row[source * depth + channel];
    }
  }
}

// A signal that is played backwards falls where it rose.
void invert_first_differences(const Planes& planes, uint8_t* bytes) {
  for (size_t plane = 0; plane < planes.count(); ++plane) {
    if (planes.order(plane) != 1) continue;
    for (uint8_t& byte : std::span(bytes + plane * planes.signal.length, planes.signal.length))
      byte = static_cast<uint8_t>(256 - byte);
  }
}

}  // namespace

Examples weighted(const Examples& examples, std::span<const double> class_weights, Random& random) {
  double total = 0, lightest = 0;
  for (const uint8_t label : examples.labels) {
    const double weight = class_weights[label];
    total += weight;
    if (weight > 0 && (lightest == 0 || weight < lightest)) lightest = weight;
  }
  if (total == 0) throw InputError("every training example has the weight 0");
  const double unit = std::max(lightest, total / (kMostGrowth * examples.size() + kFreeExamples));
  std::vector<double> owed(class_weights.size(), 0.5);
  std::vector<uint32_t> places;
  for (size_t i = 0; i < examples.size(); ++i) {
    double& due = owed[examples.labels[i]];
    for (due += class_weights[examples.labels[i]] / unit; due >= 1; due -= 1) places.push_back(i);
  }
  random.shuffle(places);
  return examples.at(places);
}

Examples repeated(const Examples& examples, std::span<const double> row_weights) {
  // Many copies of few rows would slow the search, and make its prices count for too little.
  constexpr double kFreeCopies = 1000;
  double total = 0, lightest = INFINITY, count = 0;
  bool are_whole = true;
  for (const uint32_t row : examples.rows) {
    const double weight = row_weights[row];
    if (weight == 0) continue;
    total += weight;
    ++count;
    lightest = std::min(lightest, weight);
    are_whole = are_whole && weight == std::floor(weight);
  }
  if (total == 0) throw InputError("every example has the weight zero");
  const double most = kMostGrowth * count + kFreeCopies;
  const double unit = are_whole && total <= most ? 1 : std::max(lightest, total / most);
  // Rounding carries over to the example of the class with the next weight, so that no pattern in
  // the rows' order can favour some. A class's lightest example always stays.
  std::vector<uint32_t> order(examples.size()), places;
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](uint32_t i) { return row_weights[examples.rows[i]]; });
  std::array<double, kMaxClasses> owed;
  owed.fill(1 - 1e-6);
  for (const uint32_t i : order) {
    double& due = owed[examples.labels[i]];
    for (due += row_weights[examples.rows[i]] / unit; due >= 1; due -= 1) places.push_back(i);
  }
  std::ranges::sort(places);
  return examples.at(places);
}

Examples augmented(const Examples& examples, const Schema& schema, const Augmentation& how,
                   Random& random) {
  const size_t count = examples.size(), width = examples.width;
  // A signal, with any channels, is a picture of one row.
  constexpr size_t kFewestColumns = 7;
  const std::optional<Planes>& planes = schema.encoding.planes;
  Shape shape = schema.byte_shape();
  if (shape.size() == 1 || (shape.size() == 2 && shape[1] < kFewestColumns))
    shape.insert(shape.begin(), 1);
  shape = {shape[0], shape[1], width / (shape[0] * shape[1])};
  const size_t copies = how.shift > 0 ? how.copies : 1;
  require_memory(2.0 * count * width * (copies + 1),
                 fmt::format("{} copies of each example", copies));

  std::vector<uint32_t> places(count * (copies + 1));
  for (size_t i = 0; i < places.size(); ++i) places[i] = i % count;
  Examples all = examples.at(places);
  using Storage = std::pair<Buffer<uint8_t>, std::shared_ptr<const void>>;
  const auto storage =
      std::make_shared<Storage>(Buffer<uint8_t>(count * copies * width), examples.owner);
  all.owner = storage;
  const int reach = static_cast<int>(how.shift), down_reach = shape[0] > 1 && !planes ? reach : 0;
  for (size_t i = count; i < all.size(); ++i) {
    Move move{0, 0, how.flip && (reach == 0 || random.one_in(2))};
    while (move.down == 0 && move.right == 0 && !move.mirrors) {
      move.down = random.between(-down_reach, down_reach);
      move.right = random.between(-reach, reach);
    }
    uint8_t* copy = &storage->first[(i - count) * width];
    write_moved(all.inputs[i], shape, move, copy);
    if (planes && move.mirrors) invert_first_differences(*planes, copy);
    all.inputs[i] = copy;
  }
  return all;
}

}  // namespace ratoon
