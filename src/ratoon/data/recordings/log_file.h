#pragma once

// A text log, with a row for each sample. Faults throw InputError without the file's name.

#include "ratoon/base/files.h"
#include "ratoon/data/dataset.h"
#include "ratoon/data/recordings/log_clock.h"
#include "ratoon/data/recordings/recording.h"

namespace ratoon {

class LogFile {
 public:
  LogFile(const Path& path, const ReadOptions& options);

  // By its time column, or 0.
  double rate() const;
  // Sets the channels and the target as this log suggests. Labels may come from the names of files
  // or folders, unless it `needs_target`.
  void choose_columns(Windowing& windowing, const RecordingOptions& options, bool needs_target,
                      bool has_class_folders);
  // At the windowing's rate, and with its channels.
  Recording recording(const Windowing& windowing, const RecordingOptions& options) const;

  std::vector<std::string> notes;  // On how it was read.

 private:
  // Those of numbers that are not the time, a label or dropped.
  std::vector<size_t> likely_channels(const std::string& target,
                                      const RecordingOptions& options) const;
  std::vector<size_t> find_channels(const Windowing& windowing, const std::string& target,
                                    const RecordingOptions& options) const;

  Table table_;
  LogClock clock_;
  Pace pace_;
  std::vector<std::string> missing_words_;
};

}  // namespace ratoon
