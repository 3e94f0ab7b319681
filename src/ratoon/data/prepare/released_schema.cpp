// Its numbers are those of release 0.1, and are not to be tuned.

#include "ratoon/data/prepare/released_schema.h"

#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "ratoon/base/text.h"
#include "ratoon/data/encode/scales.h"
#include "ratoon/data/prepare/learn_schema.h"
#include "ratoon/data/table/cell_text.h"

namespace ratoon {
namespace {

// What the training rows held in a column. One that was left out holds nothing.
struct ReleasedColumn {
  ColumnKind kind;
  bool has_missing = false;
  std::vector<double> sample{};
  std::vector<std::string> categories{};
};

bool has_named_column(const Table& table, const std::vector<std::string>& names, size_t index) {
  return std::ranges::any_of(names, [&](const auto& name) { return table.find(name) == index; });
}

// That release read neither units nor truths as numbers.
bool had_only_numbers(const Column& column, const std::vector<std::string>& missing_words) {
  return std::ranges::all_of(column.texts, [&](const std::string& text) {
    return parse_number(text, Decimal::kPoint) || parse_number(text, Decimal::kComma) ||
           means_missing_number(text, missing_words);
  });
}

bool was_identifier(const Table& table, const Column& column, const ReleasedColumn& found) {
  const std::set<std::string> names = {"id",  "index",   "row",      "rownumber",
                                       "key", "column1", "unnamed:0"};
  const std::string lower = ascii_lower(column.name);
  const bool is_named = names.contains(name_key(column.name)) || lower.ends_with("_id") ||
                        lower.ends_with(" id") || column.name.ends_with("Id") ||
                        column.name.ends_with("ID");
  const double range = found.sample.back() - found.sample.front();
  if (!(is_named || range < 2.0 * static_cast<double>(table.rows)) ||
      std::ranges::any_of(found.sample, [](double x) { return x != std::floor(x); })) {
    return false;
  }
  std::set<double> seen;
  for (size_t row = 0; row < table.rows; ++row) {
    if (std::isnan(column.number(row)) || !seen.insert(column.number(row)).second) return false;
  }
  return true;
}

ReleasedColumn survey_as_released(const Dataset& data, size_t index, ColumnKind kind,
                                  std::span<const uint32_t> rows, const ColumnOptions& options) {
  const Table& table = data.table;
  const Column& column = table.columns[index];
  ReleasedColumn found{kind};
  if (index == data.target_column || has_named_column(table, options.drop, index)) return found;
  const bool is_kept = !data.shape.empty() || has_named_column(table, options.keep, index);
  const bool may_identify = !is_kept && table.rows >= 20 && table.columns.size() > 2;

  if (kind == ColumnKind::kText) {
    const Column texts = column.as_text(table.rows);
    std::map<std::string, size_t> counts;
    for (const uint32_t row : rows) {
      const std::string& text = texts.texts[texts.code(row)];
      ++counts[means_missing(text, data.missing_words) ? "" : text];
    }
    if (counts.size() == 1 || (may_identify && 10 * counts.size() > 9 * rows.size())) return found;
    for (const auto& [text, count] : counts) {
      if (count > 1 || rows.size() < 20 || is_kept) found.categories.push_back(text);
    }
    std::ranges::stable_sort(found.categories, std::greater(),
                             [&](const std::string& text) { return counts[text]; });
    found.categories.resize(std::min<size_t>(found.categories.size(), 255));
    return found;
  }

  const size_t size = std::clamp<size_t>(1'000'000 / table.columns.size(), 100, 50'000);
  std::vector<double>& sample = found.sample = {INFINITY, -INFINITY};
  for (const uint32_t row : rows) {
    const double number = column.number(row);
    found.has_missing |= std::isnan(number);
    if (std::isnan(number)) continue;
    sample[0] = std::min(sample[0], number);
    sample[1] = std::max(sample[1], number);
    if (sample.size() < size) sample.push_back(number);
  }
  if (sample[0] > sample[1]) return {kind};
  std::ranges::sort(sample);
  const bool is_left_out =
      may_identify && kind == ColumnKind::kNumber && was_identifier(table, column, found);
  return is_left_out ? ReleasedColumn{kind} : found;
}

std::vector<Scale> channel_scales_as_released(const Shape& shape,
                                              const std::vector<ReleasedColumn>& columns) {
  std::vector<std::span<const double>> used;
  for (const ReleasedColumn& column : columns) {
    if (column.sample.empty() && column.categories.empty()) continue;
    if (column.kind != ColumnKind::kNumber) return {};
    used.emplace_back(column.sample);
  }
  if (used.size() < 32) return {};
  const bool has_channels = shape.size() > 1 && shape.back() <= 16 && used.size() == columns.size();
  for (const size_t channels : {size_t{1}, has_channels ? shape.back() : 1}) {
    std::vector<Scale> scales;
    size_t misfits = 0;
    for (size_t channel = 0; channel < channels && 5 * misfits <= used.size(); ++channel) {
      std::vector<double> pooled;
      for (size_t i = channel; i < used.size(); i += channels)
        pooled.insert(pooled.end(), used[i].begin(), used[i].end());
      std::ranges::sort(pooled);
      const Scale& scale = scales.emplace_back(quantile_scale(pooled));
      if (scale.cuts.empty()) misfits = used.size();
      for (size_t i = channel; i < used.size() && !scale.cuts.empty(); i += channels)
        misfits += !suits(scale, used[i]);
    }
    if (5 * misfits <= used.size()) return scales;
  }
  return {};
}

// As a model of format 1 stores it.
nlohmann::json encoding_as_released(const Dataset& data,
                                    const std::vector<ReleasedColumn>& columns) {
  using nlohmann::json;
  std::vector<Scale> scales = channel_scales_as_released(data.shape, columns);
  const size_t channels = scales.size();
  json inputs = json::array(), flags = json::array(), names = json::array();
  std::string kinds;
  for (size_t i = 0; i < columns.size(); ++i) {
    const ReleasedColumn& column = columns[i];
    kinds += "ndt"[static_cast<size_t>(column.kind)];
    if (data.table.has_names) names.push_back(data.table.columns[i].name);
    for (const std::string& category : column.categories) inputs.push_back({i, category});
    if (column.has_missing) flags.push_back(json::array({i}));
    for (const double period : {0.0, kDaysPerYear, 7.0, 1.0}) {
      std::vector<double> numbers = column.sample;
      if (numbers.empty()) break;
      if (period > 0) {
        if (column.kind != ColumnKind::kDate || numbers.back() - numbers.front() <= period)
          continue;
        for (double& number : numbers) number = std::round(phase_of(number, period) * 1e5) / 1e5;
        std::ranges::sort(numbers);
      }
      const bool shares = channels > 0 && suits(scales[i % channels], numbers);
      if (!shares && scales.emplace_back(quantile_scale(numbers)).cuts.empty()) {
        scales.pop_back();
        continue;
      }
      const size_t scale = shares ? i % channels : scales.size() - 1;
      inputs.push_back({i, scale, scales[scale].level(numbers[numbers.size() / 2]), period});
    }
  }
  inputs.insert(inputs.end(), flags.begin(), flags.end());
  const Element element = data.values.element;
  json encoding = {{"kinds", kinds},
                   {"names", names},
                   {"missing", data.missing_words},
                   {"signal", channels > 0},
                   {"int16", element.kind == 'i' && element.size <= 2},
                   {"scales", json::array()},
                   {"inputs", inputs}};
  if (data.target_column) encoding["target"] = *data.target_column;
  for (const Scale& scale : scales)
    encoding["scales"].push_back({{"cuts", scale.cuts}, {"doubles", scale.needs_doubles}});
  return encoding;
}

}  // namespace

std::vector<std::string> released_classes(const Dataset& data, const DataOptions& options) {
  if (options.regress) return {};
  std::vector<std::string> classes = find_classes(data, options.classes);
  std::erase_if(classes, [&](const std::string& label) {
    return data.target_column && means_missing(label, data.missing_words);
  });
  const auto are_equal = [](const std::string& a, const std::string& b) {
    const std::optional<double> number = parse_number(a, Decimal::kPoint);
    return number && number == parse_number(b, Decimal::kPoint);
  };
  const auto is_number = [&](const std::string& label) { return are_equal(label, label); };
  if (data.files.empty() && std::ranges::all_of(classes, is_number))
    classes.erase(std::ranges::unique(classes, are_equal).begin(), classes.end());
  return classes;
}

void merge_labels_as_released(Dataset& data, const std::vector<std::string>& classes) {
  if (!data.target) return;
  for (std::string& label : data.target->texts) {
    if (const std::optional<size_t> index = find_class(classes, label)) label = classes[*index];
  }
}

Schema released_schema(const Dataset& data, const std::vector<std::string>& classes,
                       const Examples& training, const DataOptions& options,
                       const std::function<bool(const std::string&)>& is_confirmed) {
  nlohmann::json schema = {
      {"shape", data.shape}, {"classes", classes}, {"resizes", data.is_resized}};
  if (options.regress) {
    const TargetUnits units = units_of(training.targets);
    schema["units"] = {units.centre, units.spread};
  }
  if (data.holds_bytes()) return schema;

  const ColumnOptions wanted = options.input_columns(data);
  std::vector<ReleasedColumn> columns;
  std::vector<std::pair<size_t, ReleasedColumn>> as_texts;
  constexpr size_t kMostDoubtfulColumns = 8;
  for (size_t i = 0; i < data.table.columns.size(); ++i) {
    const Column& column = data.table.columns[i];
    const bool is_text =
        has_named_column(data.table, wanted.categories, i) ||
        (column.kind == ColumnKind::kNumber && !had_only_numbers(column, data.missing_words));
    const auto survey = [&](ColumnKind kind) {
      return survey_as_released(data, i, kind, training.rows, wanted);
    };
    columns.push_back(survey(is_text ? ColumnKind::kText : column.kind));
    if (columns[i].kind == ColumnKind::kDate && as_texts.size() < kMostDoubtfulColumns)
      as_texts.emplace_back(i, survey(ColumnKind::kText));
  }
  // Bit i of a choice takes the i-th date column as texts. The last choice is the first again.
  for (size_t choice = 0; choice <= size_t{1} << as_texts.size(); ++choice) {
    std::vector<ReleasedColumn> chosen = columns;
    for (size_t i = 0; i < as_texts.size(); ++i) {
      if ((choice >> i & 1) != 0) chosen[as_texts[i].first] = as_texts[i].second;
    }
    const nlohmann::json& encoding = schema["encoding"] = encoding_as_released(data, chosen);
    const size_t width = encoding["inputs"].size();
    const bool keeps_shape =
        !data.shape.empty() && encoding["signal"] && element_count(data.shape) == width;
    schema["shape"] = keeps_shape ? data.shape : Shape{width};
    if (is_confirmed(schema.dump())) break;
  }
  if (schema["encoding"]["inputs"].empty()) throw InputError("no column is left to learn from");
  return schema;
}

}  // namespace ratoon
