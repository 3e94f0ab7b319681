#include "ratoon/data/encode/learn_encoding.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "ratoon/base/text.h"
#include "ratoon/data/encode/scales.h"
#include "ratoon/data/table/cell_text.h"

namespace ratoon {
namespace {

constexpr size_t kCellsToSample = 1'000'000, kFewestSampledRows = 100, kMostSampledRows = 50'000;
constexpr size_t kMostCategories = 255;
constexpr size_t kFewestRowsToIdentify = 20;
constexpr size_t kShortestSignal = 32, kMostChannels = 16;
constexpr size_t kColumnsPerTask = 16, kRowsPerScan = 1024;

// What the training rows hold in one column, and what is to be made of it.
struct Survey {
  std::string verdict;
  bool is_used = true, is_kept = false, has_missing = false;
  ColumnKind kind = ColumnKind::kNumber;
  double lowest = INFINITY, highest = -INFINITY;
  std::vector<double> sample;  // Sorted, with both ends and nothing missing.
  std::vector<std::string> categories;

  void leave_out(std::string_view why) {
    is_used = false;
    verdict = fmt::format("left out: {}", why);
  }
};

bool is_named_as_identifier(const std::string& name) {
  constexpr std::string_view kNames[] = {"id",  "index",   "row",      "rownumber",
                                         "key", "column1", "unnamed:0"};
  const std::string lower = ascii_lower(name);
  return std::ranges::count(kNames, name_key(name)) > 0 || lower.ends_with("_id") ||
         lower.ends_with(" id") || name.ends_with("Id") || name.ends_with("ID");
}

// Whole numbers that all differ, and that either count the rows or are named as such. It is a
// property of the file, like a column's kind, so all rows count.
bool numbers_identify(const Table& table, const Column& column, const Survey& survey) {
  const bool counts_rows = survey.highest - survey.lowest < 2.0 * static_cast<double>(table.rows);
  if (survey.has_missing || !(counts_rows || is_named_as_identifier(column.name)) ||
      (!column.texts.empty() && column.texts.size() < table.rows) ||
      std::ranges::any_of(survey.sample, [](double x) { return x != std::floor(x); })) {
    return false;
  }
  std::vector<double> all(table.rows);
  column.read(0, all);
  if (std::erase_if(all, [](double x) { return std::isnan(x); }) > 0) return false;
  std::ranges::sort(all);
  return std::ranges::adjacent_find(all) == all.end();
}

class Surveyor {
 public:
  Surveyor(const Table& table, std::span<const uint32_t> rows,
           const std::vector<std::string>& missing_words)
      : table_(table), rows_(rows), missing_words_(missing_words), is_training_(table.rows) {
    for (const uint32_t row : rows) is_training_[row] = 1;
  }

  // Neighbouring columns of an array share cache lines, so they are scanned together.
  void survey(size_t first, std::span<Survey> surveys) const {
    for (size_t row = 0; row < table_.rows; row += kRowsPerScan) {
      for (size_t i = 0; i < surveys.size(); ++i) {
        if (surveys[i].is_used && surveys[i].kind != ColumnKind::kText)
          scan(table_.columns[first + i], row, surveys[i]);
      }
    }
    for (size_t i = 0; i < surveys.size(); ++i) {
      if (!surveys[i].is_used) continue;
      const Column& column = table_.columns[first + i];
      surveys[i].kind == ColumnKind::kText ? count_categories(column, surveys[i])
                                           : take_sample(column, surveys[i]);
    }
  }

 private:
  void scan(const Column& column, size_t first_row, Survey& survey) const {
    std::array<double, kRowsPerScan> room;
    const std::span numbers(room.data(), std::min(kRowsPerScan, table_.rows - first_row));
    column.read(first_row, numbers);
    double lowest = survey.lowest, highest = survey.highest;
    for (size_t i = 0; i < numbers.size(); ++i) {
      if (is_training_[first_row + i] == 0) continue;
      if (std::isnan(numbers[i])) survey.has_missing = true;
      lowest = std::min(lowest, numbers[i]);
      highest = std::max(highest, numbers[i]);
    }
    survey.lowest = lowest;
    survey.highest = highest;
  }

  void take_sample(const Column& column, Survey& survey) const {
    if (survey.lowest > survey.highest) return survey.leave_out("it is empty");
    const size_t size =
        std::clamp(kCellsToSample / table_.columns.size(), kFewestSampledRows, kMostSampledRows);
    survey.sample = {survey.lowest, survey.highest};
    for (size_t i = 0; i < rows_.size() && survey.sample.size() < size; ++i) {
      if (const double number = column.number(rows_[i]); !std::isnan(number))
        survey.sample.push_back(number);
    }
    std::ranges::sort(survey.sample);
    if (may_identify(survey) && survey.kind == ColumnKind::kNumber &&
        numbers_identify(table_, column, survey)) {
      survey.leave_out("it only identifies a row");
    }
  }

