#pragma once

// The evaluations that a search repeats because of noise. The best value of a noisy objective is
// its luckiest draw. So a check evaluates the best point again, and if the value differs, the end
// of the budget goes to a race between a few finalists and then to a fresh estimate of the winner.

#include <functional>
#include <optional>

#include "ratoon/base/state.h"
#include "ratoon/search/score_table.h"

namespace ratoon {

// A point and what is known of it.
struct Appraisal {
  std::vector<double> point, row;  // The row is a mean, if there were several.
  Grade grade;
  double error = 0;  // The standard error of the loss: NaN if it is unknown.

  void transfer(State& state) { state(point, row, grade.violation, grade.loss, error); }
};

class Repeats {
 public:
  struct Situation {
    size_t budget, evaluations, outstanding;
    double target;
    bool is_over;      // Whether the search itself has no reason to go on.
    bool is_at_pause;  // Whether it is between generations.
    const Appraisal& best;
    // The recommendation, and then any rivals that a race should try.
    std::function<std::vector<std::vector<double>>()> finalists;
  };

  struct Plan {
    size_t room = 0;                  // How many new points of the search may go out.
    std::vector<size_t> finalists{};  // An evaluation of each of these must.
  };

  // Without `is_noisy`, it finds out.
  explicit Repeats(std::optional<bool> is_noisy) : is_noisy_(is_noisy) {}

  bool is_noisy() const { return is_noisy_.value_or(false); }
  Plan plan(const Situation& now);
  std::span<const double> point(size_t finalist) const { return finalists_[finalist].point; }
  // `progress` is how far the loss has fallen in all, which tells noise from rounding.
  void take(size_t finalist, const ScoreTable& scores, double progress);
  // Any other result makes the estimate stale.
  void outdate();

  // The fresh one, once it is complete.
  std::optional<Appraisal> estimate() const;
  // How much lower than the truth the search's own opinion of its loss has proved to be.
  double optimism() const { return optimism_; }

  void transfer(State& state);

 private:
  enum class Stage : uint8_t { kSearch, kCheck, kRace, kEstimate };

  struct Finalist {
    std::vector<double> point, table{};  // The table has the valid rows.

    void transfer(State& state) { state(point, table); }
  };

  Plan plan_checks(const Situation& now, size_t left);
  Plan plan_ending(const Situation& now, size_t left);
  Plan begin(Stage stage, size_t rounds);
  Appraisal mean_of(const Finalist& finalist) const;
  size_t winner() const;

  std::optional<bool> is_noisy_;
  Stage stage_ = Stage::kSearch;
  std::vector<Finalist> finalists_;
  size_t due_ = 0;  // Results that the stage still waits for.
  size_t constraints_ = 0;
  size_t next_check_ = 0, checks_ = 0;
  size_t last_checked_budget_ = 0, ended_budget_ = 0;
  double checked_loss_ = 0, optimism_ = 0;
};

}  // namespace ratoon
