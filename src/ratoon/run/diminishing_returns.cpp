#include "ratoon/run/diminishing_returns.h"

#include <algorithm>
#include <cmath>

namespace ratoon {
namespace {

// The examples that a second of work must gain. On 60,000, that is about a point of accuracy a
// minute. A small set is thus given less time than a large one.
constexpr double kPriceOfWork = 8.5;
// Nobody minds waiting this many seconds.
constexpr double kFreeWork = 2;
// Validation can stall by luck for a whole doubling of the work, so that is taken to gain at least
// this share of the loss. A run that has truly stopped improving runs out of patience instead.
constexpr double kLeastGainShare = 0.04;
// The payoff falls with about this power of the work.
constexpr double kPayoffDecay = 1.5;
// A run that outlives its forecast is expected to go on for this share.
constexpr double kLeastShareLeft = 0.05;

}  // namespace

void DiminishingReturns::note(double work, double loss) {
  work_.push_back(work);
  best_losses_.push_back(best_losses_.empty() ? loss : std::min(best_losses_.back(), loss));
  if (work - work_.front() < kFreeWork) return;
  log_forecasts_ += std::log(work) + std::log(std::max(1.0, payoff())) / kPayoffDecay;
  ++forecasts_;
}

double DiminishingReturns::payoff() const {
  const auto later = std::ranges::upper_bound(work_, work_.back() / 2);
  const size_t half = std::max<ptrdiff_t>(later - work_.begin(), 1) - 1;
  const double loss = best_losses_.back();
  const double rate = (best_losses_[half] - loss) / (work_.back() - work_[half]);
  return std::max(rate, kLeastGainShare * loss / (work_.back() / 2)) / kPriceOfWork;
}

bool DiminishingReturns::have_set_in() const { return forecasts_ > 0 && payoff() < 1; }

std::optional<double> DiminishingReturns::expected_end() const {
  if (forecasts_ == 0) return std::nullopt;
  return std::max(std::exp(log_forecasts_ / forecasts_), (1 + kLeastShareLeft) * work_.back());
}

}  // namespace ratoon
