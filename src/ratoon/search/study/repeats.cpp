#include "ratoon/search/study/repeats.h"

#include <algorithm>

namespace ratoon {
namespace {

// A smaller budget has one check, just before its reserve. A larger one also has early checks, ever
// more rarely, so that the search can allow for noise.
constexpr size_t kLeastBudgetForEarlyChecks = 1001, kGrowthBetweenChecks = 4;
// Two values differ by more than rounding if they do by both of these shares: of the value, and of
// how far the search has brought it down.
constexpr double kShareOfValue = 1e-9, kShareOfProgress = 1e-12;
// With fewer draws each, a race would be decided by luck.
constexpr size_t kLeastRaceRounds = 4;
// A rival must beat the recommendation by this many standard errors.
constexpr double kErrorsToWin = 2;

// For the race and the estimate. Past 200 evaluations, the error falls too slowly to pay.
size_t reserve_of(size_t budget) { return std::min<size_t>(budget / 10, 200); }

}  // namespace

Repeats::Plan Repeats::plan(const Situation& now) {
  const size_t left = now.budget - std::min(now.budget, now.evaluations + now.outstanding);
  if (is_noisy_ == false || now.best.grade.loss == kInfinity) return {now.is_over ? 0 : left};
  return is_noisy() ? plan_ending(now, left) : plan_checks(now, left);
}

Repeats::Plan Repeats::begin(Stage stage, size_t rounds) {
  stage_ = stage;
  due_ = rounds * finalists_.size();
  Plan plan;
  for (size_t i = 0; i < due_; ++i) plan.finalists.push_back(i % finalists_.size());
  return plan;
}

Repeats::Plan Repeats::plan_checks(const Situation& now, size_t left) {
  const size_t reserve = reserve_of(now.budget);
  if (reserve < 2) return {now.is_over ? 0 : left};
  if (stage_ == Stage::kCheck) return {now.is_over ? 0 : left - std::min(left, reserve)};
  const bool has_made_last = last_checked_budget_ == now.budget;
  // With others under way it goes out sooner, so that no worker need wait for it.
  const bool is_last = now.is_over ? checks_ == 0 : left <= reserve + 1 + 2 * now.outstanding;
  const bool is_early = now.budget >= kLeastBudgetForEarlyChecks && now.is_at_pause &&
                        now.evaluations >= next_check_ && !now.is_over;
  if (left > 0 && !has_made_last && (is_last || is_early)) {
    if (is_last) last_checked_budget_ = now.budget;
    next_check_ = kGrowthBetweenChecks * now.evaluations;
    finalists_ = {{now.best.point}};
    checked_loss_ = now.best.grade.loss;
    return begin(Stage::kCheck, 1);
  }
  return {now.is_over ? 0 : has_made_last || left == 0 ? left : left - reserve - 1};
}

Repeats::Plan Repeats::plan_ending(const Situation& now, size_t left) {
  if (due_ > 0) return {};
  // A search that ends early has earned a reserve in proportion.
  constexpr size_t kLeastEarlyReserve = 10;
  const size_t reserve = reserve_of(now.budget);
  const size_t count =
      std::min({left, reserve, std::max(kLeastEarlyReserve, reserve_of(2 * now.evaluations))});
  if (stage_ == Stage::kEstimate) {
    const std::optional<Appraisal> last = estimate();
    const bool is_short = last && now.target > -kInfinity && last->grade.loss > now.target;
    if (ended_budget_ == now.budget && (!is_short || left <= reserve)) return {};
    if (ended_budget_ == now.budget) optimism_ += last->grade.loss - now.target;
    stage_ = Stage::kSearch;
    if (left > reserve) return {left - reserve};
  }
  if (stage_ == Stage::kRace) {
    finalists_ = {{finalists_[winner()].point}};
    return begin(Stage::kEstimate, count);
  }
  if (!now.is_over && left > reserve) return {left - reserve};
  if (now.outstanding > 0) return {};
  ended_budget_ = now.budget;
  finalists_.clear();
  for (std::vector<double>& point : now.finalists()) {
    if (std::ranges::find(finalists_, point, &Finalist::point) != finalists_.end()) continue;
    finalists_.push_back({std::move(point)});
  }
  // Under constraints even one round tells which finalists are feasible.
  const size_t rounds = count / 2 / finalists_.size();
  const bool has_constraints = now.best.row.size() > 1;
  if (finalists_.size() > 1 && rounds >= (has_constraints ? 1 : kLeastRaceRounds)) {
    return begin(Stage::kRace, rounds);
  }
  finalists_ = {{has_constraints ? finalists_.back().point : finalists_.front().point}};
  return begin(Stage::kEstimate, count);
}

void Repeats::take(size_t finalist, const ScoreTable& scores, double progress) {
  --due_;
  if (stage_ == Stage::kCheck) {
    stage_ = Stage::kSearch;
    ++checks_;
    const double rounding =
        std::max(kShareOfValue * std::abs(checked_loss_), kShareOfProgress * progress);
    if (scores.is_valid(0) && std::abs(scores.table[0] - checked_loss_) > rounding)
      is_noisy_ = true;
  } else if (scores.is_valid(0)) {
    constraints_ = scores.constraints;
    std::vector<double>& table = finalists_[finalist].table;
    table.insert(table.end(), scores.table.begin(), scores.table.end());
  }
}

void Repeats::outdate() {
  if (stage_ == Stage::kEstimate && due_ == 0) stage_ = Stage::kSearch;
}

Appraisal Repeats::mean_of(const Finalist& finalist) const {
  const ScoreTable scores{finalist.table, 1, constraints_};
  const size_t count = scores.count();
  if (count == 0) return {};
  // Sums of differences, so that equal values have exactly that mean.
  std::vector<double> mean(scores.row(0).begin(), scores.row(0).end());
  for (size_t i = 0; i < count; ++i) {
    for (size_t k = 0; k < mean.size(); ++k)
      mean[k] += (scores.row(i)[k] - scores.row(0)[k]) / count;
  }
  double squares = 0;
  for (size_t i = 0; i < count; ++i) squares += std::pow(scores.row(i)[0] - mean[0], 2);
  return {finalist.point, mean, ScoreTable{mean, 1, constraints_}.grade(0),
          count > 1 ? std::sqrt(squares / (count - 1) / count) : NAN};
}

size_t Repeats::winner() const {
  size_t winner = 0;
  for (size_t rival = 1; rival < finalists_.size(); ++rival) {
    const Appraisal own = mean_of(finalists_[rival]), holder = mean_of(finalists_[winner]);
    const double handicap = kErrorsToWin * std::hypot(own.error, holder.error);
    const double loss = std::isnan(handicap) ? kInfinity : own.grade.loss + handicap;
    if (Grade{own.grade.violation, loss} < holder.grade) winner = rival;
  }
  return winner;
}

std::optional<Appraisal> Repeats::estimate() const {
  if (stage_ != Stage::kEstimate || due_ > 0 || finalists_.front().table.empty()) return {};
  return mean_of(finalists_.front());
}

void Repeats::transfer(State& state) {
  state(is_noisy_, stage_, finalists_, due_, constraints_, next_check_, checks_,
        last_checked_budget_, ended_budget_, checked_loss_, optimism_);
}

}  // namespace ratoon
