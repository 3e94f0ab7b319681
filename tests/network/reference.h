#pragma once

// The slow double-precision definition of a network, against which the kernels are tested.

#include <algorithm>
#include <cmath>
#include <vector>

#include "ratoon/network/input_coding.h"
#include "ratoon/network/network.h"

namespace ratoon {

inline double reference_activation(Activation activation, double sum) {
  switch (activation) {
    case Activation::kRelu: return std::max(sum, 0.0);
    case Activation::kTanh: return std::tanh(sum);
    case Activation::kSigmoid: return 1 / (1 + std::exp(-sum));
    case Activation::kStep: return sum > 0 ? 1 : 0;
    case Activation::kSign: return sum > 0 ? 1 : -1;
    case Activation::kNone: break;
  }
  return sum;
}

// A score for each class.
template <class Real>
std::vector<double> reference_scores(const Network& network, const InputCoding& coding,
                                     const Real* weights, const uint8_t* input) {
  std::vector<double> values;
  for (const uint8_t zero : coding.zeros)
    values.push_back((*input++ - zero) * double{coding.scale});
  for (const Layer& layer : network.layers()) {
    values.push_back(1);
    std::vector<double> sums(layer.outputs);
    for (const double value : values) {
      for (double& sum : sums) sum += value * *weights++;
    }
    for (double& sum : sums) sum = reference_activation(layer.activation, sum);
    values = sums;
  }
  if (values.size() == 1) values.insert(values.begin(), 0);
  return values;
}

inline int reference_class(const std::vector<double>& scores) {
  return std::ranges::max_element(scores) - scores.begin();
}

inline double reference_loss(const std::vector<double>& scores, size_t label) {
  double total = 0;
  for (const double score : scores) total += std::exp(score);
  return std::log(total) - scores[label];
}

}  // namespace ratoon
