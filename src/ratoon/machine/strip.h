#pragma once

// Long sweeps, such as those of maps, run on strips: narrow blocks of examples, stored position by
// position. A strip of a whole picture with all its planes fits the cache, where a LaneBlock would
// not, and a few examples fill one.

#include "ratoon/machine/lane_blocks.h"
#include "ratoon/machine/sensor.h"

namespace ratoon {

// `view` is cell 0 of what the sensor reads, all of which must exist. Each cell is kStripLanes
// aligned bytes. The readings for the grid's cells go to `out`, at steps of `stride` bytes.
void run_sensor(const Sensor& sensor, const uint8_t* view, uint8_t* out, size_t stride);
// Writes the values to which the sensor would apply its offset and gain: kStripLanes for each cell
// of the grid, in no particular order.
void run_unscaled(const Sensor& sensor, const uint8_t* view, int32_t* out);

// Adds the votes on one cell's readings to `tallies`, which has a row for each at steps of
// `stride`.
void add_votes(const uint8_t* readings, std::span<const Vote> votes, int32_t* tallies,
               size_t stride);

// Voters that run on strips in turn, each of which may read the product of an earlier one.
class StripCode {
 public:
  // View 0 is the input, and each voter adds one, its product.
  explicit StripCode(size_t width) : views_{{width}} {}

  // Nothing if a stage is no Sensor, or reads far outside `source`. Otherwise the voter's view.
  std::optional<size_t> add(const Voter& voter, size_t source);
  bool empty() const { return steps_.empty(); }
  // One more than the highest tally that gets a vote.
  size_t tally_count() const { return tally_count_; }

  // One thread's memory.
  class Strip {
   public:
    const uint8_t* view(size_t number) const { return &cells_[firsts_[number] * kStripLanes]; }

   private:
    friend StripCode;
    Buffer<uint8_t> cells_;
    std::vector<size_t> firsts_;
  };

  // Runs 1 to kStripLanes examples; spare lanes repeat them. Votes go to `tallies`, as in
  // add_votes.
  void run(std::span<const uint8_t* const> examples, Strip& strip, int32_t* tallies = nullptr,
           size_t stride = 0) const;

 private:
  struct View {
    size_t cells;
    size_t before = 0, after = 0;  // Cells outside it that are read, and so must hold zeros.
  };
  struct Step {
    Sensor sensor;
    size_t source, product;
    std::optional<size_t> place;  // In the product, if it emits.
    std::vector<Vote> votes;
  };

  std::vector<View> views_;
  std::vector<Step> steps_;
  size_t tally_count_ = 0;
};

}  // namespace ratoon
