#include "ratoon/device/population_pass.h"

#include <algorithm>

namespace ratoon {
namespace {

// Each member's losses are summed in this many parts at once.
constexpr size_t kParts = 32;
static_assert(kBlockExamples % kParts == 0 && Nudge::kUnitsPerWord % kernel::kHelping == 0);

constexpr size_t kUploadBytes = size_t{8} << 20;

}  // namespace

PopulationPass::PopulationPass(Device& device, const Network& network, const InputCoding& coding,
                               std::span<const uint8_t* const> examples, size_t batch,
                               size_t members, Fitness fitness)
    : device_(device),
      network_(network),
      scale_(coding.scale),
      width_(coding.zeros.size()),
      examples_(batch),
      lanes_(divide_rounding_up(batch, kBlockExamples) * kBlockExamples),
      members_(members),
      fitness_(fitness),
      data_(device, examples.size() * width_),
      zeros_(device, width_),
      chosen_(device, batch),
      labels_(device, lanes_),
      picks_(device, members * lanes_),
      inputs_(device, (width_ + 1) * lanes_),
      losses_(device, members * lanes_),
      partial_sums_(device, members * kParts),
      means_(device, members),
      one_sheet_(device, sheet(std::ranges::max(network.layers(), {}, &Layer::outputs))) {
  Bytes helping, room;
  for (size_t done = 0; const uint8_t* example : examples) {
    example = coding.unpacked(example, room);
    helping.insert(helping.end(), example, example + width_);
    if (++done < examples.size() && helping.size() < kUploadBytes) continue;
    data_.upload(helping, done * width_ - helping.size());
    helping.clear();
  }
  zeros_.upload(coding.zeros);
  device.launch(lanes_, 1, kernel::Fill{inputs_.data() + width_ * lanes_, 0, 1});
  for (const Layer& layer : network.layers()) {
    float* outputs = outputs_.emplace_back(device, members * sheet(layer)).data();
    device.launch(lanes_, members, kernel::Fill{outputs + layer.outputs * lanes_, sheet(layer), 1});
  }
}

void PopulationPass::load(std::span<const uint32_t> chosen, std::span<const int32_t> labels) {
  chosen_.upload(chosen);
  labels_.upload(labels);
  device_.launch(lanes_, width_,
                 kernel::LoadInputs{data_.data(), zeros_.data(), chosen_.data(), width_, examples_,
                                    lanes_, scale_, inputs_.data()});
}

kernel::Nudges PopulationPass::nudges_of(size_t layer, kernel::Nudges all) const {
  for (const Layer& earlier : std::span(network_.layers()).first(layer))
    all.first_word += sign_words(earlier);
  return all;
}

void PopulationPass::forward(const float* weights, size_t stride, const kernel::Nudges& nudges) {
  Factor inputs{inputs_.data(), lanes_};
  for (size_t i = 0; const Layer& layer : network_.layers()) {
    float* outputs = outputs_[i].data();
    // With one set of weights, all members have the same first sums.
    const bool is_common = i == 0 && stride == 0;
    float* sums = is_common ? one_sheet_.data() : outputs;
    device_.multiply({lanes_,
                      layer.outputs,
                      layer.rows(),
                      inputs,
                      {weights + layer.offset, layer.outputs, stride, true},
                      sums,
                      lanes_,
                      sheet(layer),
                      is_common ? 1 : members_});
    const kernel::Activate activate{sums,
                                    is_common ? 0 : sheet(layer),
                                    outputs,
                                    sheet(layer),
                                    layer.outputs,
                                    lanes_,
                                    layer.activation,
                                    nudges_of(i++, nudges)};
    if (layer.activation != Activation::kNone || stride == 0)
      device_.launch(lanes_, members_ * activate.helpings(), activate);
    inputs = {outputs, lanes_, sheet(layer)};
  }
  device_.launch(lanes_, members_,
                 kernel::Judge{inputs.values, inputs.batch_stride, network_.layers().back().outputs,
                               examples_, lanes_, labels_.data(), fitness_, network_.classes() == 1,
                               losses_.data(), picks_.data()});
}

std::vector<double> PopulationPass::mean_losses() {
  device_.launch(kParts, members_,
                 kernel::Sum{losses_.data(), lanes_, lanes_ / kParts, kParts,
                             1 / static_cast<float>(examples_), partial_sums_.data(), kParts});
  device_.launch(1, members_,
                 kernel::Sum{partial_sums_.data(), kParts, kParts, 1, 1, means_.data(), 1});
  const Buffer<float> means = means_.download();
  std::vector<double> losses(means.begin(), means.end());
  if (fitness_ != Fitness::kF1) return losses;
  const Buffer<int32_t> labels = labels_.download(), picks = picks_.download();
  for (size_t member = 0; member < members_; ++member) {
    if (!std::isnan(losses[member]))
      losses[member] = 1 - mean_f1(std::span(picks).subspan(member * lanes_, examples_), labels);
  }
  return losses;
}

std::vector<double> PopulationPass::score(const float* weights, size_t stride) {
  forward(weights, stride, {});
  return mean_losses();
}

std::vector<double> PopulationPass::probe(const float* weights, const uint64_t* keys, float sigma,
                                          float* gradient) {
  const kernel::Nudges nudges{.keys = keys, .pairs = members_ / 2, .sigma = sigma};
  forward(weights, 0, nudges);
  const float* inputs = inputs_.data();
  for (size_t i = 0; const Layer& layer : network_.layers()) {
    float* slopes = one_sheet_.data();
    device_.launch(lanes_, layer.outputs,
                   kernel::Credit{losses_.data(), lanes_, nudges_of(i, nudges), slopes});
    device_.multiply({layer.outputs,
                      layer.rows(),
                      examples_,
                      {slopes, lanes_, 0, true},
                      {inputs, lanes_},
                      gradient + layer.offset,
                      layer.outputs});
    inputs = outputs_[i++].data() + (members_ - 1) * sheet(layer);
  }
  return mean_losses();
}

}  // namespace ratoon
