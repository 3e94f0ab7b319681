#include "ratoon/data/recordings/recordings.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "ratoon/base/text.h"
#include "ratoon/data/read/input_file.h"
#include "ratoon/data/recordings/log_file.h"
#include "ratoon/data/recordings/log_mel.h"
#include "ratoon/data/recordings/recording_files.h"
#include "ratoon/data/recordings/sound_file.h"
#include "ratoon/data/recordings/windows.h"

namespace ratoon {
namespace {

// Speech and most other sounds have little above half of this.
constexpr double kUsualSoundRate = 16'000;
// In samples of a log, or frames of sound. Maps need room to sweep.
constexpr size_t kShortestWindow = 8;
// Longer recordings are not clips. For sound, that is 10 s.
constexpr size_t kLongestLogClip = 4096, kLongestSoundClip = 500;
// A few long clips must not make all the others mostly padding.
constexpr double kWholeClips = 0.98;

// 50 for 49.98, but 1024 for 1024.
double rounded_rate(double rate) {
  constexpr double kClockError = 0.002;
  for (int digits = 1; rate > 0 && std::isfinite(rate); ++digits) {
    double round = 0;
    parse_value(fmt::format("{:.{}g}", rate, digits), round);
    if (std::abs(round - rate) <= kClockError * rate) return round;
  }
  return 0;
}

double median_rate(std::vector<double> rates) {
  std::erase(rates, 0);
  std::ranges::sort(rates);
  return rates.empty() ? 0 : rates[(rates.size() - 1) / 2];
}

class RecordingsReader {
 public:
  RecordingsReader(const Path& path, const ReadOptions& reading, Workers& workers)
      : reading_(reading),
        options_(reading.recordings),
        workers_(workers),
        is_folder_(is_directory(path)),
        files_(is_folder_ ? list_recordings(path)
                          : RecordingFiles{path.parent_path(), {path.filename()}}),
        recordings_(files_.paths.size()),
        windowing_(options_.trained.value_or(Windowing())) {
    if (!is_folder_ && is_regular_file(path))
      files_.are_sounds = is_sound(InputFile(path).opening());
    if (options_.has_model && !options_.trained)
      throw InputError("it holds recordings, but the model was not trained on any");
    if (options_.trained && windowing_.is_sound != files_.are_sounds)
      throw InputError("it holds {}, but the model takes {}",
                       files_.are_sounds ? "sound" : "no sound", windowing_.describe());
  }

  Dataset read() {
    files_.are_sounds ? read_sounds() : read_logs();
    std::vector<std::string> classes;
    if (!options_.ignores_labels && !has_label_column())
      classes = files_.classes(options_.has_model ? options_.classes : std::vector<std::string>());
    options_.trained ? check_lengths() : choose_lengths(classes);
    Dataset data =
        cut_windows(recordings_, files_.paths, classes, windowing_, options_.regress, workers_);
    if (const auto count = std::ranges::count(recordings_, true, &Recording::is_resampled);
        count > 0)
      notes_.push_back(
          fmt::format("recordings resampled, as their rate is another or uneven: {}", count));
    if (files_.others > 0)
      notes_.push_back(
          fmt::format("files passed over, as they are not recordings: {}", files_.others));
    if (!options_.trained) {
      notes_.push_back(fmt::format("{} recording{} {} {}", recordings_.size(),
                                   recordings_.size() > 1 ? "s give" : " gives", data.size(),
                                   windowing_.describe()));
    }
    if (!options_.trained && !options_.one_class) {
      notes_.push_back(classes.empty()
                           ? "the target is the column " + shown(windowing_.target)
                           : fmt::format("the labels are the names of the {}: {}",
                                         files_.are_in_sub_folders() ? "sub-folders" : "files",
                                         list_text(data.target->texts)));
    }
    data.notes.insert(data.notes.begin(), notes_.begin(), notes_.end());
    return data;
  }

 private:
  // Of several faults, that of the first file is told.
  template <class Action>
  void for_each_file(size_t count, Action action) {
    std::vector<std::string> faults(count);
    workers_.for_each(count, [&](size_t i, size_t /*worker*/) {
      try {
        action(i, files_.folder / files_.paths[i]);
      } catch (const InputError& error) {
        faults[i] = (is_folder_ ? printable(files_.paths[i]) + ": " : "") + error.what();
      }
    });
    for (const std::string& fault : faults) {
      if (!fault.empty()) throw InputError("{}", fault);
    }
  }

  void read_sounds() {
    if (!options_.target.empty() || !options_.group_column.empty() || !options_.drop.empty() ||
        !options_.keep.empty())
      throw InputError(
          "sound has no columns to name; its labels are the names of its sub-folders or files");
    if (!options_.trained) {
      std::vector<double> rates(recordings_.size());
      for_each_file(rates.size(), [&](size_t i, const Path& path) { rates[i] = sound_rate(path); });
      windowing_.is_sound = true;
      // Bands that only some files have would tell those files, not their classes.
      windowing_.rate = options_.rate.value_or(std::min(std::ranges::min(rates), kUsualSoundRate));
      if (windowing_.rate < LogMel::kLowestRate || windowing_.rate > LogMel::kHighestRate)
        throw InputError("for sound, --rate must be from {} to {}", LogMel::kLowestRate,
                         LogMel::kHighestRate);
    }
    for_each_file(recordings_.size(), [&](size_t i, const Path& path) {
      recordings_[i] = read_sound(path, windowing_.rate);
    });
  }

