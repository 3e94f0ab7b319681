#include "ratoon/device/population_pass.h"

#include <algorithm>

#include "ratoon/search/selection.h"

namespace ratoon {
namespace {

// Each member's losses are summed in this many parts at once.
constexpr size_t kParts = 32;
static_assert(kBlockExamples % kParts == 0 && Nudge::kUnitsPerWord % kernel::kChunk == 0);

constexpr size_t kUploadBytes = size_t{8} << 20;

// Half precision has nothing between 0 and 6e-8, so it would lose much of a finer step than this.
constexpr double kFinestHalfStep = 1e-5;
constexpr size_t kAlignedHalves = 64;  // So that each row starts a line of the device's cache.

// The kernel with the least room that is enough. Ten classes are common enough to have their own.
std::optional<kernel::Any> finishing_kernel(const kernel::FirstSums& first,
                                            const kernel::Judge& judge) {
  if (judge.outputs == 1) return kernel::FinishPass<1>{first, judge};
  if (judge.outputs <= 4) return kernel::FinishPass<4>{first, judge};
  if (judge.outputs <= 10) return kernel::FinishPass<10>{first, judge};
  if (judge.outputs <= 16) return kernel::FinishPass<16>{first, judge};
  return std::nullopt;
}

}  // namespace

PopulationPass::PopulationPass(Device& device, const Network& network, const InputCoding& coding,
                               std::span<const uint8_t* const> examples, size_t batch,
                               size_t members, Fitness fitness, bool share_weights)
    : device_(device),
      network_(network),
      scale_(coding.scale),
      width_(coding.zeros.size()),
      examples_(batch),
      lanes_(divide_rounding_up(batch, kBlockExamples) * kBlockExamples),
      members_(members),
      first_units_(share_weights ? 0
                                 : divide_rounding_up(members * network.layers().front().outputs,
                                                      kAlignedHalves) *
                                       kAlignedHalves),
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
      one_sheet_(device, sheet(std::ranges::max(network.layers(), {}, &Layer::outputs))),
      levels_(device, width_ * lanes_),
      first_layers_(device, width_ * first_units_),
      first_sums_(device, first_units_ * lanes_) {
  Bytes chunk, room;
  for (size_t done = 0; const uint8_t* example : examples) {
    example = coding.unpacked(example, room);
    chunk.insert(chunk.end(), example, example + width_);
    if (++done < examples.size() && chunk.size() < kUploadBytes) continue;
    data_.upload(chunk, done * width_ - chunk.size());
    chunk.clear();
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
                                    lanes_, scale_, inputs_.data(), levels_.data()});
}

kernel::FirstLayers PopulationPass::first_layers() const {
  const Layer& layer = network_.layers().front();
  return {first_layers_.data(), first_units_, static_cast<uint32_t>(layer.outputs),
          static_cast<uint32_t>(layer.inputs * layer.outputs)};
}

void PopulationPass::copy_first_layers(const float* weights, size_t stride) {
  const kernel::FirstLayers copy = first_layers();
  device_.launch(divide_rounding_up(copy.weights, kernel::kQuad), members_,
                 kernel::CopyFirstLayers{weights, stride, copy});
}

kernel::Nudges PopulationPass::nudges_of(size_t layer, kernel::Nudges all) const {
  for (const Layer& earlier : std::span(network_.layers()).first(layer))
    all.first_word += sign_words(earlier);
  return all;
}

kernel::Judge PopulationPass::judge() const {
  const Layer& last = network_.layers().back();
  return {outputs_.back().data(),
          sheet(last),
          last.outputs,
          examples_,
          lanes_,
          labels_.data(),
          fitness_,
          network_.classes() == 1,
          losses_.data(),
          picks_.data()};
}

