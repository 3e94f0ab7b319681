#pragma once

// The fitness of programs, on SIMD lanes.
//
// A duel sets an example's own class against one rival class. The own tally should lead by a
// margin, and the loss grows with the shortfall: as its square up to one margin, then in a
// straight line, and past a cap not at all, so that mislabelled examples cannot dominate.
// All of it is exact integer arithmetic, the same on every SIMD target.

#include "ratoon/learn/program/voter.h"

namespace ratoon {

// Shortfalls are 16-bit numbers, in units of this many tally points. Each step of leverage halves
// that, so that one vote can do twice as much.
inline constexpr int kTallyPointsPerUnit = 32;
inline constexpr int kMostLeverage = 4;
inline constexpr int kMargin = 2048;
// Just low enough that a block's loss fits 32 bits.
inline constexpr int kShortfallCap = 5 * kMargin / 2 - 1;

constexpr int64_t duel_loss(int shortfall) {
  const int capped = shortfall < 0 ? 0 : shortfall < kShortfallCap ? shortfall : kShortfallCap;
  const int squared = capped < kMargin ? capped : kMargin;
  return int64_t{squared} * (2 * capped - squared);
}

// Stands for a class outside the group, which gets no vote.
inline constexpr uint8_t kOutsideGroup = 0x80;

// The classes of one block of duels, counted within the group.
struct alignas(64) DuelClasses {
  std::array<uint8_t, kLanes> own, rival;
  int leverage = 0;
};

// How a sensor's reading becomes votes: each class gets its weight times (reading - centre).
struct Ballot {
  Weights weights{};
  int centre = 0;
};

// Each of these works on one block, in aligned arrays of kLanes values.

// The loss once the ballot is cast.
uint32_t loss_after_votes(const DuelClasses& classes, const uint8_t* readings, const Ballot& ballot,
                          const int16_t* shortfalls);
// Writes the shortfalls as they are once the ballot is cast or, for a sign of -1, taken back.
void cast_votes(const DuelClasses& classes, const uint8_t* readings, const Ballot& ballot, int sign,
                const int16_t* shortfalls, int16_t* result);
int sum_of_readings(const uint8_t* readings);

// Writes shortfalls + changes for any number of whole blocks, and returns the loss of that.
int64_t loss_after_changes(std::span<const int16_t> shortfalls, const int16_t* changes,
                           int16_t* result);

}  // namespace ratoon
