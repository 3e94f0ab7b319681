#include "ratoon/data/recordings/log_clock.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "ratoon/base/text.h"
#include "ratoon/data/recordings/monitor_text.h"
#include "ratoon/data/table/cell_text.h"

namespace ratoon {
namespace {

// Up to three lost samples are interpolated.
constexpr double kGapInSteps = 4.5;
// A coarse stamp that is lost takes many samples with it.
constexpr double kGapInStamps = 1.9;
// Stamps may come in bursts, so a gap is measured against this quantile of the steps.
constexpr double kLongStepQuantile = 0.9;
// A clock falls only where it wraps or the logger restarts.
constexpr double kMostFalls = 0.05;
// More rows than this share with the stamp of the row before show a coarse clock.
constexpr double kMostTies = 0.1;

// "sensorTime (ms)" has sensor, time and ms.
std::vector<std::string> words_of_name(std::string_view name) {
  std::vector<std::string> words;
  for (char last = 0; const char c : name) {
    const auto is_in_word = [](char x) { return is_letter(x) || static_cast<uint8_t>(x) > 127; };
    if (is_in_word(c) && (!is_in_word(last) || (last >= 'a' && is_letter(c) && c < 'a')))
      words.emplace_back();
    if (is_in_word(c)) words.back() += ascii_lower({&c, 1});
    last = c;
  }
  return words;
}

std::optional<double> unit_in_name(const std::vector<std::string>& words) {
  static const std::pair<double, std::set<std::string>> kUnits[] = {
      {1e-3, {"ms", "msec", "millis", "milliseconds"}},
      {1e-6, {"us", "µs", "μs", "usec", "micros", "microseconds"}},
      {1e-9, {"ns", "nsec", "nanos", "nanoseconds"}},
      {1, {"s", "sec", "secs", "seconds"}},
      {60, {"min", "minutes"}}};
  for (const auto& [unit, names] : kUnits) {
    for (const std::string& word : words) {
      if (names.contains(word)) return unit;
    }
  }
  return std::nullopt;
}

bool names_a_time(const std::vector<std::string>& words) {
  static const std::set<std::string> kWords = {
      "time", "timestamp", "datetime", "elapsed", "epoch", "uptime", "millis", "micros", "t", "ts"};
  return std::ranges::any_of(words,
                             [](const std::string& word) { return kWords.contains(word); }) ||
         (words.size() == 1 && unit_in_name(words));
}

double quantile_of(std::vector<double> values, double share) {
  const auto place = values.begin() + static_cast<ptrdiff_t>(share * (values.size() - 1.0));
  std::ranges::nth_element(values, place);
  return *place;
}

// Those since 1970 show their unit by their size. Otherwise a step is taken to be under a second.
std::pair<double, std::string> likely_unit(double latest, double step) {
  constexpr double kEpochFrom = 1e9, kEpochTo = 4e9, kLongestStep = 1e5;
  constexpr std::pair<double, const char*> kUnits[] = {
      {1, "s"}, {1e-3, "ms"}, {1e-6, "us"}, {1e-9, "ns"}};
  for (const auto& [unit, name] : kUnits) {
    // A clock of microseconds since the start also passes a billion.
    if (latest * unit > kEpochFrom && latest * unit < kEpochTo &&
        step * unit < (unit == 1 ? 600 : kLongestStep))
      return {unit, ""};
  }
  for (const auto& [unit, name] : kUnits) {
    if (step * unit <= 1) return {unit, step < 1 ? "" : name};
  }
  return {1e-9, "ns"};
}

std::vector<double> clock_readings(const Column& column, size_t rows) {
  std::vector<double> values(rows);
  if (column.kind != ColumnKind::kText) {
    column.read(0, values);
    return values;
  }
  for (size_t row = 0; row < rows; ++row) {
    std::string_view text = column.texts[column.code(row)];
    const std::optional<double> seconds = take_clock_time(text);
    values[row] = seconds && text.empty() ? *seconds : NAN;
  }
  return values;
}

}  // namespace

LogClock find_clock(const Table& table) {
  constexpr double kSecondsInDay = 86400;
  LogClock clock;
  size_t most_rises = 0;
  for (size_t i = 0; i < table.columns.size(); ++i) {
    const Column& column = table.columns[i];
    const std::vector<std::string> words = words_of_name(column.name);
    const bool is_named = column.kind == ColumnKind::kDate || names_a_time(words);
    if (!is_named && (i > 1 || column.kind == ColumnKind::kText)) continue;
    std::vector<double> values = clock_readings(column, table.rows);
    std::vector<double> known = values;
    std::erase_if(known, [](double value) { return !std::isfinite(value); });
    size_t rises = 0, falls = 0, ones = 0;
    for (size_t row = 1; row < known.size(); ++row) {
      rises += known[row] > known[row - 1];
      falls += known[row] < known[row - 1];
      ones += known[row] == known[row - 1] + 1;
    }
    const auto is_rare = [&](size_t count, size_t among) {
      return static_cast<double>(count) <= kMostFalls * static_cast<double>(among);
    };
    if (is_named && falls > 1 && rises == 0) clock.runs_backwards = true;
    const bool rises_steadily = rises > 0 && is_rare(falls, rises);
    const bool counts_rows =
        !is_named && rises_steadily && is_rare(known.size() - 1 - ones, known.size());
    // Without a header, only the first column can be a clock, or the next after a monitor's stamp.
    const bool is_unnamed_clock = !table.has_names && clock.columns.size() == i && rises_steadily &&
                                  (i == 0 || is_rare(known.size() - 1 - rises, known.size()));
    const bool is_clock = (is_named && rises_steadily) || (is_unnamed_clock && !counts_rows);
    if (is_clock || (counts_rows && clock.columns.size() == i) || column.kind == ColumnKind::kDate)
      clock.columns.push_back(i);
    if (!is_clock) continue;

    std::optional<double> unit =
        unit_in_name(column.notation.unit.empty() ? words : std::vector{column.notation.unit});
    if (column.kind != ColumnKind::kNumber)
      unit = column.kind == ColumnKind::kDate ? kSecondsInDay : 1;
    std::string guess;
    if (!unit) std::tie(unit, guess) = likely_unit(known.back(), find_pace(known).step);
    if (rises < most_rises || (rises == most_rises && !guess.empty())) continue;
    most_rises = rises;
    for (double& value : values) value = std::isfinite(value) ? (value - known[0]) * *unit : NAN;
    clock.seconds = std::move(values);
    clock.name = column.name;
    clock.guessed_unit = guess;
  }
  if (!clock.seconds.empty()) clock.runs_backwards = false;
  return clock;
}

Pace find_pace(std::span<const double> times) {
  constexpr double kJitter = 0.5, kMostSteps = 0.75;
  std::vector<double> steps;
  size_t ties = 0;
  for (size_t i = 1; i < times.size(); ++i) {
    if (times[i] > times[i - 1]) steps.push_back(times[i] - times[i - 1]);
    ties += times[i] == times[i - 1];
  }
  if (steps.empty()) return {};
  Pace pace;
  pace.is_coarse = static_cast<double>(ties) > kMostTies * static_cast<double>(times.size());
  pace.longest =
      (pace.is_coarse ? kGapInStamps : kGapInSteps) * quantile_of(steps, kLongStepQuantile);
  const double median = quantile_of(steps, 0.5);
  // Of the steps that are no gaps, and of those in which no sample is lost.
  double time = 0, rows = 0, near_time = 0, near_rows = 0;
  for (size_t i = 1, last = 0; i < times.size(); ++i) {
    if (times[i] == times[i - 1]) continue;
    const size_t from = std::exchange(last, i);
    // A recording starts part of the way through its first coarse stamp.
    if (pace.is_gap(times[from], times[i]) || (pace.is_coarse && from == 0 && steps.size() > 2))
      continue;
    const double step = times[i] - times[from];
    time += step;
    rows += pace.is_coarse ? static_cast<double>(i - from) : 1;
    // Short steps make up for late stamps, so they are left out with the long ones.
    if (std::abs(step - median) > kJitter * median) continue;
    near_time += step;
    ++near_rows;
  }
  const bool is_steady = !pace.is_coarse && near_rows > 0 && near_time >= kMostSteps * time;
  pace.step = rows > 0 ? time / rows : median;
  // Lost samples only lengthen the mean. Where the usual step is longer still, stamps are late.
  if (is_steady) pace.step = std::min(pace.step, near_time / near_rows);
  return pace;
}

}  // namespace ratoon
