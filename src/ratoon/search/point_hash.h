#pragma once

#include <bit>
#include <cstdint>

namespace ratoon {

// Adds a number to a hash, by the mixing of SplitMix64. The two zeros are alike.
inline uint64_t hashed(uint64_t hash, double value) {
  hash += 0x9e3779b97f4a7c15 + std::bit_cast<uint64_t>(value + 0.0);
  hash = (hash ^ hash >> 30) * 0xbf58476d1ce4e5b9;
  hash = (hash ^ hash >> 27) * 0x94d049bb133111eb;
  return hash ^ hash >> 31;
}

}  // namespace ratoon