void PopulationPass::forward_in_halves(const float* weights, size_t stride) {
  const Layer& layer = network_.layers().front();
  device_.multiply(Product<kernel::Half>{.rows = lanes_,
                                         .columns = members_ * layer.outputs,
                                         .depth = width_,
                                         .left = {levels_.data(), lanes_},
                                         .right = {first_layers_.data(), first_units_, 0, true},
                                         .result = first_sums_.data(),
                                         .column_stride = lanes_,
                                         .scale = scale_});
  const kernel::FirstSums first{first_sums_.data(),
                                weights + layer.inputs * layer.outputs,
                                stride,
                                static_cast<uint32_t>(layer.outputs),
                                static_cast<uint32_t>(lanes_),
                                layer.activation};
  const size_t quads = lanes_ / kernel::kQuad;
  if (const auto finish = finishing_kernel(first, judge()); finish && outputs_.size() == 2)
    return device_.launch(quads, members_, *finish);
  device_.launch(quads, members_ * layer.outputs,
                 kernel::ActivateFirst{first, outputs_.front().data(), sheet(layer)});
  forward_from(1, weights, stride, {});
}

void PopulationPass::forward_from(size_t first_layer, const float* weights, size_t stride,
                                  const kernel::Nudges& nudges) {
  const std::vector<Layer>& layers = network_.layers();
  for (size_t i = first_layer; i < layers.size(); ++i) {
    const Layer& layer = layers[i];
    const Factor<float> inputs =
        i == 0 ? Factor<float>{inputs_.data(), lanes_}
               : Factor<float>{outputs_[i - 1].data(), lanes_, sheet(layers[i - 1])};
    float* outputs = outputs_[i].data();
    // With one set of weights, all members have the same first sums.
    const bool is_common = i == 0 && stride == 0;
    float* sums = is_common ? one_sheet_.data() : outputs;
    device_.multiply(Product<float>{lanes_,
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
                                    nudges_of(i, nudges)};
    if (layer.activation != Activation::kNone || stride == 0)
      device_.launch(lanes_, members_ * activate.chunks(), activate);
  }
  device_.launch(lanes_, members_, judge());
}

std::vector<double> PopulationPass::mean_losses(const Meanwhile& meanwhile) {
  device_.launch(kParts, members_,
                 kernel::Sum{losses_.data(), lanes_, lanes_ / kParts, kParts,
                             1 / static_cast<float>(examples_), partial_sums_.data(), kParts});
  device_.launch(1, members_,
                 kernel::Sum{partial_sums_.data(), kParts, kParts, 1, 1, means_.data(), 1});
  const Buffer<float> means = means_.download(0, members_, meanwhile);
  std::vector<double> losses(means.begin(), means.end());
  if (fitness_ != Fitness::kF1) return losses;
  const Buffer<int32_t> labels = labels_.download(), picks = picks_.download();
  for (size_t member = 0; member < members_; ++member) {
    if (!std::isnan(losses[member]))
      losses[member] = 1 - mean_f1(std::span(picks).subspan(member * lanes_, examples_), labels);
  }
  return losses;
}

std::vector<double> PopulationPass::score(const float* weights, size_t stride, double step,
                                          const Meanwhile& meanwhile) {
  const bool in_halves = device_.may_round && step >= kFinestHalfStep;
  in_halves ? forward_in_halves(weights, stride) : forward_from(0, weights, stride, {});
  std::vector<double> losses = mean_losses(meanwhile);
  if (!in_halves || count_invalid(losses) == 0) return losses;
  // A weight or a sum may only have been too large for half precision.
  forward_from(0, weights, stride, {});
  return mean_losses();
}

std::vector<double> PopulationPass::probe(const float* weights, const uint64_t* keys, float sigma,
                                          float* gradient) {
  const kernel::Nudges nudges{.keys = keys, .pairs = members_ / 2, .sigma = sigma};
  forward_from(0, weights, 0, nudges);
  const float* inputs = inputs_.data();
  for (size_t i = 0; const Layer& layer : network_.layers()) {
    float* slopes = one_sheet_.data();
    device_.launch(lanes_, layer.outputs,
                   kernel::Credit{losses_.data(), lanes_, nudges_of(i, nudges), slopes});
    device_.multiply(Product<float>{layer.outputs,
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
