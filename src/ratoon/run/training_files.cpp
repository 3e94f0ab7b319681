#include "ratoon/run/training_files.h"

namespace ratoon {
namespace {

// Null for no path, and for bytecode or source.
std::shared_ptr<const Model> model_at(const Path& path) {
  const Bytes bytes = path.empty() ? Bytes() : read_file(path, kMaxModelBytes);
  return Archive::recognises(bytes) ? std::make_shared<Model>(parse_model(bytes, path)) : nullptr;
}

}  // namespace

void LabelledSource::declare(OptionTable& table) {
  table.add(
      "target", target,
      "The column to predict, by name or by number from 1. By default the last, or the model's.");
  table.add(
      "labels", labels,
      "An IDX, NPY or text file with a label for each example. By default, any file beside DATA "
      "that has 'labels' for 'images' in its name.");
  reading.declare(table);
}

Dataset LabelledSource::load_for(const Schema& schema, const DataFiles& files,
                                 Workers& workers) const {
  Dataset data = loader(files, schema.informed(reading), workers);
  if (!target.empty()) naming_faults(data.name, [&] { choose_target(data, target); });
  find_target(schema, data);
  return data;
}

void TrainingFiles::declare(OptionTable& table) {
  table.add("validation", validation,
            "Data that chooses the model and stops the search, in place of held-out training data. "
            "Where it has two parts, the test part.");
  table.add("validation-labels", validation_labels, "The labels file for --validation.");
  table.add("test", test,
            "Data on which the saved model is scored. It has no effect on the model.");
  table.add("test-labels", test_labels, "The labels file for --test.");
  table.add("resize", reading.image_size, {1, 2048},
            "Resize pictures to this height and width, now and when predicting.");
  LabelledSource::declare(table);
}

std::vector<Path> TrainingFiles::paths() const {
  std::vector<Path> all;
  for (const DataFiles& files : {locate_data(data, labels, Part::kTrain),
                                 locate_data(validation, validation_labels, Part::kTest),
                                 locate_data(test, test_labels, Part::kTest)}) {
    all.insert(all.end(), {files.examples, files.labels});
  }
  return all;
}

TrainingData TrainingFiles::load(const TrainOptions& options, Workers& workers) const {
  if (validation.empty() && !validation_labels.empty())
    throw InputError("--validation-labels needs --validation");
  if (test.empty() && !test_labels.empty()) throw InputError("--test-labels needs --test");
  if (reading.image_size.size() > 2)
    throw InputError("resize takes a height and a width, as in 32,32");
  ReadOptions informed = reading;
  informed.text_columns = options.columns.categories;
  if (!target.empty() && target.find_first_not_of("0123456789") < target.size())
    informed.column_names = {target};
  const std::shared_ptr<const Model> start = model_at(options.program.start_from);
  const DataFiles files = locate_data(data, labels, Part::kTrain);
  Dataset training =
      start ? load_for(start->schema, files, workers) : loader(files, informed, workers);
  if (!reading.image_size.empty() && !training.is_resized) {
    throw InputError("{}: resize applies only to a folder of pictures", training.name);
  }
  if (!start) naming_faults(training.name, [&] { choose_target(training, target); });

  const ValidationSource source = [&](const Schema& schema) {
    return load_for(schema, locate_data(validation, validation_labels, Part::kTest), workers);
  };
  TrainingData loaded{
      make_task(training, validation.empty() ? nullptr : source, options, workers, start), {}, {}};
  loaded.member_test = draw_unused(loaded.task, training, options.member_test, workers);
  if (!test.empty()) {
    const Dataset tested =
        load_for(loaded.task.schema, locate_data(test, test_labels, Part::kTest), workers);
    loaded.test = match_to_task(loaded.task, tested, options, workers);
  }
  return loaded;
}

}  // namespace ratoon
