#include "ratoon/data/prepare/data_options.h"

namespace ratoon {

void DataOptions::declare(OptionTable& table) {
  table.begin_group("Data");
  table.add("regress", regress, "Predict a number, not a class.");
  columns.declare(table);
  table.add("validation-share", validation_share, {0.0, 0.9},
            "About this share of the training data is held out to choose the model and to stop. By "
            "default a tenth, but at most 3,000 examples plus a hundredth.");
  table.add("split", split, {"random", "order", "group", "rows"},
            "Which rows are held out: any, but in whole groups, recordings or stretches of a log; "
            "the last ones; whole groups by a column; or any single rows.");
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
  table.add("reject", reject, {0.0001, 0.5},
            "Answer 'unknown' for an example that is like none of the classes, with at most this "
            "share of false alarms, as in 0.05.");
  table.add("one-class", one_class,
            "Learn from normal examples alone, which need no labels, and score how unlike them "
            "others are. --reject is then 0.01 by default.");
}

ColumnOptions DataOptions::input_columns(const Dataset& data) const {
  if (data.windowing) return {};
  ColumnOptions all = columns;
  if (split == SplitRule::kGroup) all.drop.push_back(split_by);
  return all;
}

}  // namespace ratoon
