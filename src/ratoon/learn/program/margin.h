#pragma once

// The fitness of programs, on SIMD lanes.
//
// A pair sets an example's own class against one rival class. The own tally should lead by a
// margin, and the loss grows with the violation: as its square up to one margin, then in a
// straight line, and past a cap not at all, so that mislabelled examples cannot dominate.
// All of it is exact integer arithmetic, the same on every SIMD target.

#include "ratoon/learn/program/individual.h"

namespace ratoon {

// Violations are 16-bit numbers, in units of this many tally points. Each step of vote_shift halves
// that, so that one vote can do twice as much.
inline constexpr int kTallyPointsPerUnit = 32;
inline constexpr int kMostVoteShift = 4;
inline constexpr int kMargin = 2048;
// Just low enough that a block's loss fits 32 bits.
inline constexpr int kViolationCap = 5 * kMargin / 2 - 1;

constexpr int64_t pair_loss(int violation) {
  const int capped = violation < 0 ? 0 : violation < kViolationCap ? violation : kViolationCap;
  const int squared = capped < kMargin ? capped : kMargin;
  return int64_t{squared} * (2 * capped - squared);
}

// Stands for a class outside the group, which gets no vote.
inline constexpr uint8_t kOutsideGroup = 0x80;

// The classes of one block of pairs, counted within the group.
struct alignas(64) ClassPairs {
  std::array<uint8_t, kLanes> own, rival;
  int vote_shift = 0;
};

// How a sensor's reading becomes votes: each class gets its weight times (reading - centre).
struct CentredWeights {
  Weights weights{};
  int centre = 0;
};

// Each of these works on one block, in aligned arrays of kLanes values.

// The loss once the votes are cast.
uint32_t loss_after_votes(const ClassPairs& classes, const uint8_t* readings,
                          const CentredWeights& votes, const int16_t* violations);
// Writes the violations as they are once the votes are cast or, for a sign of -1, taken back.
void cast_votes(const ClassPairs& classes, const uint8_t* readings, const CentredWeights& votes,
                int sign, const int16_t* violations, int16_t* result);
int sum_of_readings(const uint8_t* readings);

// Writes violations + changes for any number of whole blocks, and returns the loss of that.
int64_t loss_after_changes(std::span<const int16_t> violations, const int16_t* changes,
                           int16_t* result);

}  // namespace ratoon
