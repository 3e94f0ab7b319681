#include "ratoon/network/pass.h"

#include <cmath>

namespace ratoon {

Pass::Pass(const Network& network)
    : layers_(network.layers()),
      is_regression_(network.classes() == 1),
      first_sums_(layers_.front().outputs * kBlockExamples, 0) {
  for (const Layer& layer : layers_) {
    outputs_.emplace_back((layer.outputs + 1) * kBlockExamples, 1);
    slopes_.emplace_back(layer.outputs * kBlockExamples);
  }
}

// This product is far the largest, and skips zeros best with the units in lanes. All that follows
// is simplest with the examples in lanes, hence the transposition.
void Pass::project(const LeftMatrix& examples, const float* matrix, size_t columns, float* rows) {
  by_example_.resize(kBlockExamples * columns);
  multiply(examples, matrix, columns, by_example_.data());
  std::fill(by_example_.begin() + examples.rows * columns, by_example_.end(), 0);
  transpose(by_example_.data(), columns, kBlockExamples, columns, rows, kBlockExamples);
}

void Pass::begin(const LeftMatrix& examples, const float* weights) {
  examples_ = examples.rows;
  project(examples, weights, layers_.front().outputs, first_sums_.data());
}

void Pass::finish(const float* weights, Nudge nudge) {
  for (size_t i = 0; i < layers_.size(); ++i) {
    const Layer& layer = layers_[i];
    float* outputs = outputs_[i].data();
    if (i > 0) {
      multiply({weights + layer.offset, layer.outputs, layer.rows(), 1, layer.outputs},
               outputs_[i - 1].data(), kBlockExamples, outputs);
    }
    activate(layer, i == 0 ? first_sums_.data() : outputs, nudge, outputs);
    if (nudge.signs != nullptr) nudge.signs += sign_words(layer);
  }
}

void Pass::pick(int32_t* picks) const {
  pick_classes(layers_.back(), outputs_.back().data(), picks);
}

void Pass::smooth_loss(const int32_t* labels, float* losses, float* slopes) const {
  const float* scores = outputs_.back().data();
  if (!is_regression_) return cross_entropy(layers_.back(), scores, labels, losses, slopes);
  for (size_t i = 0; i < kBlockExamples; ++i) {
    const float error = scores[i] - std::bit_cast<float>(labels[i]);
    losses[i] = error * error / 2;
    if (slopes != nullptr) slopes[i] = error;
  }
}

void Pass::judge(Fitness fitness, const int32_t* labels, float* losses, int32_t* picks) const {
  const float* scores = outputs_.back().data();
  if (fitness == Fitness::kCrossEntropy) return smooth_loss(labels, losses, nullptr);
  pick(picks);
  count_errors(layers_.back(), scores, labels, picks, losses);
}

void Pass::backpropagate(const float* weights, const int32_t* labels) {
  finish(weights);
  alignas(64) float losses[kBlockExamples];
  smooth_loss(labels, losses, slopes_.back().data());
  for (size_t i = layers_.size() - 1; i > 0; --i) {
    const Layer& layer = layers_[i];
    multiply({weights + layer.offset, layer.inputs, layer.outputs, layer.outputs, 1},
             slopes_[i].data(), kBlockExamples, slopes_[i - 1].data());
    apply_derivative(layers_[i - 1], outputs_[i - 1].data(), slopes_[i - 1].data());
  }
}

}  // namespace ratoon
