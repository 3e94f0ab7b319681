#include "ratoon/data/prepare/plain_log.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "ratoon/data/recordings/log_clock.h"

namespace ratoon {
namespace {

// Fewer rows show too little, and more columns are a signal in each row.
constexpr size_t kShortestLog = 200, kWidestLog = 64;
// Labels last at least this many rows on average.
constexpr size_t kShortestStretch = 10;
// A wandering value is nearer to the next row's than this share of its distance from later rows'.
constexpr double kNearShare = 0.6;
// A regression's target must be smoother still.
constexpr double kNearTargetShare = 0.25;
// In a table that is sorted by a column, hardly more than this share of its steps go against that.
constexpr double kUnsortedSteps = 0.1;
// Columns that change more rarely than this are categories or settings.
constexpr double kLeastChanges = 0.25;
// In seconds. Slower rows are records, whose date may well be an input.
constexpr double kSlowestLog = 600;
// Rows so near to a held-out one are not trained on.
constexpr size_t kNeighbours = 32;
// A short log spares only one for this many rows of a class, or it could hold out no block.
constexpr size_t kRowsPerNeighbour = 20;

double mean_distance(std::span<const double> values, size_t lag,
                     const std::function<bool(size_t, size_t)>& pairs) {
  constexpr size_t kMostPairs = 20'000;
  double sum = 0, count = 0;
  for (size_t i = lag; i < values.size(); i += values.size() / kMostPairs | 1) {
    const double distance = std::abs(values[i] - values[i - lag]);
    if (!std::isfinite(distance) || !pairs(i - lag, i)) continue;
    sum += distance;
    ++count;
  }
  return count > 0 ? sum / count : 0;
}

enum class Course { kSteady, kSorted, kWandering, kScattered };

// Of a column's values, class by class. `far` is a lag that reaches another stretch of the class,
// or 0.
Course course_of(std::span<const double> values, std::span<const uint8_t> labels, size_t far) {
  double rises = 0, falls = 0;
  for (size_t i = 1; i < values.size(); ++i) {
    rises += values[i] > values[i - 1];
    falls += values[i] < values[i - 1];
  }
  if (std::min(rises, falls) <= kUnsortedSteps * (rises + falls) + labels.back() &&
      rises + falls > 2.0 * (labels.back() + kShortestStretch))
    return Course::kSorted;
  if (rises + falls < kLeastChanges * static_cast<double>(values.size())) return Course::kSteady;
  const auto in_class = [&](size_t a, size_t b) { return labels[a] == labels[b]; };
  double later = 0;
  for (const size_t lag : {size_t{4}, size_t{11}, kNeighbours, far})
    later = std::max(later, mean_distance(values, lag, in_class));
  return mean_distance(values, 1, in_class) < kNearShare * later ? Course::kWandering
                                                                 : Course::kScattered;
}

bool ticks_evenly(std::span<const double> seconds, const Pace& pace) {
  constexpr double kMostSteps = 0.9;
  double even = 0;
  for (size_t i = 1; i < seconds.size(); ++i)
    even += std::abs(seconds[i] - seconds[i - 1] - pace.step) <= pace.step / 2;
  return even >= kMostSteps * static_cast<double>(seconds.size());
}

}  // namespace

std::optional<PlainLog> find_plain_log(const Dataset& data, const Examples& examples) {
  const Table& table = data.table;
  const size_t count = examples.size();
  if (count < kShortestLog || data.shape.size() > 1 || table.columns.size() > kWidestLog ||
      data.groups)
    return std::nullopt;
  // Unless neighbours share their answers, they give nothing away.
  PlainLog log{{std::vector<uint32_t>(data.size()), 0}, {}};
  uint32_t changes = 0;
  for (size_t i = 1; i < count; ++i)
    log.sequence.stretches[examples.rows[i]] = changes +=
        examples.labels[i] != examples.labels[i - 1];
  std::array<double, kMaxClasses> shares{};
  for (const uint8_t label : examples.labels) shares[label] += 1 / static_cast<double>(count);
  const double by_chance =
      static_cast<double>(count) *
      (1 - std::inner_product(shares.begin(), shares.end(), shares.begin(), 0.0));
  const bool regresses = !examples.targets.empty();
  if (!regresses && (changes * kShortestStretch > count || 4.0 * changes > by_chance))
    return std::nullopt;
  const auto any = [](size_t /*a*/, size_t /*b*/) { return true; };
  const std::vector<double>& targets = examples.targets;
  if (regresses &&
      (std::ranges::is_sorted(targets) || std::ranges::is_sorted(targets, std::greater()) ||
       mean_distance(targets, 1, any) >= kNearTargetShare * std::sqrt(variance_of(targets)))) {
    return std::nullopt;
  }

  LogClock clock = find_clock(table);
  std::erase_if(clock.seconds, [](double time) { return std::isnan(time); });
  const Pace pace = find_pace(clock.seconds);
  const bool is_even = pace.step > 0 && ticks_evenly(clock.seconds, pace);
  if (pace.step > kSlowestLog || (pace.step > 0 && !is_even && !table.has_names))
    return std::nullopt;

  std::vector<uint32_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](uint32_t i) { return examples.labels[i]; });
  const Examples by_class = examples.at(order);
  const size_t classes = by_class.labels.back() + 1;
  std::array<size_t, 4> courses{};
  std::vector<double> values(count);
  for (size_t i = 0; i < table.columns.size(); ++i) {
    const Column& column = table.columns[i];
    if (i == data.target_column || column.kind != ColumnKind::kNumber ||
        std::ranges::count(clock.columns, i) > 0)
      continue;
    std::ranges::transform(by_class.rows, values.begin(),
                           [&](uint32_t row) { return column.number(row); });
    ++courses[static_cast<size_t>(
        course_of(values, by_class.labels, changes >= 3 * classes ? count / classes / 2 : 0))];
  }
  const auto [steady, sorted, wandering, scattered] = courses;
  const bool is_timed = is_even && table.has_names;
  const bool wanders = wandering > 0 && wandering >= scattered && (sorted == 0 || is_timed);
  if (!wanders && !(is_timed && !regresses && wandering + scattered > 0)) return std::nullopt;
  log.sequence.overlap = std::min(kNeighbours, count / classes / kRowsPerNeighbour);
  log.time_columns = clock.columns;
  return log;
}

}  // namespace ratoon
