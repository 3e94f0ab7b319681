#pragma once

#include "ratoon/device/device.h"
#include "ratoon/search/heredity.h"

namespace ratoon {

// Breeds a generation on a device, in two steps, of which the first need not know the parents.
class Breeder {
 public:
  // Puts a child without parents in its place, from its stream.
  using Founder = std::function<void(size_t child, Random&)>;

  // The device must outlive it. `stride` is from one member's genes to the next one's.
  Breeder(Device& device, const GeneticOptions& options, double mutation_rate, size_t genes,
          size_t stride, Founder founder);

  // Draws the mutations of the children that `heredity` describes.
  void prepare(const Heredity& heredity);
  // For a heredity that differs from the prepared one only in its parents and its intensity.
  void revise(const Heredity& heredity);
  // A source s in the pedigree is the elder order[s].
  void breed(std::span<const uint32_t> order, const float* elders, float* children,
             const kernel::FirstLayers& copy);

 private:
  Device& device_;
  const size_t stride_;
  const Founder founder_;
  kernel::Mutations mutations_;
  Indices sources_;  // Of all children, in a row.
  DeviceArray<kernel::Birth> births_;
  DeviceArray<uint32_t> parents_;
  DeviceArray<kernel::MutationMask> masks_;
  DeviceArray<float> steps_;
};

}  // namespace ratoon