  void count_categories(const Column& given, Survey& survey) const {
    const Column column = given.as_text(table_.rows);
    std::vector<size_t> counts(column.texts.size());
    for (const uint32_t row : rows_) ++counts[column.code(row)];
    std::map<std::string_view, size_t> count_of;
    for (size_t i = 0; i < counts.size(); ++i) {
      const bool is_missing = means_missing(column.texts[i], missing_words_);
      if (counts[i] > 0) count_of[is_missing ? std::string_view() : column.texts[i]] += counts[i];
    }
    if (count_of.size() == 1) return survey.leave_out("it is the same in every row");
    if (may_identify(survey) && 10 * count_of.size() > 9 * rows_.size()) {
      return survey.leave_out("it only identifies a row");
    }
    std::vector<std::pair<std::string_view, size_t>> ranked(count_of.begin(), count_of.end());
    std::ranges::stable_sort(ranked, std::greater(),
                             [](const auto& entry) { return entry.second; });
    for (const auto& [text, count] : ranked) {
      const bool recurs = count > 1 || rows_.size() < kFewestRowsToIdentify || survey.is_kept;
      if (recurs && survey.categories.size() < kMostCategories)
        survey.categories.emplace_back(text);
    }
    survey.verdict = fmt::format("{} categories", count_of.size());
    if (survey.categories.size() < count_of.size()) {
      survey.verdict +=
          fmt::format(", of which the {} commonest are told apart", survey.categories.size());
    }
    if (column.oddity) {
      survey.verdict +=
          fmt::format(" ({}: {})", table_.place(column.oddity->row), column.oddity->text);
    }
  }

  bool may_identify(const Survey& survey) const {
    return !survey.is_kept && table_.rows >= kFewestRowsToIdentify && table_.columns.size() > 2;
  }

