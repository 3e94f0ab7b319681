#pragma once

#include <span>

#include "ratoon/base/random.h"

namespace ratoon {

// Random numbers in bulk, made with SIMD. Each is a pure function of the key and of its position in
// a sequence of 2^32, so any stretch can be made again instead of being stored.
class Noise {
 public:
  enum class Law {
    kUniform,      // In [0, 1).
    kExponential,  // With mean 1.
    kGaussian,     // With mean 0 and variance 1.
    kLaplace,      // With mean 0 and scale 1, so variance 2.
  };

  // Takes its key from the stream.
  explicit Noise(Random& random) : key_(random.bits()) { key_ = key_ << 32 | random.bits(); }

  uint64_t key() const { return key_; }

  // These fill `out` with the numbers from position `first` on.
  void bits(size_t first, std::span<uint32_t> out) const;
  void draw(Law law, size_t first, std::span<float> out) const;

 private:
  uint64_t key_;
};

}  // namespace ratoon
