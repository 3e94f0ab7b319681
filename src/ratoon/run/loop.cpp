#include "ratoon/run/loop.h"

#include <algorithm>
#include <cmath>

namespace ratoon {
namespace {

constexpr size_t kMaxCount = size_t{1} << 53;

// Validation comes after every generation at first, and then at gaps of this share of the run so
// far. Its cost then fades, and its times do not depend on the clock.
constexpr size_t kValidationGapDivisor = 16;

// A run without limits goes on only while the loss falls by both of these.
constexpr double kRelativeGain = 0.01;
constexpr double kAbsoluteGain = 1e-4;

class Loop {
 public:
  Loop(Learner& learner, const Limits& limits, Clock::time_point start, const Chooser& choose)
      : learner_(learner), limits_(limits), choose_(choose), start_(start) {}

  Outcome run(const Observer& observe) {
    for (Clock::time_point step_start = Clock::now();;) {
      progress_.evaluations = learner_.evaluations();
      progress_.invalid_losses = learner_.invalid_losses();
      progress_.latest.reset();
      if (progress_.generations >= next_validation_) validate();
      const Clock::time_point now = Clock::now();
      progress_.elapsed = now - start_;
      std::optional<Ending> ending = reason_to_end(now - step_start);
      if (ending) finish();
      estimate_remaining();
      if (!observe(progress_, learner_) && !ending) {
        ending = Ending::kInterrupted;
        finish();
      }
      if (ending) return {std::move(best_), progress_, *ending};
      step_start = Clock::now();
      learner_.step(spent());
      ++progress_.generations;
    }
  }

 private:
  void validate() {
    const size_t generation = progress_.generations;
    Score score = learner_.validate();
    std::optional<Evolved> chosen;
    if (choose_) score = choose_(chosen.emplace(learner_.candidate()));
    progress_.latest = score;
    next_validation_ = generation + 1 + generation / kValidationGapDivisor;
    if (generation == 0 || score.loss <= progress_.best.loss || std::isnan(progress_.best.loss)) {
      progress_.best = score;
      best_ = chosen ? std::move(*chosen) : learner_.candidate();
    }
    if (generation == 0 || score.loss < loss_to_beat_) {
      loss_to_beat_ = score.loss - std::max(kRelativeGain * std::abs(score.loss), kAbsoluteGain);
      // Gains come ever more slowly, so the wait grows with the run.
      give_up_at_ = generation + std::max(learner_.patience(), generation / 2);
    }
  }

  void finish() {
    if (!progress_.latest) validate();
    progress_.elapsed = Clock::now() - start_;
  }

  // The share that is used up of the limit that is nearest, if there is a limit.
  std::optional<double> spent() const {
    std::optional<double> most;
    const auto count = [&](double used, double limit) {
      most = std::max(most.value_or(0), used < limit ? used / limit : 1);
    };
    if (limits_.time) count(progress_.elapsed.count(), limits_.time->count());
    if (limits_.generations) count(progress_.generations, *limits_.generations);
    if (limits_.evaluations) count(progress_.evaluations, *limits_.evaluations);
    return most;
  }

  std::optional<Ending> reason_to_end(Seconds last_generation) const {
    if (learner_.is_solved()) return Ending::kSolved;
    if (const std::optional<double> share = spent()) {
      const bool next_would_overrun =
          limits_.time && progress_.elapsed + last_generation > *limits_.time;
      if (*share >= 1 || next_would_overrun) return Ending::kLimit;
    } else if (progress_.latest && progress_.generations >= give_up_at_) {
      return Ending::kNoImprovement;
    }
    return std::nullopt;
  }

  void estimate_remaining() {
    const double share = spent().value_or(static_cast<double>(progress_.generations) /
                                          static_cast<double>(give_up_at_));
    progress_.remaining = progress_.elapsed * (share > 0 ? std::max(0.0, 1 / share - 1) : 0);
  }

  Learner& learner_;
  const Limits& limits_;
  const Chooser& choose_;
  Clock::time_point start_;
  Progress progress_;
  Evolved best_;
  size_t next_validation_ = 0;
  size_t give_up_at_ = 0;
  double loss_to_beat_ = 0;
};

}  // namespace

void Limits::declare(OptionTable& table) {
  table.add("time", time, "End the search within this time. Loading and saving come on top.");
  table.add("generations", generations, {0, kMaxCount}, "Stop after this many generations.");
  table.add("evaluations", evaluations, {0, kMaxCount},
            "Stop after the generation in which this many candidates have been scored.");
}

void declare_seed(OptionTable& table, size_t& seed) {
  table.add("seed", seed, {0, SIZE_MAX},
            "Equal seeds give equal models, unless --time ends the run.");
}

Outcome run_generations(Learner& learner, const Limits& limits, Clock::time_point start,
                        const Observer& observe, const Chooser& choose) {
  return Loop(learner, limits, start, choose).run(observe);
}

}  // namespace ratoon
