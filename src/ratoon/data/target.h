#pragma once

// What a model learns to answer.

#include <map>

#include "ratoon/data/dataset.h"

namespace ratoon {

// Makes a column the target: the named one, or else the last. Labels from elsewhere go before both.
// Throws InputError if there is no such column.
void choose_target(Dataset& data, const std::string& name);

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
