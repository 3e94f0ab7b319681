#include "ratoon/run/train.h"

#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "ratoon/data/split.h"

namespace ratoon {
namespace {

constexpr const char* kSearchGroup = "Search";
constexpr const char* kProgramGroup = "Programs";

// A tenth of a small data set. On a large one, a few thousand examples tell models apart.
size_t default_validation_count(size_t examples) {
  return std::min(examples / 10, 3000 + examples / 100);
}

std::map<std::string, std::string> stored_settings(TrainOptions options) {
  OptionTable table;
  options.declare(table);
  return table.stored({kSearchGroup, kProgramGroup});
}

}  // namespace

void TrainOptions::declare(OptionTable& table) {
  table.begin_group(kSearchGroup);
  table.add("kind", kind, {"program"}, "What to evolve.");
  limits.declare(table);
  table.add("seed", seed, {0, std::numeric_limits<size_t>::max()},
            "Equal seeds give equal models, unless --time ends the run.");
  table.add("validation-share", validation_share, {0.0, 0.9},
            "Share of the training data that is held out to choose the model and to stop. By "
            "default a tenth, but at most 3,000 examples plus a hundredth.");
  table.begin_group(kProgramGroup);
  program.declare(table);
}

Task make_task(const Dataset& data, const Dataset* validation, const TrainOptions& options) {
  Task task;
  task.schema = schema_of(data);
  task.seed = options.seed;
  size_t held_out = default_validation_count(data.size());
  if (options.validation_share) held_out = std::llround(*options.validation_share * data.size());
  // The split ignores the seed, so that a model which is trained further has not seen these rows.
  Random random(0, "validation split");
  Split split = split_by_class(match(task.schema, data).known, validation ? 0 : held_out, random);
  task.training = std::move(split.rest);
  task.validation = split.taken.size() > 0 ? std::move(split.taken) : task.training;
  if (validation != nullptr) {
    MatchedExamples matched = match(task.schema, *validation);
    if (!matched.unknown.empty()) {
      throw InputError("{}: the label {} does not occur in the training data", validation->name,
                       matched.unknown.begin()->first);
    }
    task.validation = std::move(matched.known);
  }
  return task;
}

Trained train(const Task& task, const TrainOptions& options, Workers& workers,
              const Observer& observe) {
  const Clock::time_point start = Clock::now();
  const std::unique_ptr<Learner> learner = make_program_learner(task, options.program, workers);
  Outcome outcome = run_generations(*learner, options.limits, start, observe);
  return {{task.schema, std::move(outcome.best), stored_settings(options)},
          outcome.progress,
          outcome.ending};
}

}  // namespace ratoon
