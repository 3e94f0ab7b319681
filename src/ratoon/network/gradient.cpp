#include "ratoon/network/gradient.h"

namespace ratoon {

std::vector<WeightRows> split_weights(const Network& network) {
  constexpr size_t kUsualSize = 2048, kLeastRows = 16, kMostRows = 256;
  std::vector<WeightRows> parts;
  for (size_t index = 0; const Layer& layer : network.layers()) {
    const size_t step =
        std::clamp(kUsualSize / layer.outputs / kLeastRows * kLeastRows, kLeastRows, kMostRows);
    for (size_t first = 0; first < layer.rows(); first += step) {
      const size_t rows = std::min(step, layer.rows() - first);
      parts.push_back(
          {index, first, rows, layer.offset + first * layer.outputs, rows * layer.outputs});
    }
    ++index;
  }
  return parts;
}

Gradient::Gradient(const Network& network, const InputBatch& batch)
    : layers_(network.layers()), batch_(batch) {
  for (const Layer& layer : layers_) {
    inputs_.emplace_back(inputs_.empty() ? 0 : batch.size() * layer.rows());
    slopes_.emplace_back(batch.size() * layer.outputs);
  }
}

void Gradient::record(size_t block, const Pass& pass) {
  const auto keep = [&](const float* by_unit, size_t units, Buffer<float>& by_example) {
    transpose(by_unit, kBlockExamples, units, batch_.examples_in(block),
              &by_example[block * kBlockExamples * units], units);
  };
  for (size_t i = 0; i < layers_.size(); ++i) {
    if (i > 0) keep(pass.outputs(i - 1), layers_[i].rows(), inputs_[i]);
    keep(pass.slopes(i), layers_[i].outputs, slopes_[i]);
  }
}

void Gradient::transfer(size_t block, State& state) {
  for (auto* layers : {&inputs_, &slopes_}) {
    for (const std::span<float> rows : *layers) {
      const size_t width = rows.size() / batch_.size();
      state.same_size(
          rows.subspan(block * kBlockExamples * width, batch_.examples_in(block) * width));
    }
  }
}

std::span<const float> Gradient::of(const WeightRows& part, Scratch& scratch) const {
  const Layer& layer = layers_[part.layer];
  const LeftMatrix inputs = part.layer == 0
                                ? batch_.by_input(part.first_row, part.rows, scratch.lists)
                                : LeftMatrix{&inputs_[part.layer][part.first_row], part.rows,
                                             batch_.size(), 1, layer.rows()};
  scratch.slopes.resize(part.size);
  multiply(inputs, slopes_[part.layer].data(), layer.outputs, scratch.slopes.data());
  return scratch.slopes;
}

}  // namespace ratoon
