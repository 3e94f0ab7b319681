#pragma once

#include "ratoon/learn/learner.h"
#include "ratoon/machine/strip.h"

namespace ratoon {

// The level of a plane where there is no difference.
inline constexpr int kMiddleByte = 128;

// What maps read: planes of one size, one after another and row by row. A signal's have one row.
// They are fixed by design, not evolved. Only their gains come from the data, with no label.
struct PlaneStack {
  // The tag of the strand that makes them. Maps have the tags after it.
  static constexpr int32_t kTag = 2;

  int height = 1, width = 0;
  // For each plane, the distance over which it takes differences, or 0 if it has plain values.
  std::vector<int> scales;
  // The strands that make them. There are none if the input is the stack.
  Bytes strands;
  // The cells into which a map pools, down and across.
  std::array<int, 2> grid{1, 1};
  // The planes that maps may read.
  std::vector<int> usable{};
  // Whether time is limited, so that a map may pass over positions.
  bool may_skip = false;

  bool is_picture() const { return height > 1; }
  int area() const { return height * width; }
  size_t cells() const { return scales.size() * area(); }
};

// Nothing for data that short voters serve better: tables, and drawings on a blank ground.
std::optional<PlaneStack> find_planes(const Task& task);

// Makes the planes of a strip of examples.
class PlaneMaker {
 public:
  // `strands` are voters, of which the last makes the planes. Throws InputError if they are not.
  PlaneMaker(ByteView strands, size_t input_bytes);

  // The result is in `strip`.
  const uint8_t* run(std::span<const uint8_t* const> examples, StripCode::Strip& strip) const;

 private:
  StripCode code_;
  size_t view_ = 0;
};

}  // namespace ratoon
