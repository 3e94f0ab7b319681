#include "ratoon/learn/program/maps/map_capacity.h"

#include "ratoon/learn/program/genome.h"
#include "ratoon/learn/program/maps/map_program.h"
#include "ratoon/learn/program/maps/map_variation.h"
#include "ratoon/learn/program/maps/residuals.h"
#include "ratoon/learn/program/maps/tuning.h"
#include "ratoon/machine/bounds.h"
#include "ratoon/machine/interpreter.h"

namespace ratoon {
namespace {

constexpr double kSpareReadingBytes = 128 << 20;
// A pass takes a step for each term, and for `not`, the threshold, the cap and its end.
constexpr double kMostPassSteps = kMostTerms + 4;
// The strands of the planes, the biases and the answer.
constexpr size_t kOtherStrands = 4;

// Each strand has an equal share of the machine, which must do for the largest. A map with a grid
// has two strands and a tag, and each tag adds a step to every `bind`.
bool fits_machine(const Bound& largest, size_t maps, bool has_grid) {
  const Budget share = Budget().share(kOtherStrands + maps * (has_grid ? 2 : 1));
  return largest.steps + kOtherStrands + (has_grid ? maps : 0) <= share.steps &&
         largest.product_bytes <= share.memory;
}

}  // namespace

Bytes heaviest_strands(const Sensor& map, const PlaneStack& stack, const Schema& schema,
                       size_t number) {
  // Any factor from 64 up takes two bytes of bytecode.
  WeightedMap heaviest{map, std::vector<int32_t>(map.cells() * schema.outputs(), kMaxWeight * 64)};
  Bytes strands;
  write_map(heaviest, number, stack, strands);
  return strands;
}

MapCapacity::MapCapacity(const Task& task, const ProgramOptions& options, const PlaneStack& stack,
                         const ChipBudget* chip, bool selects)
    : stack_(stack), schema_(task.schema), chip_(chip) {
  const size_t cells = map_cells(stack), width = schema_.width();
  // The cells of a grid overlap, but less than fourfold, and beside its passes a strand votes.
  const double passes =
      stack.is_picture() ? 4 * stack.area() : std::min(stack.width, map_tuning::kMostSignalPasses);
  Bound largest{passes * kMostPassSteps + cells * (schema_.outputs() + kMostPassSteps), 0};
  for (const Bound& bound : strand_bounds(Program(stack.strands), width)) {
    largest = {std::max(largest.steps, bound.steps),
               std::max(largest.product_bytes, bound.product_bytes)};
  }
  const double examples = task.training.size() + (task.holds_out ? task.validation.size() : 0);
  const double bytes = map_tuning::kReadingsOverData * examples * width + kSpareReadingBytes;
  const double usual = stack.is_picture() ? map_tuning::kPictureMaps
                       : selects          ? map_tuning::kSelectedSignalMaps
                                          : map_tuning::kUnselectedSignalMaps;
  most_maps_ = std::max(1.0, std::min({usual / options.size_price, double{Genome::kMaxVoters},
                                       bytes / (examples * cells)}));
  while (most_maps_ > 1 && !fits_machine(largest, most_maps_, cells > 1)) --most_maps_;

  Bytes fixed = stack.strands;
  append_strand(fixed, Genome(task.schema, options.is_tight()).largest_ending());
  if (options.max_bytes) spare_bytes_ = static_cast<double>(*options.max_bytes) - fixed.size();
  if (options.max_steps) spare_steps_ = *options.max_steps - most_steps(fixed, width);
  if (chip == nullptr) return;
  planes_usage_ = chip->meter.kept_usage();
  for (const int plane : stack.usable) {
    if (schema_.encoding.planes) ++planes_usage_.readers[plane];
  }
  const Footprint taken = chip->meter.measure(planes_usage_);
  spare_flash_ = static_cast<double>(chip->limits.flash) - static_cast<double>(taken.flash);
  spare_instructions_ =
      static_cast<double>(chip->limits.instructions) - static_cast<double>(taken.instructions);
}

void MapCapacity::Cost::add(const Cost& other) {
  bytes += other.bytes;
  steps += other.steps;
  usage.add(other.usage);
}

MapCapacity::Cost MapCapacity::cost_of(const Sensor& map) const {
  if (std::isinf(spare_bytes_) && std::isinf(spare_steps_) && chip_ == nullptr) return {};
  const Bytes strands = heaviest_strands(map, stack_, schema_, most_maps_);
  // Where weights are 0, a vote may need an `aim` that the one before has spoilt.
  const size_t tallies = schema_.outputs();
  const double aims = tallies > 1 ? map.cells() : 0;
  return {1 + strands.size() + aims * (tallies > 128 ? 2 : 1),
          most_steps(strands, schema_.width()) + aims,
          chip_ != nullptr ? chip_->meter.usage_of(strands) : VoterUsage()};
}

double MapCapacity::share_of_limits(const Cost& cost) const {
  const Footprint added = chip_ != nullptr ? chip_->meter.added_by(cost.usage) : Footprint();
  const double share =
      std::max({cost.bytes / spare_bytes_, cost.steps / spare_steps_, added.flash / spare_flash_,
                added.instructions / spare_instructions_});
  return share > 0 ? share : 1;
}

bool MapCapacity::admits(const Cost& total, size_t count) const {
  // A `bind` takes a step for each tag, and a map with a grid has a tag and two of them.
  const double tags = kOtherStrands + (stack_.is_picture() ? count : 0);
  const double binds = stack_.strands.empty() ? 0 : stack_.is_picture() ? 2 * count : count;
  if (count > most_maps_ || total.bytes > spare_bytes_ || total.steps + binds * tags > spare_steps_)
    return false;
  if (chip_ == nullptr) return true;
  VoterUsage usage = planes_usage_;
  usage.add(total.usage);
  return chip_->admits(usage);
}

}  // namespace ratoon
