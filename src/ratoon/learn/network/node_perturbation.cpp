#include "ratoon/learn/network/node_perturbation.h"

#include <cmath>

#include "ratoon/base/noise.h"

namespace ratoon {

NodePerturbation::NodePerturbation(const Network& network, Fitness fitness, size_t pairs,
                                   float sigma)
    : fitness_(fitness), pairs_(pairs), sigma_(sigma) {
  size_t words = 0;
  for (const Layer& layer : network.layers()) words += sign_words(layer);
  signs_.resize(words);
}

size_t NodePerturbation::estimate(Pass& pass, const float* weights, const int32_t* labels,
                                  Random& random) {
  const std::vector<Layer>& layers = pass.layers();
  for (size_t i = 0; i < layers.size(); ++i) std::ranges::fill(pass.writable_slopes(i), 0);
  alignas(64) float up[kBlockExamples], down[kBlockExamples];
  alignas(64) int32_t picks[kBlockExamples];
  size_t invalid = 0;
  for (size_t pair = 0; pair < pairs_; ++pair) {
    Noise(random).bits(0, signs_);
    pass.finish(weights, {signs_.data(), sigma_});
    pass.judge(fitness_, labels, up, picks);
    pass.finish(weights, {signs_.data(), -sigma_});
    pass.judge(fitness_, labels, down, picks);

    uint32_t faults = 0;
    for (size_t i = 0; i < kBlockExamples; ++i) {
      const bool is_fault = !std::isfinite(up[i] - down[i]);
      up[i] = is_fault ? 0 : up[i] - down[i];
      faults += is_fault && i < pass.examples();
    }
    invalid += faults > 0 ? 2 : 0;
    Nudge credit{signs_.data(), 1 / (2 * sigma_ * pairs_)};
    for (size_t i = 0; i < layers.size(); ++i) {
      credit_nudge(layers[i], up, credit, pass.writable_slopes(i).data());
      credit.signs += sign_words(layers[i]);
    }
  }
  pass.finish(weights);
  return invalid;
}

}  // namespace ratoon
