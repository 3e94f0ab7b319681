#include "ratoon/machine/strip.h"

#include <algorithm>

namespace ratoon {
namespace {

// Bounds the zeros around a view, beyond as many as it has cells.
constexpr int64_t kMostOverhang = 256;

}  // namespace

std::optional<size_t> StripCode::add(const Voter& voter, size_t source) {
  const auto cells = static_cast<int64_t>(views_[source].cells);
  int64_t lowest = 0, highest = cells - 1;
  std::vector<Step> steps;
  size_t emitted = 0;
  for (const Stage& stage : voter.stages) {
    const std::optional<Sensor> sensor = Sensor::of(stage);
    if (!sensor) return std::nullopt;
    const auto [first, last] = stage.cursors();
    const auto include = [&, first = first, last = last](int32_t offset) {
      lowest = std::min(lowest, first + offset);
      highest = std::max(highest, last + offset);
    };
    for (const Instruction& in : stage.sweep.body) {
      if (in.source == Source::kCell || in.source == Source::kRise) include(in.a);
      if (in.source == Source::kRise) include(in.b);
    }
    steps.push_back({*sensor, source, views_.size(),
                     stage.emits ? std::optional(emitted) : std::nullopt, stage.votes});
    emitted += stage.product_bytes();
  }
  const int64_t before = -lowest, after = highest + 1 - cells;
  if (std::max(before, after) > cells + kMostOverhang) return std::nullopt;

  views_[source].before = std::max<size_t>(views_[source].before, before);
  views_[source].after = std::max<size_t>(views_[source].after, after);
  for (Step& step : steps) {
    for (const Vote vote : step.votes)
      tally_count_ = std::max<size_t>(tally_count_, vote.tally + 1);
    steps_.push_back(std::move(step));
  }
  views_.push_back({emitted});
  return views_.size() - 1;
}

void StripCode::run(std::span<const uint8_t* const> examples, Strip& strip, int32_t* tallies,
                    size_t stride) const {
  strip.firsts_.clear();
  size_t end = 1;  // Cell 0 takes the readings that are not emitted.
  for (const View& view : views_) {
    strip.firsts_.push_back(end + view.before);
    end += view.before + view.cells + view.after;
  }
  strip.cells_.resize((end + 1) * kStripLanes);
  const auto cell = [&](size_t index) { return &strip.cells_[index * kStripLanes]; };
  for (size_t i = 0; const View& view : views_) {
    const size_t first = strip.firsts_[i++];
    std::fill(cell(first - view.before), cell(first), 0);
    std::fill_n(cell(first + view.cells), view.after * kStripLanes, 0);
  }
  transpose<kStripLanes>(examples, views_[0].cells, cell(strip.firsts_[0]));

  for (const Step& step : steps_) {
    uint8_t* out = cell(step.place ? strip.firsts_[step.product] + *step.place : 0);
    run_sensor(step.sensor, strip.view(step.source), out, kStripLanes);
    if (!step.votes.empty())
      add_votes(out + (step.sensor.cells() - 1) * kStripLanes, step.votes, tallies, stride);
  }
}

}  // namespace ratoon
