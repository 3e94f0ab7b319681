#pragma once

// What a model learns to answer.

#include <map>

#include "ratoon/data/dataset.h"

namespace ratoon {

// Makes a column the target: the named one, or else the last. Labels from elsewhere go before both.
// Throws InputError if there is no such column.
void choose_target(Dataset& data, const std::string& name);

// Makes a table's column the target if it is `name`, or has a name such as "label". With
// `needs_labels` it is otherwise the last.
void choose_any_target(Dataset& data, const std::string& name, bool needs_labels);
// The first column with a name such as "label" or "class".
std::optional<size_t> named_label_column(const Table& table);

// Whether a text of the data's target stands for no label.
bool is_unlabelled(const Dataset& data, const std::string& label);
// The distinct spellings in the order of their text, and only the `wanted` ones if any are named.
// Throws InputError if one of those does not occur.
std::vector<std::string> find_labels(const Dataset& data, const std::vector<std::string>& wanted);

// The distinct spellings in sorted order, numerically if all are numbers, and only the `wanted`
// ones if any are named. Throws InputError for too few or too many, or if they look like
// measurements.
std::vector<std::string> find_classes(const Dataset& data, const std::vector<std::string>& wanted);

// What the user should know of how labels became these classes.
std::vector<std::string> class_notes(const Dataset& data, const std::vector<std::string>& classes);

struct MatchedExamples {
  Examples known;
  std::map<std::string, size_t> unknown{};  // How often each label outside the classes occurs.
  size_t unlabelled = 0;
  std::vector<std::string> notes{};  // On labels with another spelling, and on drift.
};

// The rows whose label is one of the classes, or with no classes those whose target is a number.
// Their inputs are left null. Throws InputError if there is none.
MatchedExamples match_targets(const Dataset& data, const std::vector<std::string>& classes);

// The label as it is, or else in other letter case, as an equal number or as an equal truth.
std::optional<size_t> find_class(const std::vector<std::string>& classes, const std::string& label);

}  // namespace ratoon