  const Table& table_;
  std::span<const uint32_t> rows_;
  const std::vector<std::string>& missing_words_;
  Bytes is_training_;
};

std::vector<Survey> plan_surveys(const Dataset& data, const ColumnOptions& options) {
  const Table& table = data.table;
  std::vector<Survey> surveys(table.columns.size());
  for (size_t i = 0; i < surveys.size(); ++i) {
    surveys[i].kind = table.columns[i].kind;
    surveys[i].is_kept = !data.shape.empty();
  }
  for (const std::string& name : options.keep)
    surveys[table.require(name, "--keep")].is_kept = true;
  for (const std::string& name : options.categories) {
    surveys[table.require(name, "--categories")].kind = ColumnKind::kText;
  }
  for (const std::string& name : options.drop)
    surveys[table.require(name, "--drop")].leave_out("as asked");
  if (data.target_column) {
    surveys[*data.target_column].is_used = false;
    surveys[*data.target_column].verdict = "the target";
  }
  for (size_t i = 0; i < surveys.size(); ++i) try {
      if (surveys[i].is_used && surveys[i].kind != ColumnKind::kText)
        require_kind(table, table.columns[i], surveys[i].kind);
    } catch (const InputError& error) {
      const bool is_stray =
          std::string_view(error.what()).find("; choose with") == std::string_view::npos;
      throw InputError("{}{}", error.what(),
                       is_stray ? ", unlike the rest; correct it, name it in --missing, or name "
                                  "the column in --categories or --drop"
                                : "");
    }
  return surveys;
}

// One scale for each channel, or none if they would suit too few of the columns.
std::vector<Scale> shared_scales(const std::vector<const Survey*>& surveys, size_t channels) {
  std::vector<std::vector<double>> pooled(channels);
  for (size_t i = 0; i < surveys.size(); ++i) {
    std::ranges::copy(surveys[i]->sample, std::back_inserter(pooled[i % channels]));
  }
  std::vector<Scale> scales;
  for (std::vector<double>& numbers : pooled) {
    std::ranges::sort(numbers);
    if (scales.emplace_back(quantile_scale(numbers)).cuts.empty()) return {};
  }
  size_t misfits = 0;
  for (size_t i = 0; i < surveys.size(); ++i)
    misfits += !suits(scales[i % channels], surveys[i]->sample);
  return 5 * misfits <= surveys.size() ? scales : std::vector<Scale>();
}

// Columns that measure one thing share a scale, so that a pattern looks alike wherever it lies.
std::vector<Scale> signal_scales(const Shape& shape, const std::vector<Survey>& surveys) {
  std::vector<const Survey*> used;
  for (const Survey& survey : surveys) {
    if (survey.is_used && survey.kind != ColumnKind::kNumber) return {};
    if (survey.is_used) used.push_back(&survey);
  }
  if (used.size() < kShortestSignal) return {};
  std::vector<Scale> scales = shared_scales(used, 1);
  const bool has_channels =
      shape.size() > 1 && shape.back() <= kMostChannels && used.size() == surveys.size();
  return scales.empty() && has_channels ? shared_scales(used, shape.back()) : scales;
}

void add_level(Encoding& encoding, Input input, std::span<const double> sorted,
               std::optional<size_t> shared) {
  input.scale = shared.value_or(encoding.scales.size());
  if (!shared || !suits(encoding.scales[*shared], sorted)) {
    Scale scale = quantile_scale(sorted);
    if (scale.cuts.empty()) return;
    input.scale = encoding.scales.size();
    encoding.scales.push_back(std::move(scale));
  }
  input.fallback = encoding.scales[input.scale].level(sorted[sorted.size() / 2]);
  encoding.inputs.push_back(input);
}

void add_cycles(Encoding& encoding, size_t column, const Survey& survey) {
  for (const double period : {kDaysPerYear, 7.0, 1.0}) {
    if (survey.highest - survey.lowest <= period) continue;
    std::vector<double> phases(survey.sample.size());
    std::ranges::transform(survey.sample, phases.begin(),
                           [&](double days) { return phase_of(days, period); });
    std::ranges::sort(phases);
    // Rounding makes phases that should be equal differ in their last digits.
    for (double& phase : phases) phase = std::round(phase * 1e5) / 1e5;
    add_level(encoding, {.kind = Input::kLevel, .column = column, .period = period}, phases, {});
  }
}

}  // namespace

void ColumnOptions::declare(OptionTable& table) {
  table.add("drop", drop, "Columns to leave out, by name or by number from 1.");
  table.add("keep", keep, "Columns to use even if they seem only to identify a row.");
  table.add("categories", categories, "Columns to take as categories even if they hold numbers.");
}

LearnedEncoding learn_encoding(const Dataset& data, std::span<const uint32_t> rows,
                               const ColumnOptions& options, Workers& workers) {
  std::vector<Survey> surveys = plan_surveys(data, options);
  const Surveyor surveyor(data.table, rows, data.missing_words);
  const size_t per_task = data.shape.empty() ? 1 : kColumnsPerTask;
  workers.for_each(
      divide_rounding_up(surveys.size(), per_task), [&](size_t task, size_t /*worker*/) {
        const size_t first = task * per_task;
        surveyor.survey(
            first, std::span(surveys).subspan(first, std::min(per_task, surveys.size() - first)));
      });

  LearnedEncoding learned;
  Encoding& encoding = learned.encoding;
  encoding.target_column = data.target_column;
  encoding.missing_words = data.missing_words;
  const Element element = data.values.element;
  encoding.takes_int16 = element.kind == 'i' && element.size <= 2;
  encoding.scales = signal_scales(data.shape, surveys);
  const size_t channels = encoding.scales.size();
  encoding.is_signal = channels > 0;

  std::vector<Input> flags;  // They come last, so as not to break up a signal.
  for (size_t i = 0; i < surveys.size(); ++i) {
    Survey& survey = surveys[i];
    encoding.kinds.push_back(survey.kind);
    if (data.table.has_names) encoding.names.push_back(data.table.columns[i].name);
    for (std::string& category : survey.categories) {
      encoding.inputs.push_back(
          {.kind = Input::kCategory, .column = i, .category = std::move(category)});
    }
    if (survey.is_used && survey.kind != ColumnKind::kText) {
      const size_t before = encoding.inputs.size();
      add_level(encoding, {Input::kLevel, i}, survey.sample,
                channels > 0 ? std::optional(i % channels) : std::nullopt);
      if (survey.kind == ColumnKind::kDate) add_cycles(encoding, i, survey);
      if (survey.has_missing) flags.push_back({Input::kMissing, i});
      survey.verdict = fmt::format("{}{}", survey.kind == ColumnKind::kDate ? "dates" : "numbers",
                                   survey.has_missing ? ", some missing" : "");
      if (encoding.inputs.size() == before && !survey.has_missing)
        survey.leave_out("it is the same in every row");
    }
    learned.verdicts.push_back(std::move(survey.verdict));
  }
  encoding.inputs.insert(encoding.inputs.end(), flags.begin(), flags.end());
  if (encoding.empty()) {
    throw InputError(
        "no column is left to learn from: all {} are the target, constant, identifiers or dropped; "
        "is --separator right?",
        surveys.size());
  }
  if (encoding.inputs.size() > kMaxExampleBytes)
    throw InputError("a row would take over {} bytes, the limit", kMaxExampleBytes);
  return learned;
}

}  // namespace ratoon
