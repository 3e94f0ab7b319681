#pragma once

#include <memory>
#include <span>

#include "ratoon/base/state.h"

namespace ratoon {

// The shape of CMA-ES's search distribution: a covariance matrix C, whole or diagonal. Lists of
// vectors are stored one vector after another.
class Covariance {
 public:
  static std::unique_ptr<Covariance> identity(size_t dimensions, bool is_diagonal);
  virtual ~Covariance() = default;

  // Multiplies each vector by a square root of C, as it was at the last refresh().
  virtual void shape(std::span<const double> vectors, std::span<double> shaped) const = 0;
  // The inverse of that, for one vector in place.
  virtual void whiten(std::span<double> vector) const = 0;
  // C becomes `retained` C plus the sum of weight v v' over the vectors.
  virtual void update(double retained, std::span<const double> vectors,
                      std::span<const double> weights) = 0;
  // Takes the square root anew. Returns an estimate from below of the condition number of the
  // correlations, which the variables' scales do not affect. It is infinite if C is degenerate.
  virtual double refresh() = 0;
  virtual double variance(size_t variable) const = 0;
  virtual void transfer(State& state) = 0;
};

}  // namespace ratoon
