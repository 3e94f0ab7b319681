#include "ratoon/run/task.h"

namespace ratoon {

void TaskOptions::declare(OptionTable& table) {
  DataOptions::declare(table);
  objective.declare(table);
}

Task make_task(const Dataset& data, const ValidationSource& validation, const TaskOptions& options,
               Workers& workers, std::shared_ptr<const Model> start, const Precedent* resumed) {
  std::optional<Precedent> started;
  if (start && resumed == nullptr) started = {start->schema, {start->trained_rows, {}, {}}};
  // The search may come to read any plane.
  if (started && started->schema.encoding.planes) {
    Planes& planes = *started->schema.encoding.planes;
    planes.is_read.assign(planes.count(), true);
  }
  Task task;
  static_cast<PreparedData&>(task) =
      prepare_data(data, validation, options, workers, started ? &*started : resumed);
  task.start = std::move(start);
  task.seed = options.seed;
  task.is_weighted = options.balanced;
  task.holds_out = task.held_out.size() > 0;
  task.notes.push_back(fmt::format(
      "training on {} examples of {} bytes {}; {} is on {}", task.training.size(),
      describe(task.schema.byte_shape()),
      options.regress ? "for regression" : fmt::format("in {} classes", task.schema.classes.size()),
      options.regress ? "R2" : "accuracy",
      task.holds_out ? fmt::format("{} validation examples", task.held_out.size())
                     : "those same examples, as none are held out"));
  if (!task.holds_out) task.held_out = task.training;
  task.validation = task.held_out;

  Random random(options.seed, "resampling");
  if (!options.regress) options.objective.apply(task, random);
  task.may_learn_from_held_out = task.holds_out && !validation && !options.validation_share &&
                                 !options.subset && !task.is_weighted &&
                                 task.objective.metric == Metric::kAccuracy;
  task.may_cross_validate = task.are_rows_independent && !task.start && !options.augmentation.any();
  if (options.augmentation.any()) {
    if (task.schema.is_table())
      throw InputError("{}: shifts and flips are for pictures and signals, not tables", data.name);
    task.training = augmented(task.training, task.schema, options.augmentation, random);
  }
  return task;
}

}  // namespace ratoon
