#pragma once

// A program as a sum: each term is one reading of the input, or of planes made from it, times a
// weight for each output.

#include "ratoon/machine/lane_code.h"
#include "ratoon/machine/strip.h"
#include "ratoon/model/model.h"

namespace ratoon::explain {

using Rows = std::span<const uint8_t* const>;

struct Term {
  size_t strand;  // Whose code the sensor is.
  size_t view;    // What it reads. View 0 is the input.
  Sensor sensor;  // It has no grid.
  std::vector<Vote> votes;
};

// Calls visit(offset) for each cell that one pass reads.
template <class Visit>
void for_each_offset(const Sensor& sensor, Visit visit) {
  for (const Instruction& in : sensor.body()) {
    if (in.source == Source::kCell || in.source == Source::kRise) visit(in.a);
    if (in.source == Source::kRise) visit(in.b);
  }
}

// The cells that a strand emits, or the input.
struct View {
  std::vector<uint32_t> origins;  // For each cell, an input byte at the same place.
  size_t source = 0;              // The view that its strand reads.
  std::vector<Sensor> stages{};

  // What makes one cell from the source. It has no grid.
  Sensor maker_of(int64_t cell) const;
};

struct Terms {
  std::vector<Term> all;
  std::vector<float> constants;  // For each output.
  // If every term is short and reads the input, each one's code for blocks of kLanes.
  std::vector<LaneCode> codes;
  StripCode makers;  // Of the other views.
  std::vector<View> views{};
  size_t overhang = 0;  // How far outside its view any term reads.

  // Nothing for a network, or if a strand that may vote is no voter.
  static std::optional<Terms> of(const Model& model);

  bool suit_lanes() const { return !codes.empty(); }
  size_t origin(size_t view, int64_t cell) const {
    const std::vector<uint32_t>& origins = views[view].origins;
    return origins[std::clamp<int64_t>(cell, 0, std::ssize(origins) - 1)];
  }
};

// One thread's means of running sensors on some rows: a block of kLanes if the terms suit that, and
// otherwise a strip.
class TermRunner {
 public:
  explicit TermRunner(const Terms& terms);

  size_t lanes() const { return terms_.suit_lanes() ? kLanes : kStripLanes; }
  // The row that a lane of the results is about.
  size_t row_of(size_t lane) const { return terms_.suit_lanes() ? lane : strip_order_[lane]; }

  void load(Rows rows);
  // What the sensor pools before any scaling. `code` is the same, if the terms suit lanes.
  void pool(const Sensor& sensor, size_t view, const LaneCode* code, float* out) const;
  // Writes a term's reading of each of the first `count` rows, in their order.
  void read(size_t term, size_t count, uint8_t* out) const;

 private:
  const uint8_t* first_cell(size_t view) const {
    return &views_[view][terms_.overhang * kStripLanes];
  }

  const Terms& terms_;
  LaneBlocks block_;
  StripCode::Strip strip_;
  std::vector<Buffer<uint8_t>> views_;  // Those that terms read, with zeros around them.
  std::array<int32_t, kStripLanes> strip_order_{};
};

// For each of the `chosen` terms, its reading of each row.
std::vector<Bytes> read_terms(const Terms& terms, std::span<const size_t> chosen, Rows rows,
                              Workers& workers);

// The code of a sensor with no scaling, unless it is too long for lanes.
std::optional<LaneCode> lane_code(const Sensor& sensor);

}  // namespace ratoon::explain
