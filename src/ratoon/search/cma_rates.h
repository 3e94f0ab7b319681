#pragma once

#include <cstddef>
#include <vector>

namespace ratoon {

// The constants of CMA-ES, under the names and equation numbers of Hansen's "The CMA Evolution
// Strategy: A Tutorial" (2016).
struct CmaRates {
  CmaRates(size_t dimensions, size_t population, bool is_separable, bool is_active);

  size_t mu;                    // How many members move the mean.
  std::vector<double> weights;  // By rank. With the active update, those after mu are negative.
  double mu_eff, c_sigma, d_sigma, c_c, c_1, c_mu;
  double chi;            // The expected length of a standard normal vector.
  size_t refresh_every;  // Generations between decompositions.
};

}  // namespace ratoon
