#pragma once

#include <fstream>

#include "ratoon/learn/whole/exam.h"
#include "ratoon/run/loop.h"

namespace ratoon {

// The folder beside a model that holds what its run recorded.
Path run_folder(const Path& model);

inline constexpr const char* kCheckpointFile = "checkpoint";
inline constexpr const char* kHistoryFile = "history.csv";
inline constexpr const char* kMembersFile = "members.csv";
inline constexpr const char* kSketchesFile = "sketches.csv";
inline constexpr const char* kSummaryFile = "summary.json";

// The history as it is written to history.csv: a name and a value for each column. The scores of a
// generation that was not validated are NaN.
std::vector<Figure> history_row(const Progress& progress, const Learner& learner);

// Keeps a run's records and its checkpoint. Only one run at a time can have a folder.
class RunFolder {
 public:
  // Throws InputError if the folder cannot be written, is in use, or as Checkpoint does.
  RunFolder(const Path& model, const RunIdentity& identity, Archive context,
            const CheckpointOptions& options);
  RunFolder(const RunFolder&) = delete;

  // Members of a population of programs are scored on these. The learner never sees the scores.
  void score_members_on(const Examples& examples, size_t class_count);

  Checkpoint& checkpoint() { return checkpoint_; }
  // The first call drops what an earlier run recorded, or a resumed one after its checkpoint.
  void record(const Progress& progress, const Learner& learner, Workers& workers);
  // Once the model is saved. Throws if any record could not be written: until then, a full disk
  // does not end the search.
  void close(Ending ending, const std::string& summary);

 private:
  // Makes the folder, and holds it.
  struct Lock {
    explicit Lock(const Path& path);
    Lock(const Lock&) = delete;
    ~Lock();

    Path folder;
    int descriptor;
    bool is_new;
  };

  // A CSV file whose first column is the generation.
  struct Log {
    Path path;
    std::ofstream file{};

    void begin(std::optional<size_t> last_kept);
    void write(std::string_view header, std::string_view rows);
  };

  void begin(size_t generation);
  void record_members(size_t generation, const std::vector<Member>& members, Workers& workers);

  Path folder_;
  Lock lock_;
  Checkpoint checkpoint_;
  Log history_, members_, sketches_;
  std::optional<Exam> member_test_;
  bool has_begun_ = false;
};

}  // namespace ratoon
