#include "ratoon/data/target.h"

#include <algorithm>
#include <cmath>

#include "ratoon/base/text.h"
#include "ratoon/data/encode/encoding.h"
#include "ratoon/data/table/cell_text.h"

namespace ratoon {
namespace {

const Column& target_of(const Dataset& data) {
  if (data.target) return *data.target;
  throw InputError(
      "{}", data.files.empty()
                ? "it has no labels; name their file with --labels (or --test-labels, "
                  "--validation-labels)"
                : "its pictures have no labels; put each in a sub-folder named for its class");
}

// A folder named "NA" is a class like any other.
bool is_unlabelled(const Dataset& data, const std::string& label) {
  return data.target_column ? means_missing(label, data.missing_words) : label.empty();
}

std::optional<double> as_number(const std::string& label) {
  const std::optional<double> number = parse_number(label, Decimal::kPoint);
  return number ? number : parse_number(label, Decimal::kComma);
}

std::string target_text(const Dataset& data) {
  return data.target_column ? "the target, column " + shown(data.target->name) + "," : "the target";
}

void check_is_discrete(const Dataset& data, const std::vector<std::string>& classes) {
  const auto is_whole = [](const std::string& label) {
    return std::fmod(*as_number(label), 1) == 0;
  };
  const size_t count = classes.size();
  if (count > kMaxClasses || (count > 10 && !std::ranges::all_of(classes, is_whole)) ||
      (count > 20 && 2 * count > data.size() && data.target_column)) {
    throw InputError(
        "{} has {} different numbers, so it seems continuous; add --regress to predict its "
        "value (the limit is {} classes)",
        target_text(data), count, kMaxClasses);
  }
}

}  // namespace

void choose_target(Dataset& data, const std::string& name) {
  if (data.target && !name.empty())
    throw InputError("--target names a column, but it has labels of its own");
  if (data.target || (name.empty() && (data.holds_bytes() || data.shape.size() > 1))) return;
  data.target_column =
      name.empty() ? data.table.columns.size() - 1 : data.table.require(name, "--target");
  data.target = data.table.columns[*data.target_column];
}

std::optional<size_t> find_class(const std::vector<std::string>& classes,
                                 const std::string& label) {
  if (const auto found = std::ranges::find(classes, label); found != classes.end())
    return found - classes.begin();
  const std::optional<double> number = as_number(label);
  const auto is_alike = [&](const std::string& other) {
    return number ? as_number(other) == number : ascii_lower(other) == ascii_lower(label);
  };
  if (std::ranges::count_if(classes, is_alike) != 1) return std::nullopt;
  return std::ranges::find_if(classes, is_alike) - classes.begin();
}

std::vector<std::string> find_classes(const Dataset& data, const std::vector<std::string>& wanted) {
  std::vector<std::string> classes = target_of(data).as_text(data.size()).texts;
  std::erase_if(classes, [&](const auto& label) { return is_unlabelled(data, label); });
  const bool are_numbers =
      std::ranges::all_of(classes, [](const auto& label) { return as_number(label).has_value(); });
  if (are_numbers) {
    std::vector<std::pair<double, std::string>> numbered;
    numbered.reserve(classes.size());
    for (std::string& label : classes) numbered.emplace_back(*as_number(label), std::move(label));
    std::ranges::sort(numbered);
    classes.clear();
    // In a table, 1 and 1.0 are one class. The folders 1 and 01 are two.
    for (size_t i = 0; i < numbered.size(); ++i) {
      if (i == 0 || numbered[i].first != numbered[i - 1].first || !data.files.empty()) {
        classes.push_back(numbered[i].second);
      }
    }
  } else {
    std::ranges::sort(classes);
    classes.erase(std::ranges::unique(classes).begin(), classes.end());
  }
  if (!wanted.empty()) {
    std::map<size_t, std::string> kept;
    for (const std::string& label : wanted) {
      const std::optional<size_t> index = find_class(classes, label);
      if (!index) throw InputError("no example has the label {}", label);
      kept[*index] = classes[*index];
    }
    classes.clear();
    for (const auto& [index, label] : kept) classes.push_back(label);
  }
  if (classes.size() < 2) {
    throw InputError("{} is {} in every example; training needs at least 2 classes",
                     target_text(data), classes.empty() ? "missing" : shown(classes.front()));
  }
  if (are_numbers && wanted.empty()) check_is_discrete(data, classes);
  if (classes.size() > kMaxClasses) {
    throw InputError("{} has {} different labels; the limit is {}", target_text(data),
                     classes.size(), kMaxClasses);
  }
  return classes;
}

MatchedExamples match_targets(const Dataset& data, const std::vector<std::string>& classes) {
  MatchedExamples matched;
  Examples& known = matched.known;
  if (classes.empty()) {
    const Column& target = target_of(data);
    require_kind(data.table, target, ColumnKind::kNumber);
    for (size_t row = 0; row < data.size(); ++row) {
      const double value = target.number(row);
      if (std::isinf(value)) throw InputError("{}: the target is infinite", data.table.place(row));
      if (std::isnan(value)) continue;
      known.rows.push_back(row);
      known.targets.push_back(value);
    }
    if (known.rows.empty()) throw InputError("{} is missing in every example", target_text(data));
    known.labels.resize(known.rows.size());
    matched.unlabelled = data.size() - known.rows.size();
  } else {
    const Column target = target_of(data).as_text(data.size());
    std::vector<std::optional<size_t>> class_of;
    class_of.reserve(target.texts.size());
    for (const std::string& label : target.texts) class_of.push_back(find_class(classes, label));
    for (size_t row = 0; row < data.size(); ++row) {
      const size_t code = target.code(row);
      if (!class_of[code]) {
        ++(is_unlabelled(data, target.texts[code]) ? matched.unlabelled
                                                   : matched.unknown[target.texts[code]]);
        continue;
      }
      known.rows.push_back(row);
      known.labels.push_back(*class_of[code]);
    }
    if (known.rows.empty()) {
      throw InputError(
          "none of its labels is one that the model has seen: it has {}, and the model has {}",
          list_text(target.texts), list_text(classes));
    }
  }
  known.inputs.resize(known.rows.size());
  return matched;
}

}  // namespace ratoon
