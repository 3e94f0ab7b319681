#pragma once

#include "ratoon/base/random.h"
#include "ratoon/learn/program/cached_scores.h"
#include "ratoon/learn/program/margin.h"

namespace ratoon {

// What one generation's mutants are judged on: a sample of the close pairs that involve a group of
// classes. Pairs that are won by well over the margin add no loss, and late in a run that is nearly
// all of them.
//
// For regression, each example has two pairs with no margin: against being too low, and too high.
class Batch {
 public:
  explicit Batch(size_t width) : inputs_(width) {}

  void draw(const CachedScores& scores, std::span<const int64_t> biases, ClassGroup group,
            size_t max_blocks, Random& random, Workers& workers);

  size_t blocks() const { return classes_.size(); }
  LaneBlock inputs(size_t block) const { return inputs_[block]; }
  const ClassPairs& classes(size_t block) const { return classes_[block]; }
  const int16_t* violations(size_t block) const { return &violations_[block * kLanes]; }

  size_t close_pairs() const { return close_pairs_; }
  // The share of the close pairs that is in the batch.
  double coverage() const { return static_cast<double>(size_) / std::max<size_t>(close_pairs_, 1); }
  // The loss of an average pair in the batch, in squared margins.
  double mean_loss() const {
    return static_cast<double>(loss_) / std::max<size_t>(size_, 1) / (kMargin * kMargin);
  }

  // Adds `changes` to the violations if that lowers the loss by more than `price`.
  bool accept_if_better(const Buffer<int16_t>& changes, double price);

 private:
  struct Pair {
    uint8_t lane, rival;
  };

  void find_close_pairs(const CachedScores& scores, std::span<const int64_t> biases,
                        ClassGroup group, Workers& workers);

  std::vector<std::vector<Pair>> close_;  // For each block of the scores.
  std::vector<size_t> close_before_;      // How many there are in the blocks before each.
  size_t close_pairs_ = 0;

  size_t size_ = 0;
  LaneBlocks inputs_;
  std::vector<ClassPairs> classes_;
  Buffer<int16_t> violations_, proposed_;
  int64_t loss_ = 0;
};

}  // namespace ratoon
