#pragma once

#include "ratoon/device/population_pass.h"
#include "ratoon/learn/network/weight_search.h"

namespace ratoon {

// An evaluator's counterpart on a device.
struct DeviceEvaluator {
  DeviceEvaluator(const BatchEvaluator& evaluator, size_t members);

  // Loads the batch that the evaluator has drawn. The first generation is compared with the CPU's,
  // so it alone is computed in full precision.
  void begin(const BatchEvaluator& evaluator, size_t generation);

  const std::unique_ptr<Device> device;
  const size_t genes, stride;  // The second is from one member's weights to the next one's.
  PopulationPass pass;
};

// Throws unless all but `allowed` of the device's values are within `tolerance` of the CPU's.
void require_agreement(std::string_view what, std::span<const float> on_cpu,
                       std::span<const float> on_device, double tolerance, double allowed);

}  // namespace ratoon
