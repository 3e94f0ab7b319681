#include "ratoon/search/strategy.h"

#include <algorithm>

#include "ratoon/base/bytes.h"
#include "ratoon/base/error.h"
#include "ratoon/base/memory.h"
#include "ratoon/search/selection.h"

namespace ratoon {
namespace {

constexpr size_t kPart = 1024;  // Variables whose noise is made at once.
// An integer variable whose perturbations were narrower would always round to the same value.
constexpr double kLeastIntegerSigma = 0.3;
// A point from outside counts as no further from the centre than a member could be.
constexpr double kMostAdoptedNoise = 3;

}  // namespace

size_t mirrored_pairs(size_t population) {
  if (population % 2 != 0) {
    throw InputError("population is {} but must be even, as members come in mirrored pairs",
                     population);
  }
  return population / 2;
}

std::vector<double> pair_weights(std::span<const double> losses) {
  const std::vector<double> ranks = centred_ranks(losses);
  std::vector<double> weights(losses.size() / 2);
  for (size_t pair = 0; pair < weights.size(); ++pair) {
    weights[pair] = (ranks[2 * pair] - ranks[2 * pair + 1]) / weights.size();
  }
  return weights;
}

std::vector<Noise> pair_noise(uint64_t seed, size_t generation, size_t pairs) {
  Random random(seed, "perturbation", generation);
  std::vector<Noise> noise;
  while (noise.size() < pairs) noise.emplace_back(random);
  return noise;
}

template <class Real>
Strategy<Real>::Strategy(Space space, std::vector<Real> start, const StrategyOptions& options,
                         uint64_t seed, Workers& workers)
    : Optimizer<Real>(std::move(space)),
      options_(options),
      seed_(seed),
      workers_(workers),
      centre_(std::move(start)),
      gradient_(centre_.size()),
      sigma_(options.sigma),
      tries_start_(options.tries_start),
      adam_(centre_.size()) {
  this->space().template check_start<Real>(centre_, sigma_);
  mirrored_pairs(this->checked_population(options.population));
  require_memory(64.0 * options.population, fmt::format("a population of {}", options.population));
  draw_noise();
}

template <class Real>
void Strategy<Real>::draw_noise() {
  noise_ = pair_noise(seed_, this->generation(), population() / 2);
}

template <class Real>
double Strategy<Real>::stretch(size_t variable) const {
  const double share = this->space().step_share(variable);
  if (!this->space().is_discrete(variable)) return share;
  const double least = kLeastIntegerSigma * this->space().grain(variable, centre_[variable]);
  return std::max(share, least / sigma_);
}

template <class Real>
bool Strategy<Real>::is_plain() const {
  return this->space().is_free() && this->space().step_shares().empty();
}

template <class Real>
void Strategy<Real>::ask(size_t member, std::span<Real> point) {
  if (const auto own = adopted_.find(member); own != adopted_.end()) {
    return void(std::ranges::copy(own->second, point.begin()));
  }
  // The start and its perturbed partner still show a slope, though from one side only.
  perturb(noise_[member / 2], member == 0 && tries_start_ ? 0 : member % 2 == 0 ? 1 : -1, point);
}

template <class Real>
void Strategy<Real>::draw_spare(Random& random, std::span<Real> point) {
  perturb(Noise(random), 1, point);
}

template <class Real>
void Strategy<Real>::adopt(size_t member, std::span<const Real> point) {
  adopted_[member].assign(point.begin(), point.end());
}

template <class Real>
double Strategy<Real>::recommend(std::span<Real> point) {
  std::ranges::copy(centre_, point.begin());
  this->space().confine(point);
  return NAN;
}

template <class Real>
std::vector<double> Strategy<Real>::adopted_gradient(std::span<const double> losses,
                                                     std::span<double> weights) {
  if (adopted_.empty()) return {};
  const std::vector<double> ranks = centred_ranks(losses);
  std::vector<double> gradient(centre_.size());
  for (const auto& [member, point] : std::exchange(adopted_, {})) {
    const double weight = ranks[member] / weights.size();
    weights[member / 2] -= member % 2 == 0 ? weight : -weight;
    for (size_t i = 0; i < gradient.size(); ++i) {
      const double noise = (point[i] - centre_[i]) / (sigma_ * stretch(i));
      gradient[i] += weight * std::clamp(noise, -kMostAdoptedNoise, kMostAdoptedNoise);
    }
  }
  return gradient;
}

template <class Real>
void Strategy<Real>::perturb(const Noise& key, double side, std::span<Real> point) const {
  const auto sigma = static_cast<Real>(side * sigma_);
  float noise[kPart];
  for (size_t first = 0; first < centre_.size(); first += kPart) {
    const size_t count = std::min(kPart, centre_.size() - first);
    key.draw(Noise::Law::kGaussian, first, std::span(noise, count));
    if (is_plain()) {
      for (size_t i = 0; i < count; ++i) point[first + i] = centre_[first + i] + sigma * noise[i];
      continue;
    }
    for (size_t i = 0, at = first; i < count; ++i, ++at) {
      point[at] = centre_[at] + sigma * stretch(at) * noise[i];
    }
  }
  this->space().confine(point);
}

template <class Real>
void Strategy<Real>::advance(const ScoreTable& scores, double spent) {
  const std::span<const double> losses = this->losses_of(scores);
  std::vector<double> weights = pair_weights(losses);
  const std::vector<double> adopted = adopted_gradient(losses, weights);
  const double rate = options_.learning_rate.value_or(options_.sigma / 2);
  adam_.begin_step(rate * annealing(spent, options_.rate_floor), options_.weight_decay);
  const Space& space = this->space();
  const auto slopes_in = [&](size_t part) {
    return std::span(gradient_).subspan(part * kPart,
                                        std::min(kPart, centre_.size() - part * kPart));
  };
  const auto estimate = [&](size_t part, size_t /*worker*/) {
    const size_t count = slopes_in(part).size();
    Real sums[kPart] = {};
    if (!adopted.empty()) std::copy_n(&adopted[part * kPart], count, sums);
    float noise[kPart];
    for (size_t pair = 0; pair < weights.size(); ++pair) {
      const auto weight = static_cast<Real>(weights[pair]);
      if (weight == 0) continue;
      noise_[pair].draw(Noise::Law::kGaussian, part * kPart, std::span(noise, count));
      for (size_t i = 0; i < count; ++i) sums[i] += weight * noise[i];
    }
    std::copy_n(sums, count, slopes_in(part).begin());
  };
  const size_t parts = divide_rounding_up(centre_.size(), kPart);
  workers_.share_out(parts, estimate,
                     [&](size_t part, State& state) { state.same_size(slopes_in(part)); });
  workers_.for_each(parts, [&](size_t part, size_t /*worker*/) {
    const size_t first = part * kPart, count = slopes_in(part).size();
    Real before[kPart];
    std::copy_n(&centre_[first], count, before);
    adam_.descend(first, slopes_in(part), centre_);
    if (is_plain()) return;
    for (size_t i = 0, at = first; i < count; ++i, ++at) {
      const double moved = before[i] + (centre_[at] - before[i]) * stretch(at);
      centre_[at] = std::clamp(moved, space.lower(at), space.upper(at));
    }
  });
  tries_start_ = false;
  sigma_ = options_.sigma * annealing(spent, options_.sigma_floor);
  draw_noise();
}

template <class Real>
void Strategy<Real>::transfer_search(State& state) {
  state.same_size(centre_);
  state(sigma_, adam_);
  if (state.version(this->kSavedVersion) >= 2) {
    state(tries_start_);
  } else {
    tries_start_ = false;
  }
  draw_noise();
}

void StrategyOptions::declare(OptionTable& table) {
  table.add("population", population, {2, kMaxPopulation},
            "Members of a generation, in mirrored pairs.");
  table.add("learning-rate", learning_rate, {0.0, 1e30},
            "Adam's first step. By default, half of sigma.");
  table.add("weight-decay", weight_decay, {0.0, 1e30},
            "Each step shrinks the centre by this times the rate.");
  table.add("rate-floor", rate_floor, {0.0, 1.0},
            "The share of the rate that is left when the budget is spent.");
  table.add("sigma-floor", sigma_floor, {1e-30, 1.0}, "The same for sigma.");
}

template class Strategy<float>;
template class Strategy<double>;

}  // namespace ratoon
