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

}  // namespace

MapCapacity::MapCapacity(const Task& task, const ProgramOptions& options, const PlaneStack& stack,
                         size_t cells, bool is_small)
    : stack_(stack), tallies_(task.schema.outputs()), width_(task.schema.width()) {
  // Each strand has an equal share of the machine's steps, which must do for the longest. The cells
  // of a grid overlap, but less than fourfold, and beside its passes a strand binds and votes.
  const double passes =
      stack.is_picture() ? 4 * stack.area() : std::min(stack.width, map_tuning::kMostSignalPasses);
  double longest_strand =
      passes * kMostPassSteps + map_tuning::kPictureMaps + cells * (tallies_ + kMostPassSteps);
  for (const Bound& bound : strand_bounds(Program(stack.strands), width_))
    longest_strand = std::max(longest_strand, bound.steps);
  const double strands = static_cast<double>(Budget().steps) / longest_strand - kOtherStrands;
  const double examples = task.training.size() + (task.holds_out ? task.validation.size() : 0);
  const double bytes = map_tuning::kReadingsOverData * examples * width_ + kSpareReadingBytes;
  const double usual = stack.is_picture()                ? map_tuning::kPictureMaps
                       : is_small && !options.is_tight() ? map_tuning::kUnselectedSignalMaps
                                                         : map_tuning::kSelectedSignalMaps;
  most_maps_ = std::max(1.0, std::min({usual / options.size_price, double{Genome::kMaxVoters},
                                       strands / (cells > 1 ? 2 : 1), bytes / (examples * cells)}));

  Bytes fixed = stack.strands;
  append_strand(fixed, Genome(task.schema, options.is_tight()).largest_ending());
  if (options.max_bytes) room_.bytes = static_cast<double>(*options.max_bytes) - fixed.size();
  if (options.max_steps) room_.steps = *options.max_steps - most_steps(fixed, width_);
}

MapCapacity::Cost MapCapacity::cost_of(const Sensor& map) const {
  if (std::isinf(room_.bytes) && std::isinf(room_.steps)) return {};
  WeightedMap heaviest{map, std::vector<int32_t>(map.cells() * tallies_, kHeaviestWeight)};
  Bytes strands;
  write_map(heaviest, most_maps_, stack_, strands);
  // Where weights are 0, a vote may need an `aim` that the one before has spoilt.
  const double aims = tallies_ > 1 ? map.cells() : 0;
  return {1 + strands.size() + aims * (tallies_ > 128 ? 2 : 1), most_steps(strands, width_) + aims};
}

double MapCapacity::share_of_limits(Cost cost) const {
  const double share = std::max(cost.bytes / room_.bytes, cost.steps / room_.steps);
  return share > 0 ? share : 1;
}

bool MapCapacity::admits(Cost total, size_t count) const {
  // A `bind` takes a step for each tag, and a map with a grid has a tag and two of them.
  const double tags = kOtherStrands + (stack_.is_picture() ? count : 0);
  const double binds = stack_.strands.empty() ? 0 : stack_.is_picture() ? 2 * count : count;
  return count <= most_maps_ && total.bytes <= room_.bytes &&
         total.steps + binds * tags <= room_.steps;
}

}  // namespace ratoon
