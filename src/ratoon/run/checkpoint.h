#pragma once

#include <map>
#include <utility>

#include "ratoon/base/archive.h"
#include "ratoon/base/files.h"
#include "ratoon/base/options.h"
#include "ratoon/base/ranks.h"

namespace ratoon {

// What makes two runs the same run, by name: its settings, and a fingerprint of each set of data.
using RunIdentity = std::map<std::string, std::string>;

// Throws InputError, which names the differences. A larger budget is none.
void check_same_run(RunIdentity before, RunIdentity now);

struct CheckpointOptions {
  bool resume = false, restart = false;
  std::optional<Seconds> interval{};

  void declare(OptionTable& table);
};

struct SavedState {
  Bytes bytes;
  State::Versions versions = State::Versions::kStored;
};

// A checkpoint, as a run that resumes finds it.
struct EarlierRun {
  Path path;
  RunIdentity identity;
  // Format 1 has no context, and its fingerprints are of the encoded examples.
  bool is_released_format = false;
  Archive context;
  SavedState state;

  // Throws InputError, with the path, unless `now` is the same run.
  void check(const RunIdentity& now) const;
};

extern const OutputKind kCheckpointOutput;

// The file from which a run can go on.
class Checkpoint {
 public:
  using Transfer = std::function<void(State&)>;

  // Throws InputError if this run would replace an unfinished one. Each save adds the identity and
  // the state to `context`.
  Checkpoint(Path path, const RunIdentity& identity, Archive context,
             const CheckpointOptions& options);

  // Nothing unless the options resume and the file is there. Only the leader reads it, and gets
  // its state.
  static std::optional<EarlierRun> read(const Path& path, const CheckpointOptions& options,
                                        Ranks& ranks);

  const Path& path() const { return path_; }
  void resume_from(SavedState state) { resumed_ = std::move(state); }
  // Empty unless the run resumes.
  SavedState take_resumed_state() { return std::exchange(resumed_, {}); }
  // Once nothing can refuse the run. A fresh one drops any older checkpoint.
  void begin(bool is_resumed);

  // Saves if it is time to, or if `is_urgent` and it costs little. A failure ends no run, and
  // leaves the last good checkpoint.
  void offer(const Transfer& transfer, bool is_urgent);
  void save(const Transfer& transfer);
  // Once the model is safe. A new run may then replace the checkpoint.
  void mark_finished();

  // Why the last attempt to save failed, or nothing.
  const std::string& failure() const { return failure_; }
  std::function<void()> before_saving;

 private:
  Path path_;
  Archive context_;
  std::optional<Seconds> interval_;
  SavedState resumed_;
  std::chrono::steady_clock::time_point last_;
  Seconds cost_{};  // Of the last save.
  std::string failure_;
};

// Of any number of pieces of data.
class Fingerprint {
 public:
  void add(ByteView bytes);
  template <class T>
  void add_values(const std::vector<T>& values) {
    add({reinterpret_cast<const uint8_t*>(values.data()), values.size() * sizeof(T)});
  }
  std::string text() const { return fmt::format("{:08x}", crc_); }

 private:
  unsigned long crc_ = 0;
};

}  // namespace ratoon
