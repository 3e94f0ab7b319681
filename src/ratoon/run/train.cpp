#include "ratoon/run/train.h"

#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "ratoon/data/split.h"

namespace ratoon {
namespace {

// A tenth of a small data set. On a large one, a few thousand examples tell models apart.
size_t default_validation_count(size_t examples) {
  return std::min(examples / 10, 3000 + examples / 100);
}

std::map<std::string, std::string> stored_settings(TrainOptions options) {
  if (options.kind == Kind::kNetwork) options.network = options.network.settled();
  OptionTable table;
  options.declare(table);
  return table.stored();
}

// Every class keeps its share of the examples, and at least one.
Examples stratified_subset(const Examples& examples, size_t size, uint64_t seed) {
  if (size > examples.size()) {
    throw InputError("subset is {}, but there are only {} training examples besides those held out",
                     size, examples.size());
  }
  Random random(seed, "subset");
  return split_by_class(examples, examples.size() - size, random).rest;
}

std::unique_ptr<Learner> make_learner(const Task& task, const TrainOptions& options,
                                      Workers& workers) {
  if (options.kind == Kind::kNetwork) return make_network_learner(task, options.network, workers);
  return make_program_learner(task, options.program, workers);
}

}  // namespace

void TrainOptions::declare(OptionTable& table) {
  table.begin_group("Search");
  table.add("kind", kind, {"program", "network"}, "What to evolve.");
  limits.declare(table);
  table.add("seed", seed, {0, std::numeric_limits<size_t>::max()},
            "Equal seeds give equal models, unless --time ends the run.");
  table.add("validation-share", validation_share, {0.0, 0.9},
            "Share of the training data that is held out to choose the model and to stop. By "
            "default a tenth, but at most 3,000 examples plus a hundredth.");
  table.add("subset", subset, {2, kMaxExamples},
            "Train on only this many examples, drawn from each class in proportion to its size.");
  table.begin_group("Programs", {"--kind program", [this] { return kind == Kind::kProgram; }});
  program.declare(table);
  network.declare(table, {"--kind network", [this] { return kind == Kind::kNetwork; }});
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
  task.training = options.subset ? stratified_subset(split.rest, *options.subset, options.seed)
                                 : std::move(split.rest);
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
  const std::unique_ptr<Learner> learner = make_learner(task, options, workers);
  Outcome outcome = run_generations(*learner, options.limits, start, observe);
  return {{task.schema, std::move(outcome.best), stored_settings(options)},
          outcome.progress,
          outcome.ending};
}

}  // namespace ratoon
