#pragma once

#include "ratoon/learn/program/maps/plane_stack.h"
#include "ratoon/learn/program/maps/residuals.h"

namespace ratoon {

// A map, and what it has read on some examples: a row for each cell of its grid.
class KeptReadings {
 public:
  KeptReadings(const Sensor& map, size_t examples)
      : map_(map),
        row_bytes_(padded(examples)),
        bytes_(map.cells() * row_bytes_),
        centres_(map.cells()) {}

  static size_t padded(size_t examples) {
    return divide_rounding_up(examples, kRowUnit) * kRowUnit;
  }

  const Sensor& map() const { return map_; }
  Readings cell(size_t number) const { return {&bytes_[number * row_bytes_], centres_[number]}; }

 private:
  friend class MapRunner;

  Sensor map_;
  size_t row_bytes_;
  Buffer<uint8_t> bytes_;
  std::vector<int> centres_;  // The mean of each row.
};

// Runs maps on examples, many at a time, since they share the making of the planes.
class MapRunner {
 public:
  MapRunner(const PlaneMaker& maker, Workers& workers)
      : maker_(maker), workers_(workers), strips_(workers.count()) {}

  std::vector<KeptReadings> read(std::span<const Sensor> maps,
                                 std::span<const uint8_t* const> examples);

 private:
  const PlaneMaker& maker_;
  Workers& workers_;
  std::vector<StripCode::Strip> strips_;
};

}  // namespace ratoon
