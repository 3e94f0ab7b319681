#include "ratoon/learn/network/device_evaluator.h"

namespace ratoon {
namespace {

constexpr size_t kAlignedGenes = 32;  // So that each member starts a line of the device's cache.
constexpr double kRounding = 1e-4;    // Of a value, beyond the caller's tolerance.

}  // namespace

DeviceEvaluator::DeviceEvaluator(const BatchEvaluator& evaluator, size_t members)
    : device(evaluator.options.open_device()),
      genes(evaluator.network.weight_count()),
      stride(divide_rounding_up(genes, kAlignedGenes) * kAlignedGenes),
      pass(*device, evaluator.network, evaluator.coding, evaluator.training_inputs(),
           evaluator.batch().size(), members, evaluator.options.fitness,
           evaluator.options.optimizer == NetworkOptimizer::kStrategy &&
               evaluator.options.perturbation == Perturbation::kUnits) {}

void DeviceEvaluator::begin(const BatchEvaluator& evaluator, size_t generation) {
  device->may_round = generation > 0;
  pass.load(evaluator.chosen(),
            {evaluator.labels(0), evaluator.batch().block_count() * kBlockExamples});
}

void require_agreement(std::string_view what, std::span<const float> on_cpu,
                       std::span<const float> on_device, double tolerance, double allowed) {
  size_t differing = 0;
  for (size_t i = 0; i < on_cpu.size(); ++i) {
    const double wanted = on_cpu[i], found = on_device[i];
    const bool agrees = std::isfinite(wanted)
                            ? std::abs(found - wanted) <= tolerance + kRounding * std::abs(wanted)
                            : !std::isfinite(found);
    differing += agrees ? 0 : 1;
  }
  if (static_cast<double>(differing) > allowed) {
    throw std::runtime_error(
        fmt::format("the GPU's first generation differs from the CPU's by more than rounding, in "
                    "{} of {} {}; use --device cpu",
                    differing, on_cpu.size(), what));
  }
}

}  // namespace ratoon
