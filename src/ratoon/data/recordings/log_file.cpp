#include "ratoon/data/recordings/log_file.h"

#include <algorithm>
#include <cmath>

#include "ratoon/base/memory.h"
#include "ratoon/base/text.h"
#include "ratoon/data/encode/encoding.h"
#include "ratoon/data/read/input_file.h"
#include "ratoon/data/recordings/monitor_text.h"
#include "ratoon/data/table/cell_text.h"
#include "ratoon/data/table/column_roles.h"
#include "ratoon/data/target.h"

namespace ratoon {
namespace {

// Rows are taken as they are if their rate is this near the model's, as sensors' clocks are, and no
// step is further than that from the mean.
constexpr double kRateTolerance = 0.02, kStepTolerance = 0.3;
// A slower log lacks what the model looks for, and a much faster one has its time in another unit.
constexpr double kSlowestRate = 0.4, kFastestRate = 100;

std::string read_whole_text(const Path& path) {
  InputFile file(path);
  std::string text;
  for (size_t wanted = size_t{1} << 18, size = 0; text.size() == size; wanted = size) {
    if (size > 0) require_memory(2.0 * static_cast<double>(size), "the log");
    text.resize(size + wanted);
    text.resize(size + file.read({reinterpret_cast<uint8_t*>(&text[size]), wanted}));
    size += wanted;
  }
  return text;
}

// The rows of a log that have a time and a value.
struct LogRows {
  size_t width;
  std::vector<double> times{};
  Take all{};

  void add_marks(Take& take, size_t row) const {
    if (!all.labels.empty()) take.labels.push_back(all.labels[row]);
    if (!all.groups.empty()) take.groups.push_back(all.groups[row]);
  }

  Take as_they_are(size_t first, size_t end, double step) const {
    Take take{
        times[first], step, {all.values.begin() + first * width, all.values.begin() + end * width}};
    for (size_t row = first; row < end; ++row) add_marks(take, row);
    return take;
  }

