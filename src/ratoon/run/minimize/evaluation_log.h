#pragma once

// The folder of `ratoon minimize`. Its log is all the state that there is: a row is on the disk
// before the search learns from it, and a run resumes by replaying the rows.

#include <nlohmann/json.hpp>

#include "ratoon/run/minimize/space_file.h"

namespace ratoon {

inline constexpr const char* kTuningFile = "search.json";
inline constexpr const char* kEvaluationsFile = "evaluations.csv";
inline constexpr const char* kTuningResultFile = "result.json";
inline constexpr const char* kTuningReportFile = "report.html";
inline constexpr const char* kCommandOutputFolder = "output";
inline constexpr size_t kMostCommandScores = 1000;  // Of objectives, and of constraints.

// What a search is of. None of it may change when the search resumes.
struct Tuning {
  std::vector<CommandParameter> parameters;
  std::vector<std::string> command;
  size_t objectives = 1, constraints = 0;
  bool maximizes = false, is_noisy = false;
  size_t seed = 0;
  std::string method = "auto";

  nlohmann::ordered_json json() const;
  std::vector<std::string> score_names() const;
};

// What a folder says of its search.
struct StoredTuning {
  Tuning tuning;
  size_t planned_budget = 0, budget = 0;  // When it began, and when it last resumed.

  // Nothing if the folder has no search. Throws InputError if its file is something else.
  static std::optional<StoredTuning> read(const Path& folder);
  void write(const Path& folder) const;
};

struct LoggedEvaluation {
  size_t number = 0;                     // From 1, in the order in which they began.
  std::vector<double> values, scores{};  // The scores are as printed, or NaN.
  std::string failure{};
  double seconds = 0;
  size_t begun = 0;  // How many had begun when this one ended.
};

struct LogContents {
  std::vector<LoggedEvaluation> rows;
  size_t bytes = 0;  // Without a last row that was cut short.
};

// Throws InputError, with the line, if the log is not that of this search.
LogContents read_evaluations(const Path& folder, const Tuning& tuning);

// Only one at a time can have a folder.
class EvaluationLog {
 public:
  // Makes the folder. Throws InputError if it cannot be written or is in use.
  explicit EvaluationLog(Path folder);
  EvaluationLog(const EvaluationLog&) = delete;
  ~EvaluationLog();

  // Goes on after so many bytes.
  void open(const Tuning& tuning, size_t bytes);
  void append(const Tuning& tuning, const LoggedEvaluation& row);

 private:
  void write(std::string_view text);

  const Path folder_;
  int lock_ = -1, file_ = -1;
};

}  // namespace ratoon
