#include "ratoon/network/network.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "ratoon/base/options.h"

namespace ratoon {

Network::Network(size_t inputs, std::span<const size_t> hidden, size_t classes,
                 Activation activation)
    : classes_(classes), activation_(activation) {
  size_t offset = 0;
  for (const size_t units : hidden) {
    offset += layers_.emplace_back(Layer{inputs, units, offset, activation}).size();
    inputs = units;
  }
  layers_.push_back({inputs, classes == 2 ? 1 : classes, offset, Activation::kNone});
  if (weight_count() > kMaxWeights) {
    throw InputError("the network would have {} weights; the limit is {}", weight_count(),
                     kMaxWeights);
  }
}

size_t Network::unit_count() const {
  size_t units = 0;
  for (const Layer& layer : layers_) units += layer.outputs;
  return units;
}

std::vector<size_t> Network::hidden() const {
  std::vector<size_t> sizes;
  for (const Layer& layer : std::span(layers_).subspan(1)) sizes.push_back(layer.inputs);
  return sizes;
}

std::string hidden_text(std::span<const size_t> hidden) {
  return hidden.empty() ? "none" : fmt::to_string(fmt::join(hidden, ","));
}

bool parse_hidden(std::string_view text, std::vector<size_t>& hidden) {
  hidden.clear();
  if (text.empty() || text == "none" || text == "0") return true;
  return parse_value(text, hidden) && hidden.size() <= kMaxHiddenLayers &&
         std::ranges::min(hidden) > 0 && std::ranges::max(hidden) <= kMaxUnits;
}

}  // namespace ratoon
