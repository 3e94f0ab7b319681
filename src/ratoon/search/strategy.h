#pragma once

// An evolution strategy with mirrored sampling and Adam (Salimans and others, 2017). It estimates a
// gradient from losses alone. Its noise is made again from seeds wherever it is needed, so its
// memory does not grow with the population.

#include <optional>

#include "ratoon/base/noise.h"
#include "ratoon/base/options.h"
#include "ratoon/base/parallel.h"
#include "ratoon/search/adam.h"
#include "ratoon/search/optimizer.h"

namespace ratoon {

struct StrategyOptions {
  size_t population = 64;               // Even: members 2k and 2k + 1 mirror each other.
  double sigma = 0.1;                   // The standard deviation of a perturbation.
  std::optional<double> learning_rate;  // By default, half of sigma.
  double weight_decay = 0;
  bool tries_start = false;  // Whether the very first member is the start, unperturbed.
  // The shares of the learning rate and of sigma that are left when the budget is spent.
  double rate_floor = 0.001, sigma_floor = 0.001;

  // Those that only this optimizer has.
  void declare(OptionTable& table);
};

// Throws InputError unless the population is made of mirrored pairs.
size_t mirrored_pairs(size_t population);
// For each mirrored pair, how much worse its first member ranks than its second, over the pairs'
// number. The sum of each pair's noise times this is the estimate of the gradient.
std::vector<double> pair_weights(std::span<const double> losses);

// The noise of each of a generation's pairs.
std::vector<Noise> pair_noise(uint64_t seed, size_t generation, size_t pairs);

template <class Real>
class Strategy final : public Optimizer<Real> {
 public:
  // The workers must outlive it.
  Strategy(Space space, std::vector<Real> start, const StrategyOptions& options, uint64_t seed,
           Workers& workers);

  size_t population() const override { return options_.population; }
  void ask(size_t member, std::span<Real> point) override;
  void draw_spare(Random& random, std::span<Real> point) override;
  void adopt(size_t member, std::span<const Real> point) override;
  double recommend(std::span<Real> point) override;

  // The centre of the population. It is within the bounds, but its integers are not rounded.
  std::span<const Real> centre() const { return centre_; }

 private:
  void advance(const ScoreTable& scores, double spent) override;
  void perturb(const Noise& key, double side, std::span<Real> point) const;
  // Takes the adopted members' part out of the pairs' weights, and returns it as a gradient.
  std::vector<double> adopted_gradient(std::span<const double> losses, std::span<double> weights);
  void transfer_search(State& state) override;
  void draw_noise();
  // A variable's steps over sigma, and whether that is 1 for all and none has bounds.
  double stretch(size_t variable) const;
  bool is_plain() const;

  const StrategyOptions options_;
  const uint64_t seed_;
  Workers& workers_;
  std::vector<Real> centre_, gradient_;
  double sigma_;
  bool tries_start_;
  Adam<Real> adam_;
  std::vector<Noise> noise_;                     // One key for each pair.
  std::map<size_t, std::vector<Real>> adopted_;  // By member.
};

}  // namespace ratoon
