#include "ratoon/run/task.h"

#include <cmath>
#include <numeric>

#include "ratoon/base/text.h"
#include "ratoon/data/split.h"
#include "ratoon/model/evaluation.h"

namespace ratoon {
namespace {

// Past this many spreads from the centre, a program's loss would stop growing.
constexpr double kWidestSpreads = 4.5;
constexpr size_t kMostColumnsListed = 40;

// A tenth of a small data set. On a large one, a few thousand examples tell models apart.
size_t default_validation_count(size_t examples) {
  return std::min(examples / 10, 3000 + examples / 100);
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
  if (per_class > *rarest || per_class == 0) {
    throw InputError("{} needs {} examples of each class, but the class {} has only {} to spare",
                     option, std::max<size_t>(per_class, 1),
                     schema.classes[rarest - counts.begin()], *rarest);
  }
  return draw_evenly(examples, per_class, random);
}

Examples choose_subset(Examples examples, const Schema& schema, const TaskOptions& options) {
  Random random(options.seed, "subset");
  if (options.balanced) return balanced_subset(examples, schema, options.subset, "subset", random);
  if (!options.subset) return examples;
  if (*options.subset > examples.size()) {
    throw InputError("subset is {}, but there are only {} training examples besides those held out",
                     *options.subset, examples.size());
  }
  // Every class keeps its share of the examples, and at least one.
  return split_by_class(examples, examples.size() - *options.subset, random).rest;
}

Split hold_out(const Dataset& data, const Examples& all, size_t count, const TaskOptions& options) {
  // The split ignores the seed, so that a model which is trained further has not seen these rows.
  Random random(0, "validation split");
  const bool is_by_column = !options.split_by.empty();
  if (is_by_column ? options.split == SplitRule::kRandom : options.split == SplitRule::kGroup) {
    throw InputError(
        "--split group needs --split-by COLUMN, which goes only with --split group or order");
  }
  if (options.split == SplitRule::kRandom || count == 0) return split_by_class(all, count, random);
  if (!is_by_column) return split_in_order(all, count, nullptr, random);
  const Column& column = data.table.columns[data.table.require(options.split_by, "--split-by")];
  if (options.split == SplitRule::kGroup)
    return split_by_group(all, count, column.as_text(data.size()), random);
  require_kind(data.table, column,
               column.kind == ColumnKind::kDate ? column.kind : ColumnKind::kNumber);
  return split_in_order(all, count, &column, random);
}

TargetUnits units_of(std::span<const double> targets) {
  const auto [lowest, highest] = std::ranges::minmax(targets);
  if (lowest == highest)
    throw InputError("the target is {} in every example, so there is nothing to learn", lowest);
  const double mean =
      std::accumulate(targets.begin(), targets.end(), 0.0) / static_cast<double>(targets.size());
  const double spread = std::max(std::sqrt(variance_of(targets)),
                                 std::max(highest - mean, mean - lowest) / kWidestSpreads);
  if (!std::isnormal(spread))
    throw InputError("the target's values are too large or too close together; scale them");
  return {mean, spread};
}

// Many columns are summed up by what was made of them.
void note_columns(const Dataset& data, const std::vector<std::string>& verdicts,
                  std::vector<std::string>& notes) {
  std::map<std::string, std::vector<std::string>> names_by_verdict;
  for (size_t i = 0; i < verdicts.size(); ++i) {
    const std::string& name = data.table.columns[i].name;
    names_by_verdict[verdicts[i]].push_back(name);
    if (verdicts.size() <= kMostColumnsListed)
      notes.push_back(fmt::format("  column {}: {}", shown(name), verdicts[i]));
  }
  if (verdicts.size() <= kMostColumnsListed) return;
  for (const auto& [verdict, names] : names_by_verdict) {
    notes.push_back(
        fmt::format("  column{} {}: {}", names.size() > 1 ? "s" : "", list_text(names), verdict));
  }
}

void settle_inputs(Task& task, const Dataset& data, const TaskOptions& options, Workers& workers) {
  Schema& schema = task.schema;
  schema.shape = data.shape;
  schema.resizes = data.is_resized;
  ColumnOptions columns = options.columns;
  if (options.split == SplitRule::kGroup) columns.drop.push_back(options.split_by);
  if (data.holds_bytes()) {
    if (columns.drop.size() + columns.keep.size() + columns.categories.size() == 0) return;
    throw InputError(
        "it holds bytes, not a table, so it has no columns to drop, keep or take as categories");
  }
  LearnedEncoding learned = learn_encoding(data, task.training.rows, columns, workers);
  schema.encoding = std::move(learned.encoding);
  const size_t width = schema.encoding.inputs.size();
  if (data.shape.empty() || schema.is_table() || element_count(data.shape) != width)
    schema.shape = {width};
  note_columns(data, learned.verdicts, task.notes);
}

void adopt_schema(Task& task, const Dataset& data, const TaskOptions& options) {
  const Schema& schema = task.schema = task.start->schema;
  if (schema.is_regression() != options.regress)
    throw InputError("the model to start from needs --regress just if it was trained with it");
  const MatchedExamples matched = match_targets(data, schema.classes);
  if (!matched.unknown.empty() && options.classes.empty()) {
    throw InputError("it has the label {}, but the classes of the model to start from are {}",
                     shown(matched.unknown.begin()->first), list_text(schema.classes));
  }
}

void split_and_encode(Task& task, const Dataset& data, bool holds_out, const TaskOptions& options,
                      Workers& workers) {
  task.seed = options.seed;
  task.notes = data.notes;
  if (data.target_column)
    task.notes.push_back("the target is the column " + shown(data.target->name));
  if (task.start) adopt_schema(task, data, options);
  if (!task.start && !options.regress) task.schema.classes = find_classes(data, options.classes);
  const MatchedExamples all = match_targets(data, task.schema.classes);
  if (all.unlabelled > 0)
    task.notes.push_back(
        fmt::format("rows left out, as their target is missing: {}", all.unlabelled));

  const size_t count = options.validation_share
                           ? std::llround(*options.validation_share * all.known.size())
                           : default_validation_count(all.known.size());
  Split split = hold_out(data, all.known, holds_out ? count : 0, options);
  task.training = choose_subset(std::move(split.rest), task.schema, options);
  task.held_out = std::move(split.taken);
  if (task.start) return;
  if (options.regress) task.schema.units = units_of(task.training.targets);
  settle_inputs(task, data, options, workers);
}

}  // namespace

void TaskOptions::declare(OptionTable& table) {
  table.begin_group("Data");
  table.add("regress", regress, "Predict a number, not a class.");
  columns.declare(table);
  table.add("validation-share", validation_share, {0.0, 0.9},
            "Share of the training data that is held out to choose the model and to stop. By "
            "default a tenth, but at most 3,000 examples plus a hundredth.");
  table.add("split", split, {"random", "order", "group"},
            "Which rows are held out: any, the last ones, or whole groups.");
  table.add("split-by", split_by,
            "The column that names each row's group, which is then not an input, or that gives the "
            "order.");
  table.add("subset", subset, {2, kMaxExamples},
            "Train on only this many examples, drawn from each class in proportion to its size.");
  table.add("shift", augmentation.shift, {0, 1024},
            "Also train on copies that are moved by up to this many pixels or samples.");
  table.add("copies", augmentation.copies, {1, 1024}, "How many such copies each example gets.");
  table.add("flip", augmentation.flip, "Also train on copies that are mirrored left to right.");
  table.begin_group("Classes", {"classes, not --regress", [this] { return !regress; }});
  table.add("classes", classes, "Use only the examples with these labels, in all data.");
  table.add("balanced", balanced, "Train on equally many examples of each class.");
  objective.declare(table);
}

Task make_task(const Dataset& data, const ValidationSource& validation, const TaskOptions& options,
               Workers& workers, std::shared_ptr<const Model> start) {
  if (validation && (options.validation_share > 0 || options.split != SplitRule::kRandom)) {
    throw InputError("give either --validation or --validation-share and --split, not both");
  }
  Task task;
  task.start = std::move(start);
  naming_faults(data.name, [&] { split_and_encode(task, data, !validation, options, workers); });
  const Examples inputs = inputs_of(task.schema, data, workers);
  attach_inputs(task.training, inputs);
  attach_inputs(task.held_out, inputs);
  if (validation) {
    const Dataset other = validation(task.schema);
    MatchedExamples matched = match_to_task(task, other, options, workers);
    if (!matched.unknown.empty()) {
      throw InputError("{}: the label {} does not occur in the training data", other.name,
                       matched.unknown.begin()->first);
    }
    task.held_out = std::move(matched.known);
    task.held_out.rows.clear();  // They are not rows of `data`.
  }
  task.holds_out = task.held_out.size() > 0;
  task.notes.push_back(fmt::format(
      "training on {} examples of {} bytes {}; {} is on {}", task.training.size(),
      describe(task.schema.shape),
      options.regress ? "for regression" : fmt::format("in {} classes", task.schema.classes.size()),
      options.regress ? "R2" : "accuracy",
      task.holds_out ? fmt::format("{} validation examples", task.held_out.size())
                     : "those same examples, as none are held out"));
  if (!task.holds_out) task.held_out = task.training;
  task.validation = task.held_out;

  Random random(options.seed, "resampling");
  if (!options.regress) options.objective.apply(task, random);
  if (options.augmentation.any()) {
    if (task.schema.is_table())
      throw InputError("{}: shifts and flips are for pictures and signals, not tables", data.name);
    task.training = augmented(task.training, task.schema.shape, options.augmentation, random);
  }
  return task;
}

MatchedExamples match_to_task(const Task& task, const Dataset& data, const TaskOptions& options,
                              Workers& workers) {
  MatchedExamples matched = match(task.schema, data, workers);
  if (!options.classes.empty()) matched.unknown.clear();
  return matched;
}

Examples draw_unused(const Task& task, const Dataset& data, size_t count, Workers& workers) {
  if (count == 0) return {};
  std::vector<bool> is_used(data.size());
  for (const Examples* used : {&task.training, &task.held_out}) {
    for (const uint32_t row : used->rows) is_used[row] = true;
  }
  const Examples all = match(task.schema, data, workers).known;
  std::vector<uint32_t> unused;
  for (uint32_t i = 0; i < all.size(); ++i) {
    if (!is_used[all.rows[i]]) unused.push_back(i);
  }
  return balanced_subset(all.at(unused), task.schema, count, "member-test",
                         Random(task.seed, "member test"));
}

}  // namespace ratoon