  void read_logs() {
    std::vector<std::optional<LogFile>> logs(recordings_.size());
    std::vector<double> rates(logs.size());
    for_each_file(logs.size(), [&](size_t i, const Path& path) {
      rates[i] = logs[i].emplace(path, reading_).rate();
    });
    if (!options_.trained) {
      windowing_.rate = options_.rate.value_or(rounded_rate(median_rate(rates)));
      for_each_file(1, [&](size_t i, const Path& /*path*/) {
        logs[i]->choose_columns(
            windowing_, options_,
            logs.size() == 1 && (!options_.one_class || !options_.classes.empty()),
            files_.are_in_sub_folders());
      });
    }
    std::map<std::string, std::vector<std::string>> files_by_note;
    for (size_t i = 0; i < logs.size(); ++i) {
      for (const std::string& note : logs[i]->notes) files_by_note[note].push_back(files_.paths[i]);
      if (rates[i] == 0 && windowing_.rate > 0 && !options_.rate)
        files_by_note[fmt::format("it has no time column, and is taken to be at {} Hz",
                                  windowing_.rate)]
            .push_back(files_.paths[i]);
    }
    for (const auto& [note, paths] : files_by_note) {
      notes_.push_back(
          paths.size() == logs.size()
              ? note
              : fmt::format("{}{}: {}", printable(paths[0]),
                            paths.size() > 1 ? fmt::format(" and {} more", paths.size() - 1) : "",
                            note));
    }
    for_each_file(logs.size(), [&](size_t i, const Path& /*path*/) {
      recordings_[i] = logs[i]->recording(windowing_, options_);
      logs[i].reset();
    });
  }

  bool has_label_column() const {
    const auto has_labels = [](const Recording& recording) {
      return recording.takes.empty() || !recording.takes[0].labels.empty();
    };
    if (windowing_.target.empty() && options_.target.empty()) return false;
    const auto lacking = std::ranges::find_if_not(recordings_, has_labels);
    if (lacking == recordings_.end()) return true;
    if (files_.are_in_sub_folders() && std::ranges::none_of(recordings_, has_labels)) return false;
    throw InputError("{} lacks the target, {}; name another column with --target",
                     printable(files_.paths[lacking - recordings_.begin()]),
                     shown(windowing_.target));
  }

  // Sound is cut at whole frames.
  size_t unit() const { return windowing_.is_sound ? LogMel::step_at(windowing_.rate) : 1; }
  size_t length_of(const Duration& duration, std::string_view option) const {
    return std::max<size_t>(1,
                            (duration.samples_at(windowing_.rate, option) + unit() / 2) / unit());
  }

  // Without --window, recordings must be many and short, with one label each.
  size_t clip_length(const std::vector<std::string>& classes) const {
    const size_t width = windowing_.is_sound ? LogMel::kBands : windowing_.channels.size();
    std::vector<size_t> lengths;
    const size_t labels = options_.one_class ? 1 : std::set(classes.begin(), classes.end()).size();
    bool are_clips = recordings_.size() > std::max<size_t>(1, labels);
    for (const Recording& recording : recordings_) {
      for (const Take& take : recording.takes) {
        lengths.push_back(take.values.size() / width);
        are_clips = are_clips && std::ranges::adjacent_find(take.labels, std::not_equal_to()) ==
                                     take.labels.end();
      }
    }
    std::ranges::sort(lengths);
    const size_t length =
        lengths.empty() ? 0 : lengths[std::lround(kWholeClips * (lengths.size() - 1.0))];
    if (are_clips && length <= (windowing_.is_sound ? kLongestSoundClip : kLongestLogClip))
      return std::max(length, kShortestWindow);
    throw InputError(
        "these are not short clips with one label each; say how long an example is, as in --window "
        "2s or --window 128");
  }

  void choose_lengths(const std::vector<std::string>& classes) {
    if (options_.hop && !options_.window) throw InputError("--hop needs --window");
    windowing_.takes_clips = !options_.window;
    const size_t window =
        options_.window ? length_of(*options_.window, "--window") : clip_length(classes);
    if (window < kShortestWindow) {
      throw InputError("--window gives {} samples{}, and needs at least {}", window * unit(),
                       windowing_.rate > 0 ? fmt::format(" at {} Hz", windowing_.rate) : "",
                       kShortestWindow * unit());
    }
    windowing_.window = window * unit();
    windowing_.hop = (options_.hop ? length_of(*options_.hop, "--hop") : window / 2) * unit();
  }

  void check_lengths() const {
    if ((options_.window &&
         length_of(*options_.window, "--window") * unit() != windowing_.window) ||
        (options_.hop && length_of(*options_.hop, "--hop") * unit() != windowing_.hop) ||
        options_.rate.value_or(windowing_.rate) != windowing_.rate) {
      throw InputError("--window, --hop or --rate differs from the model's {}",
                       windowing_.describe());
    }
  }

  const ReadOptions& reading_;
  const RecordingOptions& options_;
  Workers& workers_;
  const bool is_folder_;
  RecordingFiles files_;
  std::vector<Recording> recordings_;
  Windowing windowing_;
  std::vector<std::string> notes_;
};

}  // namespace

Dataset read_recordings(const Path& path, const ReadOptions& options, Workers& workers) {
  return RecordingsReader(path, options, workers).read();
}

}  // namespace ratoon
