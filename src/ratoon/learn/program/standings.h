#pragma once

#include "ratoon/learn/learner.h"
#include "ratoon/machine/poll.h"

namespace ratoon {

// Each class's tally on each example, kept up to date as voters change. The tallies leave out the
// biases, which change all the time and are the same for every example.
class Standings {
 public:
  Standings(const Examples& examples, size_t class_count);

  const Examples& examples() const { return examples_; }
  size_t class_count() const { return class_count_; }
  // Only the first blocks of examples are in play; the others cost nothing yet.
  size_t blocks_in_play() const { return blocks_in_play_; }
  size_t block_count() const { return inputs_.size(); }

  // Brings examples into play up to block `end`, with the tallies that `voters` give them.
  void admit(size_t end, ByteView voters, Workers& workers);
  void add_votes(const Poll& poll, Workers& workers);

  // kLanes values for each class.
  const int32_t* tallies(size_t block) const { return &tallies_[block * class_count_ * kLanes]; }
  std::span<const uint8_t> labels(size_t block) const {
    return lanes_of<uint8_t>(examples_.labels, block);
  }

  // The loss is the cross-entropy, at the best of a few scales from tallies to log-odds.
  Score score(std::span<const int64_t> biases, Workers& workers) const;

 private:
  const Examples& examples_;
  size_t class_count_;
  LaneBlocks inputs_;
  Buffer<int32_t> tallies_;
  size_t blocks_in_play_ = 0;
};

}  // namespace ratoon
