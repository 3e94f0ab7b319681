#pragma once

#include "ratoon/learn/learner.h"
#include "ratoon/learn/network/network_options.h"
#include "ratoon/network/pass.h"

namespace ratoon {

// The labels or the targets of examples, as kernels take them.
Buffer<int32_t> kernel_labels(const Examples& examples, TargetUnits units);

// What every search for weights shares: the network, a generation's mini-batch, and the means to
// score weights on it. `worker` is the index that Workers::for_each gives.
class BatchEvaluator {
 public:
  // The task and the workers must outlive it. Throws InputError if it does not fit in memory.
  BatchEvaluator(const Task& task, NetworkOptions settled_options, Workers& threads);
  BatchEvaluator(const BatchEvaluator&) = delete;

  const NetworkOptions options;
  const uint64_t seed;
  const Network network;
  const InputCoding coding;
  Workers& workers;

  // Writes initial weights.
  void initialize(std::span<float> weights, Random& random) const;
  // Where an evolution strategy starts, and the stream from which it nudges units.
  std::vector<float> first_centre() const;
  Random nudge_stream(size_t generation, size_t block) const {
    return {seed, "nudges", generation, block};
  }

  // Chooses a generation's examples. Each block must then be loaded.
  void draw(size_t generation);
  void load(size_t block) { batch_.load(block, inputs_); }
  void load_all();
  std::span<const uint8_t* const> training_inputs() const { return training_.inputs; }
  // The places of the batch's examples among those.
  std::span<const uint32_t> chosen() const { return chosen_; }
  const InputBatch& batch() const { return batch_; }
  const int32_t* labels(size_t block) const { return &labels_[block * kBlockExamples]; }

  Pass& pass(size_t worker) { return workspaces_[worker].pass; }
  // The weights as the network uses them: themselves, or a rounded copy in `scratch`.
  const float* rounded(std::span<const float> weights, Buffer<float>& scratch) const;

  // The loss on the batch, after rounding.
  double loss(std::span<const float> weights, size_t worker);
  // The same, where the caller makes the pass of each block.
  double loss(const std::function<void(size_t block, Pass&)>& make_pass, size_t worker);
  // Fills `losses` with score(member, worker), shared among threads and ranks.
  void score_all(std::span<double> losses, const std::function<double(size_t, size_t)>& score);

  // Throws InputError unless `bytes` more fit in memory.
  void require_room(double bytes) const;

 private:
  struct Workspace {
    Pass pass;
    Verdicts verdicts;
    Buffer<float> rounded;
  };

  size_t checked_batch_size() const;

  const Examples& training_;
  const NetworkModel* const start_;
  const TargetUnits units_;
  std::vector<const uint8_t*> inputs_;
  std::vector<uint32_t> chosen_;
  Buffer<int32_t> labels_;
  InputBatch batch_;
  std::vector<Workspace> workspaces_;
};

}  // namespace ratoon
