#pragma once

#define R123_USE_SSE 0  // Philox needs none, and its headers are slow to compile.
#include <Random123/philox.h>

#include <cstdint>
#include <iterator>
#include <string_view>
#include <utility>

#include "ratoon/base/state.h"

namespace ratoon {

// What a random stream is for. Streams of different purposes are independent.
class Purpose {
 public:
  consteval Purpose(const char* name) {
    for (const char letter : std::string_view(name)) {
      hash_ = (hash_ ^ static_cast<uint8_t>(letter)) * 0x100000001b3;  // FNV-1a
    }
  }
  constexpr uint64_t hash() const { return hash_; }

 private:
  uint64_t hash_ = 0xcbf29ce484222325;
};

// A random stream that is a pure function of its key, so that no result depends on which thread
// draws from it. The distributions are ours because the standard library's are not portable.
class Random {
 public:
  Random(uint64_t seed, Purpose purpose, uint64_t generation = 0, uint64_t individual = 0)
      : key_{{seed, purpose.hash()}}, counter_{{0, generation, individual, 0}} {}

  uint32_t bits() {
    if (used_ == kWordsPerBlock) {
      block_ = r123::Philox4x64()(counter_, key_);
      ++counter_[0];
      used_ = 0;
    }
    const unsigned word = used_++;
    return static_cast<uint32_t>(block_[word / 2] >> (32 * (word % 2)));
  }

  // From 0 to count - 1, for a count of at most 2^32.
  size_t below(size_t count) { return (uint64_t{bits()} * count) >> 32; }
  // From low to high, both included.
  int between(int low, int high) { return low + static_cast<int>(below(high - low + 1)); }
  bool one_in(size_t count) { return below(count) == 0; }
  int sign() { return one_in(2) ? 1 : -1; }
  // In [0, 1).
  double uniform() { return bits() * 0x1p-32; }

  template <class Range>
  auto& pick(Range& items) {
    return items[below(std::size(items))];
  }

  template <class Range>
  void shuffle(Range& items) {
    for (size_t left = std::size(items); left > 1; --left) {
      std::swap(items[left - 1], items[below(left)]);
    }
  }

  void transfer(State& state) {
    state.same_size(key_.v);
    state.same_size(counter_.v);
    state.same_size(block_.v);
    state(used_);
  }

 private:
  static constexpr unsigned kWordsPerBlock = 8;

  r123::Philox4x64::key_type key_;
  r123::Philox4x64::ctr_type counter_;
  r123::Philox4x64::ctr_type block_{};
  unsigned used_ = kWordsPerBlock;
};

}  // namespace ratoon
