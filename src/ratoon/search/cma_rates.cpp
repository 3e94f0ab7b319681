#include "ratoon/search/cma_rates.h"

#include <algorithm>
#include <cmath>

namespace ratoon {

CmaRates::CmaRates(size_t dimensions, size_t population, bool is_separable, bool is_active)
    : mu(population / 2), weights(population) {
  const auto n = static_cast<double>(dimensions);
  double sums[2] = {}, squares[2] = {};  // Of the positive weights, and of the rest.
  for (size_t i = 0; i < population; ++i) {
    weights[i] = std::log((population + 1) / 2.0) - std::log(i + 1.0);  // (49)
    sums[i >= mu] += std::abs(weights[i]);
    squares[i >= mu] += weights[i] * weights[i];
  }
  mu_eff = sums[0] * sums[0] / squares[0];

  c_sigma = (mu_eff + 2) / (n + mu_eff + 5);  // (55)
  d_sigma = 1 + 2 * std::max(0.0, std::sqrt((mu_eff - 1) / (n + 1)) - 1) + c_sigma;
  c_c = (4 + mu_eff / n) / (n + 4 + 2 * mu_eff / n);                           // (56)
  c_1 = 2 / ((n + 1.3) * (n + 1.3) + mu_eff);                                  // (57)
  c_mu = 2 * (0.25 + mu_eff - 2 + 1 / mu_eff) / ((n + 2) * (n + 2) + mu_eff);  // (58)
  if (is_separable) {
    // A diagonal has fewer numbers to learn, so it can learn faster (Ros and Hansen, 2008).
    c_1 *= (n + 2) / 3;
    c_mu *= (n + 2) / 3;
  }
  c_mu = std::min(c_mu, 1 - c_1);

  // The negative weights are limited so that C stays positive definite: (50) to (53).
  const double negative_mu_eff = sums[1] * sums[1] / squares[1];
  const double negative_sum = std::min({1 + c_1 / c_mu, 1 + 2 * negative_mu_eff / (mu_eff + 2),
                                        std::max(0.0, 1 - c_1 - c_mu) / (n * c_mu)});
  for (size_t i = 0; i < population; ++i) {
    weights[i] *= i < mu ? 1 / sums[0] : (is_active ? negative_sum / sums[1] : 0);
  }
  chi = std::sqrt(n) * (1 - 1 / (4 * n) + 1 / (21 * n * n));
  refresh_every = is_separable ? 1 : std::max<size_t>(1, 0.5 / (n * (c_1 + c_mu)));
}

}  // namespace ratoon
