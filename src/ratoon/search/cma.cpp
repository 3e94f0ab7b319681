#include "ratoon/search/cma.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "ratoon/base/error.h"
#include "ratoon/base/memory.h"
#include "ratoon/base/noise.h"
#include "ratoon/search/selection.h"

namespace ratoon {
namespace {

constexpr size_t kMostWholeDimensions = 200;
constexpr double kMostCondition = 1e14;
constexpr double kMostGrowth = 1e20;
// Restarts stop doubling the population when a generation has this many numbers.
constexpr size_t kMostNumbers = size_t{1} << 23;

size_t usual_population(size_t dimensions) { return 4 + 3 * std::log(dimensions); }

double squared_length(std::span<const double> values) {
  return std::inner_product(values.begin(), values.end(), values.begin(), 0.0);
}

}  // namespace

void CmaOptions::declare(OptionTable& table) {
  table.add("population", population, {2, kMaxPopulation},
            "Members of the first descent. By default 4 + 3 ln(dimensions).");
  table.add("covariance", covariance, {"auto", "whole", "diagonal"},
            "Auto is whole up to 200 dimensions.");
  table.add("active", active,
            "Whether the worst members shrink the covariance along their directions.");
  table.add("restarts", restarts, {0, 1000}, "Further descents, each with twice the population.");
  table.add("loss-tolerance", loss_tolerance, {0.0, 1e300},
            "A descent ends when its recent losses are this close.");
  table.add("step-tolerance", step_tolerance, {0.0, 1.0},
            "Or when its steps are this share of the first.");
}

Cma::Cma(Space space, std::vector<double> start, const CmaOptions& options, uint64_t seed)
    : Optimizer(std::move(space)),
      options_(options),
      seed_(seed),
      size_(this->space().dimensions()),
      is_separable_(options.covariance == CovarianceForm::kAuto
                        ? size_ > kMostWholeDimensions
                        : options.covariance == CovarianceForm::kDiagonal),
      start_(std::move(start)),
      rates_(size_, 2, is_separable_, options.active) {
  this->space().check_start<double>(start_, options.sigma);
  const size_t members = checked_population(options.population.value_or(usual_population(size_)));
  require_memory(sizeof(double) * (4.0 * members + (is_separable_ ? 8 : 4.0 * size_)) * size_,
                 fmt::format("CMA-ES with a population of {} and a {} covariance in {} dimensions",
                             members, is_separable_ ? "diagonal" : "whole", size_));
  mean_ = start_;
  begin_descent(members);
  sample();
}

void Cma::begin_descent(size_t members) {
  for (size_t i = 0; i < size_; ++i) mean_[i] = space().unfold(i, mean_[i]);
  rates_ = CmaRates(size_, members, is_separable_, options_.active);
  covariance_ = Covariance::identity(size_, is_separable_);
  sigma_path_.assign(size_, 0);
  covariance_path_.assign(size_, 0);
  sigma_ = options_.sigma;
  condition_ = 1;
  age_ = age_at_record_ = 0;
  record_ = kInfinity;
  recent_losses_.clear();
}

// A variable with two bounds starts anywhere between them, and any other where it did at first.
void Cma::restart(std::string_view reason) {
  size_t members = population();
  if (restarts_ < options_.restarts) {
    ++restarts_;
    if (2 * members * size_ <= kMostNumbers) members *= 2;
  } else {
    ending_ = reason;
  }
  Random random(seed_, "restart", generation());
  for (size_t i = 0; i < size_; ++i) {
    const double low = space().lower(i), high = space().upper(i);
    mean_[i] = std::isfinite(high - low) ? std::lerp(low, high, random.uniform()) : start_[i];
  }
  begin_descent(members);
}

void Cma::sample() {
  Random random(seed_, "sample", generation());
  std::vector<float> draws(population() * size_);
  Noise(random).draw(Noise::Law::kGaussian, 0, draws);
  normals_.assign(draws.begin(), draws.end());
  steps_.resize(normals_.size());
  covariance_->shape(normals_, steps_);
  // An integer variable must keep trying its neighbours, however narrow the rest has become.
  const double least_spread = std::clamp(rates_.mu_eff / size_, 0.15, 0.2);
  scales_.assign(size_, sigma_);
  for (size_t i = 0; i < size_; ++i) {
    if (!space().is_integer(i)) continue;
    scales_[i] = std::max(sigma_, least_spread / std::sqrt(covariance_->variance(i)));
  }
}

void Cma::ask(size_t member, std::span<double> point) {
  for (size_t i = 0; i < size_; ++i) point[i] = mean_[i] + scales_[i] * steps_[member * size_ + i];
  if (space().is_free()) return;
  for (size_t i = 0; i < size_; ++i) point[i] = space().fold(i, point[i]);
  space().confine(point);
}

void Cma::advance(std::span<const double> losses, double /*spent*/) {
  const Indices order = ranking(losses);
  // A generation without any valid loss teaches nothing, and is drawn again.
  if (const size_t valid = losses.size() - count_invalid(losses); valid > 0) {
    ++age_;
    adapt_covariance(order, move(order));
    const double drift = std::sqrt(squared_length(sigma_path_)) / rates_.chi - 1;
    sigma_ *= std::exp(std::min(1.0, rates_.c_sigma / rates_.d_sigma * drift));  // (44)
    const std::string_view reason = reason_to_end(losses[order[0]], losses[order[valid - 1]]);
    if (!reason.empty()) restart(reason);
  }
  sample();
}

void Cma::transfer_search(State& state) {
  size_t members = population();
  state(members, restarts_, ending_);
  if (state.is_loading()) begin_descent(checked_population(members));
  for (std::vector<double>* values : {&mean_, &sigma_path_, &covariance_path_})
    state.same_size(*values);
  state(*covariance_, sigma_, condition_, age_, age_at_record_, record_, recent_losses_);
  sample();
}

bool Cma::move(std::span<const uint32_t> order) {
  const CmaRates& r = rates_;
  std::vector<double> normal(size_), step(size_);
  for (size_t rank = 0; rank < r.mu; ++rank) {
    for (size_t i = 0; i < size_; ++i) {
      normal[i] += r.weights[rank] * normals_[order[rank] * size_ + i];
      step[i] += r.weights[rank] * steps_[order[rank] * size_ + i];  // (41)
    }
  }
  const auto cumulate = [&](std::vector<double>& path, double rate, std::span<const double> latest,
                            double share) {
    const double gain = share * std::sqrt(rate * (2 - rate) * r.mu_eff);
    for (size_t i = 0; i < size_; ++i) path[i] = (1 - rate) * path[i] + gain * latest[i];
  };
  for (size_t i = 0; i < size_; ++i) mean_[i] += scales_[i] * step[i];  // (42)
  cumulate(sigma_path_, r.c_sigma, normal, 1);                          // (43)
  // While sigma is far too small, the path of C waits for it.
  const double length = squared_length(sigma_path_) / (1 - std::pow(1 - r.c_sigma, 2.0 * age_));
  const bool path_moves = std::sqrt(length) < (1.4 + 2.0 / (size_ + 1)) * r.chi;
  cumulate(covariance_path_, r.c_c, step, path_moves ? 1 : 0);  // (45)
  return path_moves;
}

void Cma::adapt_covariance(std::span<const uint32_t> order, bool path_moved) {
  const CmaRates& r = rates_;
  std::vector<double> weights(order.size());
  double retained = 1 - r.c_1 + (path_moved ? 0 : r.c_1 * r.c_c * (2 - r.c_c));
  for (size_t rank = 0; rank < order.size(); ++rank) {
    double& weight = weights[order[rank]] = r.c_mu * r.weights[rank];
    retained -= weight;
    if (weight >= 0) continue;
    const double length = squared_length(std::span(normals_).subspan(order[rank] * size_, size_));
    weight *= size_ / (length + 1e-9);  // (46)
  }
  // The path is one more vector in the sum of (47).
  steps_.insert(steps_.end(), covariance_path_.begin(), covariance_path_.end());
  weights.push_back(r.c_1);
  covariance_->update(retained, steps_, weights);
  if (age_ % r.refresh_every == 0) condition_ = covariance_->refresh();
}

std::string_view Cma::reason_to_end(double least_loss, double most_loss) {
  const size_t window = 10 + 30 * size_ / population();
  recent_losses_.push_back(least_loss);
  if (recent_losses_.size() > window) {
    recent_losses_.pop_front();
    const auto [least, most] = std::ranges::minmax(recent_losses_);
    // Integer variables keep the worse members apart for ever.
    const double top = space().integer_flags().empty() ? std::max(most, most_loss) : most;
    if (top - least <= options_.loss_tolerance) return "the loss has converged";
  }
  if (least_loss < record_) {
    record_ = least_loss;
    age_at_record_ = age_;
  }
  const double patience = 100 + 100 * std::pow(size_, 1.5) / population();
  if (age_ - age_at_record_ > std::max(patience, age_ / 2.0)) return "the loss has stagnated";

  double widest = 0;
  bool has_effect = false;
  for (size_t i = 0; i < size_; ++i) {
    if (!(covariance_->variance(i) > 0)) return "the covariance is degenerate";
    const double spread = sigma_ * std::sqrt(covariance_->variance(i));
    widest = std::max(widest, spread);
    has_effect |= mean_[i] + 0.2 * spread != mean_[i];
  }
  if (condition_ > kMostCondition && (!is_separable_ || std::isinf(condition_))) {
    return "the covariance is degenerate";
  }
  if (widest > kMostGrowth * options_.sigma) return "the steps grow without end";
  if (widest < options_.step_tolerance * options_.sigma || !has_effect) {
    return "the steps have converged";
  }
  return {};
}

}  // namespace ratoon
