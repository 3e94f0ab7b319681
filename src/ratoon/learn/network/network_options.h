#pragma once

#include "ratoon/network/fitness.h"
#include "ratoon/network/rounding.h"
#include "ratoon/search/genetic.h"

namespace ratoon {

class Device;

enum class DeviceKind { kCpu, kCuda };
enum class NetworkOptimizer { kStrategy, kGenetic };
enum class Inputs { kCentred, kPlain, kStandard };
enum class Perturbation { kAuto, kUnits, kLowRank, kFull };
enum class Predictor { kAuto, kBest, kMean, kVote };

// A value that is unset follows from the others.
struct NetworkOptions {
  NetworkOptions();

  std::vector<size_t> hidden = {32};
  Activation activation = Activation::kRelu;
  WeightType weights = WeightType::kFloat;
  Fitness fitness = Fitness::kCrossEntropy;
  Inputs inputs = Inputs::kCentred;
  std::optional<double> initial_low, initial_high;
  NetworkOptimizer optimizer = NetworkOptimizer::kStrategy;
  std::optional<size_t> population, batch;
  DeviceKind device = DeviceKind::kCpu;
  std::function<std::unique_ptr<Device>()> open_device;  // Tests put another in the GPU's place.

  // For the evolution strategy.
  Perturbation perturbation = Perturbation::kAuto;
  std::optional<double> sigma, learning_rate, weight_decay;

  // For the GA.
  GeneticOptions genetic;
  Predictor predictor = Predictor::kAuto;
  bool hybrid = false;
  double hybrid_rate = 0.5;

  // Begins its own groups, which apply while `kind` holds.
  void declare(OptionTable& table, const Condition& kind);

  // With every unset value filled in. Throws InputError if options conflict.
  NetworkOptions settled() const;
};

}  // namespace ratoon
