#include "ratoon/learn/program/maps/pilot.h"

#include <numeric>

#include "ratoon/learn/program/cached_scores.h"
#include "ratoon/learn/program/maps/map_ensemble.h"
#include "ratoon/learn/program/maps/map_variation.h"
#include "ratoon/learn/program/maps/tuning.h"

namespace ratoon {
namespace {

constexpr size_t kMostSweepFactor = 20;

Examples first_examples(const Examples& examples) {
  std::vector<uint32_t> places(std::min(examples.size(), map_tuning::kPilotExamples));
  std::iota(places.begin(), places.end(), 0);
  return examples.at(places);
}

// Evenly spaced back from the last, which a forecast leans on most.
std::vector<Sensor> single_samples(const PlaneStack& stack, const MapVariation& variation) {
  const auto channels = static_cast<size_t>(std::ranges::count(stack.scales, 0));
  const auto step =
      static_cast<int>(divide_rounding_up(channels * stack.width, map_tuning::kPilotMaps));
  std::vector<Sensor> maps;
  for (int plane = 0; plane < std::ssize(stack.scales); ++plane) {
    for (int time = stack.width - 1; time >= 0 && stack.scales[plane] == 0; time -= step)
      maps.push_back(variation.single_cell(plane * stack.area() + time));
  }
  return maps;
}

}  // namespace

Task pilot_task(const Task& task) {
  Task small = task;
  small.training = first_examples(task.training);
  small.validation = first_examples(task.validation);
  return small;
}

bool hangs_on_samples(const Task& task, const PlaneStack& stack, Workers& workers) {
  const size_t examples = task.training.size() + task.validation.size();
  if (stack.is_picture() || !task.holds_out || examples < map_tuning::kEnoughValidated)
    return false;
  const Task small = pilot_task(task);
  const Folds folds(small, true);
  const Examples validated = folds.examples.at(folds.validated);
  const PlaneMaker maker(stack.strands, task.schema.width());
  const MapVariation variation(stack, maker, small.training);
  Random random(task.seed, "pilot");
  const auto loss_with = [&](const std::vector<Sensor>& maps) {
    MapEnsemble ensemble(task.schema, folds, 1, false, workers);
    ensemble.add(MapRunner(maker, workers).read(maps, folds.examples.inputs));
    // Neighbouring samples are so alike that their weights settle slowly, but they are few.
    const size_t sweeps = map_tuning::kPilotSweeps *
                          std::min(map_tuning::kPilotMaps / maps.size() + 1, kMostSweepFactor);
    for (size_t sweep = 0; sweep < sweeps; ++sweep) ensemble.climb(random);
    return score_totals(ensemble.validation_totals(), ensemble.goal_tally(), validated, task.schema,
                        workers)
        .loss;
  };
  std::vector<Sensor> patterns(map_tuning::kPilotMaps);
  for (Sensor& map : patterns) map = variation.new_map(random);
  const double pattern_loss = loss_with(patterns);
  const double handicap = task.schema.is_regression() ? map_tuning::kRegressionHandicap : 1;
  return loss_with(single_samples(stack, variation)) < handicap * pattern_loss;
}

}  // namespace ratoon
