#pragma once

#include "ratoon/base/random.h"
#include "ratoon/network/pass.h"

namespace ratoon {

// Estimates the slope of each example's loss by each unit's sum, from forward passes alone. In each
// pair of passes every unit is nudged by `sigma` one way and then the other, differently on each
// example. Each thread needs its own.
class NodePerturbation {
 public:
  // The fitness is a sum over examples.
  NodePerturbation(const Network& network, Fitness fitness, size_t pairs, float sigma);

  // Takes the place of Pass::backpropagate. Returns how many of the passes had a loss that is not
  // finite. Those teach nothing.
  size_t estimate(Pass& pass, const float* weights, const int32_t* labels, Random& random);

 private:
  Fitness fitness_;
  size_t pairs_;
  float sigma_;
  Buffer<uint32_t> signs_;
};

}  // namespace ratoon
