#pragma once

#include <list>

#include "ratoon/run/minimize/child_process.h"
#include "ratoon/run/minimize/evaluation_log.h"
#include "ratoon/search/study/study.h"

namespace ratoon {

// How a search of a command is run this time.
struct TuningOptions {
  Path folder;
  std::optional<size_t> budget;
  std::optional<double> target;
  size_t jobs = 1;
  std::optional<Seconds> time_limit;
  bool resumes = false;
};

struct TuningHooks {
  std::function<bool()> is_stopping;
  std::function<void()> show;  // Called several times a second.
  // For each that ends. If it has failed, `complaint` is the last line of its errors.
  std::function<void(const LoggedEvaluation&, const std::string& complaint)> note;
};

// Seeks the parameters with which a command prints the lowest value.
class CommandSearch {
 public:
  static constexpr size_t kUsualBudget = 100;

  // Takes the folder, and replays its log. Throws InputError if anything there would be lost.
  CommandSearch(Tuning tuning, TuningOptions options);

  // Returns the result, which it has also written to the folder.
  nlohmann::ordered_json run(const TuningHooks& hooks);

  Study& study() { return *study_; }
  size_t budget() const { return goal_.budget; }
  double sign() const { return tuning_.maximizes ? -1 : 1; }

 private:
  struct Trial {
    Ticket ticket;
    LoggedEvaluation row;
    std::optional<ChildProcess> process{};  // Until it is started.
  };

  LogContents take_folder(StoredTuning& stored) const;
  void replay(const std::vector<LoggedEvaluation>& rows);
  bool add_trial();
  // Returns how many are running.
  size_t start_trials();
  void collect_trials(const TuningHooks& hooks);
  void read_scores(LoggedEvaluation& row) const;
  std::vector<double> losses_of(const LoggedEvaluation& row) const;
  Path output_path(size_t number, const char* extension) const;
  nlohmann::ordered_json point_json(std::span<const double> values) const;
  nlohmann::ordered_json result(const Conclusion& conclusion);

  const Tuning tuning_;
  const TuningOptions options_;
  EvaluationLog log_;
  std::optional<Study> study_;
  Goal goal_;
  std::string method_;
  size_t begun_ = 0, timeouts_ = 0;
  std::list<Trial> trials_;  // Those that have begun and have no row yet.
};

}  // namespace ratoon
