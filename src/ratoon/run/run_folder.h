#pragma once

#include <fstream>

#include "ratoon/learn/whole/program_evaluator.h"
#include "ratoon/run/loop.h"

namespace ratoon {

// The folder beside a model that holds what its run recorded.
Path run_folder(const Path& model);

inline constexpr const char* kCheckpointFile = "checkpoint";
inline constexpr const char* kHistoryFile = "history.csv";
inline constexpr const char* kMembersFile = "members.csv";
inline constexpr const char* kSketchesFile = "sketches.csv";
inline constexpr const char* kSummaryFile = "summary.json";

// Throws InputError as check_output does, for a model and the files of its run folder.
void check_run_outputs(const Path& model, std::span<const Path> inputs);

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
  // The first call drops what a resumed run recorded after its checkpoint. While an earlier run's
  // model is still there, so are its records, and the new ones wait in a sub-folder.
  void record(const Progress& progress, const Learner& learner, Workers& workers);
  // As soon as the model is saved: any records that wait take the place of the earlier run's.
  void adopt_records();
  // After that. Throws if any record could not be written: until then, a full disk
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
    const char* name;
    Path path{};
    std::ofstream file{};

    void begin(std::optional<size_t> last_kept);
    void write(std::string_view header, std::string_view rows);
  };

  void begin(size_t generation);
  void record_members(size_t generation, const std::vector<Member>& members, Workers& workers);

  Path model_, folder_;
  Lock lock_;
  Checkpoint checkpoint_;
  Log history_{kHistoryFile}, members_{kMembersFile}, sketches_{kSketchesFile};
  std::optional<ProgramEvaluator> member_test_;
  bool has_begun_ = false;
};

}  // namespace ratoon
