#pragma once

// The shape of a fully connected network. Its weights are one flat vector, kept elsewhere.

#include <array>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ratoon {

// Kernels take examples in blocks of this many.
inline constexpr size_t kBlockExamples = 64;

inline constexpr size_t kMaxHiddenLayers = 1000;
inline constexpr size_t kMaxUnits = size_t{1} << 20;
inline constexpr size_t kMaxWeights = size_t{1} << 28;

// Step gives 1 for a sum above 0 and otherwise 0, and sign gives 1 or -1. The last layer has none.
enum class Activation { kRelu, kTanh, kSigmoid, kStep, kSign, kNone };
inline constexpr std::array<std::string_view, 5> kActivationNames = {"relu", "tanh", "sigmoid",
                                                                     "step", "sign"};

// Its weights are a row of `outputs` for each input, and then a row of biases.
struct Layer {
  size_t inputs, outputs;
  size_t offset;  // Of its first weight.
  Activation activation;

  size_t rows() const { return inputs + 1; }
  size_t size() const { return rows() * outputs; }
};

class Network {
 public:
  // Two classes share one output, the log odds of the second. One class stands for regression.
  // With no hidden layer it is a linear model. Throws InputError if it is too large.
  Network(size_t inputs, std::span<const size_t> hidden, size_t classes, Activation activation);

  const std::vector<Layer>& layers() const { return layers_; }
  size_t classes() const { return classes_; }
  Activation activation() const { return activation_; }
  size_t weight_count() const { return layers_.back().offset + layers_.back().size(); }
  size_t unit_count() const;
  std::vector<size_t> hidden() const;

 private:
  std::vector<Layer> layers_;
  size_t classes_;
  Activation activation_;
};

// Hidden layers as text: "32,16", or "none". Parsing returns false for anything past the limits.
std::string hidden_text(std::span<const size_t> hidden);
bool parse_hidden(std::string_view text, std::vector<size_t>& hidden);

}  // namespace ratoon
