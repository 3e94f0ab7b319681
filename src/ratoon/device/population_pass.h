#pragma once

#include "ratoon/device/device.h"
#include "ratoon/network/input_coding.h"

namespace ratoon {

// Every member's pass of a batch through a network, on a device that holds all the examples.
class PopulationPass {
 public:
  // The device and the network must outlive it. Members that share their weights can only probe.
  PopulationPass(Device& device, const Network& network, const InputCoding& coding,
                 std::span<const uint8_t* const> examples, size_t batch, size_t members,
                 Fitness fitness, bool share_weights);

  // The batch is the chosen examples. `labels` are padded.
  void load(std::span<const uint32_t> chosen, std::span<const int32_t> labels);

  // Whoever changes the members' weights keeps this copy up to date, or has it done.
  kernel::FirstLayers first_layers() const;
  void copy_first_layers(const float* weights, size_t stride);

  // Each member's loss. Their weights lie `stride` apart, and vary by steps of about `step`. If the
  // device may round, the first layer is taken in half precision, unless that lacks the range.
  std::vector<double> score(const float* weights, size_t stride, double step,
                            const Meanwhile& meanwhile = {});

  // As NodePerturbation and Gradient. The members are the nudged pairs, and last the plain network.
  // `keys` has each pair's for each block of examples.
  std::vector<double> probe(const float* weights, const uint64_t* keys, float sigma,
                            float* gradient);

 private:
  size_t sheet(const Layer& layer) const { return (layer.outputs + 1) * lanes_; }
  kernel::Nudges nudges_of(size_t layer, kernel::Nudges all) const;
  void forward_in_halves(const float* weights, size_t stride);
  void forward_from(size_t first_layer, const float* weights, size_t stride,
                    const kernel::Nudges& nudges);
  kernel::Judge judge() const;
  std::vector<double> mean_losses(const Meanwhile& meanwhile = {});

  Device& device_;
  const Network& network_;
  const float scale_;
  const size_t width_, examples_, lanes_, members_;
  const size_t first_units_;  // Of all members, padded. 0 if they share their weights.
  const Fitness fitness_;
  DeviceArray<uint8_t> data_, zeros_;
  DeviceArray<uint32_t> chosen_;
  DeviceArray<int32_t> labels_, picks_;
  // The inputs, and each member's outputs of each layer, end with a row of ones for the biases.
  DeviceArray<float> inputs_, losses_, partial_sums_, means_, one_sheet_;
  std::vector<DeviceArray<float>> outputs_;
  DeviceArray<kernel::Half> levels_, first_layers_, first_sums_;
};

}  // namespace ratoon