  // Interpolates, or where two rows or more fall to one sample, takes their mean against aliasing.
  Take resampled(size_t first, size_t end, double step) const {
    constexpr double kRounding = 1e-6;
    const double count = std::floor((times[end - 1] - times[first]) / step + kRounding) + 1;
    const bool averages = static_cast<double>(end - first) > 2 * (1 + kRateTolerance) * count;
    Take take{times[first], step};
    for (size_t i = 0, row = first, from = first, to = first; static_cast<double>(i) < count; ++i) {
      const double time = times[first] + static_cast<double>(i) * step;
      while (row + 1 < end && times[row + 1] <= time) ++row;
      while (from < row && times[from] < time - step / 2) ++from;
      while (to < end && times[to] < time + step / 2) ++to;
      const size_t next = std::min(row + 1, end - 1);
      const double share = next == row ? 0 : (time - times[row]) / (times[next] - times[row]);
      add_marks(take, share > 0.5 ? next : row);
      for (size_t channel = 0; channel < width; ++channel) {
        double sum = 0, weights = 0;
        const auto add = [&](size_t at, double weight) {
          const float value = all.values[at * width + channel];
          if (std::isnan(value) || weight == 0) return;
          sum += weight * value;
          weights += weight;
        };
        for (size_t at = from; averages && at < to; ++at) add(at, 1);
        if (weights == 0) {
          add(row, 1 - share);
          add(next, share);
        }
        take.values.push_back(weights > 0 ? static_cast<float>(sum / weights) : NAN);
      }
    }
    return take;
  }
};

// Each row's number, or its index into `texts`.
std::vector<double> label_codes(const Table& table, const Column& given,
                                const RecordingOptions& options,
                                const std::vector<std::string>& missing_words,
                                std::vector<std::string>& texts) {
  std::vector<double> labels(table.rows);
  if (options.regress) {
    require_kind(table, given, ColumnKind::kNumber);
    given.read(0, labels);
    return labels;
  }
  const Column column = given.as_text(table.rows);
  std::vector<double> code_of;
  for (size_t i = 0; std::string text : column.texts) {
    // A whole number is written as 1.0 once its column has had a missing value.
    const double number = column.kind == ColumnKind::kNumber ? column.meanings[i++] : NAN;
    if (std::fmod(number, 1) == 0 && text.find_first_of(".,") < text.size())
      text = fmt::to_string(number);
    const bool is_missing =
        means_missing(text, missing_words) && std::ranges::count(options.classes, text) == 0;
    const size_t code = std::ranges::find(texts, text) - texts.begin();
    if (code > 4 * kMaxClasses) {
      throw InputError(
          "the target, column {}, has over {} different labels; to predict a number, add --regress",
          shown(column.name), kMaxClasses);
    }
    code_of.push_back(is_missing ? NAN : static_cast<double>(code));
    if (code == texts.size()) texts.push_back(std::move(text));
  }
  for (size_t row = 0; row < table.rows; ++row) labels[row] = code_of[column.code(row)];
  return labels;
}

}  // namespace

LogFile::LogFile(const Path& path, const ReadOptions& options) : missing_words_(options.missing) {
  ReadOptions reading = options;
  reading.trained.reset();
  reading.keeps_empty_rows = false;
  if (const auto& trained = options.recordings.trained; trained && trained->has_names)
    reading.column_names = trained->channels;
  Dataset data = read_log_text(read_whole_text(path), std::move(reading));
  table_ = std::move(data.table);
  notes = std::move(data.notes);
  clock_ = find_clock(table_);
  if (clock_.runs_backwards)
    throw InputError("its times fall from row to row; put the earliest row first");
  for (const size_t i : clock_.columns) {
    // Dates are not checked, as rows of one day are as far apart in either order of day and month.
    const Column& column = table_.columns[i];
    if (column.name == clock_.name && column.kind == ColumnKind::kNumber)
      require_kind(table_, column, column.kind);
  }
  std::vector<double> known = clock_.seconds;
  std::erase_if(known, [](double time) { return std::isnan(time); });
  pace_ = find_pace(known);
  if (!clock_.guessed_unit.empty()) {
    notes.push_back(fmt::format(
        "took the column {} for a time in {}; a name such as 'time (s)' gives another unit",
        shown(clock_.name), clock_.guessed_unit));
  }
}

double LogFile::rate() const { return pace_.step > 0 ? 1 / pace_.step : 0; }

std::vector<size_t> LogFile::likely_channels(const std::string& target,
                                             const RecordingOptions& options) const {
  std::vector<bool> is_out(table_.columns.size());
  for (const std::vector<size_t>& columns : {clock_.columns, index_columns(table_)}) {
    for (const size_t i : columns) is_out[i] = true;
  }
  const auto mark = [&](const std::vector<std::string>& names, bool out) {
    for (const std::string& name : names) {
      if (const std::optional<size_t> i = name.empty() ? std::nullopt : table_.find(name))
        is_out[*i] = out;
    }
  };
  mark(options.keep, false);
  mark(options.drop, true);
  mark({target, options.group_column}, true);
  std::vector<size_t> channels;
  for (size_t i = 0; i < is_out.size(); ++i) {
    const Column& column = table_.columns[i];
    const bool is_empty =
        !column.texts.empty() &&
        std::ranges::all_of(column.meanings, [](double x) { return std::isnan(x); });
    if (!is_out[i] && !is_empty && column.kind == ColumnKind::kNumber) channels.push_back(i);
  }
  return channels;
}

void LogFile::choose_columns(Windowing& windowing, const RecordingOptions& options,
                             bool needs_target, bool has_class_folders) {
  for (const std::string& name : options.drop) table_.require(name, "--drop");
  for (const std::string& name : options.keep) table_.require(name, "--keep");
  const std::vector<Column>& columns = table_.columns;
  const std::optional<size_t> named = named_label_column(table_);
  const auto is_dropped = [&](const Column& column) {
    return std::ranges::any_of(options.drop, [&](const std::string& name) {
      return &columns[*table_.find(name)] == &column;
    });
  };
  if (!options.target.empty()) {
    windowing.target = columns[table_.require(options.target, "--target")].name;
  } else if (named && !is_dropped(columns[*named])) {
    windowing.target = columns[*named].name;
  } else if (needs_target || (columns.back().kind == ColumnKind::kText && !has_class_folders &&
                              !is_dropped(columns.back()))) {
    windowing.target = columns.back().name;
  }
  windowing.has_names = table_.has_names;
  std::vector<std::string> others;
  const std::vector<size_t> channels = likely_channels(windowing.target, options);
  for (size_t i = 0; i < columns.size(); ++i) {
    const std::string& name = columns[i].name;
    if (std::ranges::binary_search(channels, i)) {
      windowing.channels.push_back(name);
    } else if (name != windowing.target) {
      others.push_back(name);
    }
  }
  if (channels.empty()) {
    // Numbers in a form that is not read make text of their columns.
    for (const Column& column : columns) {
      if (column.kind == ColumnKind::kText && column.name != windowing.target &&
          column.name != clock_.name && !is_dropped(column) && columns.size() > 1)
        require_kind(table_, column, ColumnKind::kNumber);
    }
    throw InputError("no column of numbers is left to be a channel; is --separator right?");
  }
  if (!others.empty()) notes.push_back("columns that are no input: " + list_text(others));
}

std::vector<size_t> LogFile::find_channels(const Windowing& windowing, const std::string& target,
                                           const RecordingOptions& options) const {
  std::vector<size_t> channels = likely_channels(target, options);
  if (!windowing.has_names || !table_.has_names) {
    if (channels.size() == windowing.channels.size()) return channels;
    if (windowing.has_names || table_.has_names) {
      throw InputError(
          "it has {} channels, but without a header on both sides it needs just these {} in their "
          "order: {}",
          channels.size(), windowing.channels.size(), list_text(windowing.channels));
    }
  }
  channels.clear();
  std::vector<std::string> lacking;
  for (const std::string& name : windowing.channels) {
    const std::optional<size_t> i = table_.find(name);
    i ? channels.push_back(*i) : lacking.push_back(name);
  }
  if (!lacking.empty())
    throw InputError("it lacks the channel{} {}", lacking.size() > 1 ? "s" : "",
                     list_text(lacking));
  return channels;
}

Recording LogFile::recording(const Windowing& windowing, const RecordingOptions& options) const {
  Recording recording;
  const std::string& target = options.target.empty() ? windowing.target : options.target;
  const std::vector<size_t> channels = find_channels(windowing, target, options);
  std::vector<double> labels;
  if (!target.empty() && !options.ignores_labels &&
      (!options.has_model || !options.target.empty() || table_.find(target))) {
    labels = label_codes(table_, table_.columns[table_.require(target, "--target")], options,
                         missing_words_, recording.labels);
  }
  std::optional<Column> groups;
  if (!options.group_column.empty()) {
    groups =
        table_.columns[table_.require(options.group_column, "--split-by")].as_text(table_.rows);
    recording.groups = groups->texts;
  }

  // Without a clock or a rate, time is counted in rows.
  const bool is_timed = rate() > 0;
  const double step = windowing.rate > 0 ? 1 / windowing.rate : is_timed ? pace_.step : 1;
  Pace pace = pace_;
  if (!is_timed) pace = {step, find_pace(std::array{0.0, step}).longest};
  const double ratio = step / pace.step;
  if (!(ratio >= kSlowestRate && ratio <= kFastestRate)) {
    throw InputError(
        "by its column {} it has {:.4g} samples in a second, too far from {} to be resampled",
        shown(clock_.name), rate(), windowing.rate);
  }

  LogRows rows{channels.size()};
  std::vector<float>& values = rows.all.values;
  values.resize(table_.rows * rows.width);
  std::vector<double> numbers(table_.rows);
  for (size_t channel = 0; channel < rows.width; ++channel) {
    const Column& column = table_.columns[channels[channel]];
    require_kind(table_, column, ColumnKind::kNumber);
    column.read(0, numbers);
    for (size_t row = 0; row < table_.rows; ++row)
      values[row * rows.width + channel] = static_cast<float>(numbers[row]);
  }
  for (size_t row = 0; row < table_.rows; ++row) {
    const double time = is_timed ? clock_.seconds[row] : static_cast<double>(row) * step;
    const std::span own(&values[row * rows.width], rows.width);
    if (std::isnan(time) || std::ranges::all_of(own, [](float x) { return std::isnan(x); }))
      continue;
    if (rows.times.size() < row) std::ranges::copy(own, &values[rows.times.size() * rows.width]);
    rows.times.push_back(time);
    if (!labels.empty()) rows.all.labels.push_back(labels[row]);
    if (groups) rows.all.groups.push_back(groups->code(row));
  }

  std::vector<double>& times = rows.times;
  for (size_t first = 0, end = 1; first < times.size(); first = end++) {
    bool is_even = std::abs(ratio - 1) <= kRateTolerance;
    for (; end < times.size() && !pace.is_gap(times[end - 1], times[end]); ++end) {
      is_even = is_even && (pace.is_coarse || std::abs(times[end] - times[end - 1] - pace.step) <=
                                                  kStepTolerance * pace.step);
    }
    for (size_t row = first + 1; pace.is_coarse && row < end; ++row)
      times[row] = times[row - 1] + pace.step;
    const double mean_step =
        end > first + 1 ? (times[end - 1] - times[first]) / static_cast<double>(end - first - 1)
                        : step;
    recording.takes.push_back(is_even ? rows.as_they_are(first, end, mean_step)
                                      : rows.resampled(first, end, step));
    recording.is_resampled = recording.is_resampled || !is_even;
  }
  return recording;
}

}  // namespace ratoon
