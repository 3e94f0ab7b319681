#include "ratoon/run/train.h"

#include <fmt/format.h>

#include <cmath>
#include <unordered_set>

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

// `size` examples with equally many of each class, or without a size as many as there can be.
Examples balanced_subset(const Examples& examples, const Schema& schema, std::optional<size_t> size,
                         std::string_view option, Random random) {
  std::vector<size_t> counts(schema.classes.size());
  for (const uint8_t label : examples.labels) ++counts[label];
  const auto rarest = std::ranges::min_element(counts);
  const size_t per_class = size ? *size / counts.size() : *rarest;
  if (size && *size % counts.size() != 0) {
    throw InputError("{} is {}, which {} classes cannot share equally", option, *size,
                     counts.size());
  }
  if (per_class > *rarest) {
    throw InputError("{} needs {} examples of each class, but the class {} has only {} to spare",
                     option, per_class, schema.classes[rarest - counts.begin()], *rarest);
  }
  return draw_evenly(examples, per_class, random);
}

std::unique_ptr<Learner> make_learner(const Task& task, const TrainOptions& options,
                                      Workers& workers) {
  if (options.kind == Kind::kNetwork) return make_network_learner(task, options.network, workers);
  if (options.evolves_whole_programs())
    return make_whole_learner(task, options.whole, options.program.start_from, workers);
  return make_program_learner(task, options.program, workers);
}

}  // namespace

void TrainOptions::declare(OptionTable& table) {
  table.begin_group("Search");
  table.add("kind", kind, {"program", "network"}, "What to evolve.");
  limits.declare(table);
  declare_seed(table, seed);
  table.add("validation-share", validation_share, {0.0, 0.9},
            "Share of the training data that is held out to choose the model and to stop. By "
            "default a tenth, but at most 3,000 examples plus a hundredth.");
  table.add("subset", subset, {2, kMaxExamples},
            "Train on only this many examples, drawn from each class in proportion to its size.");
  table.add("balanced", balanced, "Train on equally many examples of each class.");
  table.add("classes", classes, "Use only the examples with these labels, in all data.");
  const auto is_program = [this] { return kind == Kind::kProgram; };
  table.begin_group("Programs", {"--kind program", is_program});
  table.add(
      "evolve", evolve, {"strands", "whole"},
      "What selection acts on. Strands are far faster; whole programs are for studying evolution.");
  table.add("start-from", program.start_from,
            "Continue from this bytecode, .rasm source or program model.");
  table.begin_group("Programs strand by strand",
                    {"--kind program --evolve strands",
                     [=, this] { return is_program() && evolve == Evolve::kStrands; }});
  program.declare(table);
  table.begin_group("Whole programs",
                    {"--kind program --evolve whole", [this] { return evolves_whole_programs(); }});
  whole.declare(table);
  table
      .add("member-test", member_test, {0, kMaxExamples},
           "Score every member of every generation on this many examples that --subset leaves "
           "unused, equally many of each class. Only the history shows it.")
      .stored = false;
  network.declare(table, {"--kind network", [this] { return kind == Kind::kNetwork; }});
}

Task make_task(const Dataset& data, const Dataset* validation, const TrainOptions& options) {
  Task task;
  task.schema = schema_of(data, options.classes);
  task.seed = options.seed;
  const Examples all = match(task.schema, data).known;
  size_t held_out = default_validation_count(all.size());
  if (options.validation_share) held_out = std::llround(*options.validation_share * all.size());
  // The split ignores the seed, so that a model which is trained further has not seen these rows.
  Random random(0, "validation split");
  Split split = split_by_class(all, validation ? 0 : held_out, random);
  task.training = options.balanced ? balanced_subset(split.rest, task.schema, options.subset,
                                                     "subset", Random(options.seed, "subset"))
                  : options.subset ? stratified_subset(split.rest, *options.subset, options.seed)
                                   : std::move(split.rest);
  task.validation = split.taken.size() > 0 ? std::move(split.taken) : task.training;
  if (validation != nullptr) {
    MatchedExamples matched = match_to_task(task, *validation, options);
    if (!matched.unknown.empty()) {
      throw InputError("{}: the label {} does not occur in the training data", validation->name,
                       matched.unknown.begin()->first);
    }
    task.validation = std::move(matched.known);
  }
  return task;
}

MatchedExamples match_to_task(const Task& task, const Dataset& data, const TrainOptions& options) {
  MatchedExamples matched = match(task.schema, data);
  if (!options.classes.empty()) matched.unknown.clear();
  return matched;
}

Examples draw_member_test(const Task& task, const Dataset& data, const TrainOptions& options) {
  if (options.member_test == 0) return {};
  std::unordered_set used(task.training.inputs.begin(), task.training.inputs.end());
  used.insert(task.validation.inputs.begin(), task.validation.inputs.end());
  const Examples all = match(task.schema, data).known;
  Examples unused{all.width, {}, {}};
  for (size_t i = 0; i < all.size(); ++i) {
    if (!used.contains(all.inputs[i])) unused.add(all.inputs[i], all.labels[i]);
  }
  return balanced_subset(unused, task.schema, options.member_test, "member-test",
                         Random(options.seed, "member test"));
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
