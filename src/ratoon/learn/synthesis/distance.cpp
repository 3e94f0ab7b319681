#include "ratoon/learn/synthesis/distance.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace ratoon {
namespace {

constexpr size_t kWordBits = 64;
// For a value that is missing or spare: more than any two bytes are apart.
constexpr float kMissingGap = 256;

// Myers's bit-parallel algorithm (1999): a column of the table is held as its vertical differences.
size_t distance_to_short(ByteView pattern, ByteView text) {
  std::array<uint64_t, 256> places;
  for (const uint8_t byte : text) places[byte] = 0;
  for (const uint8_t byte : pattern) places[byte] = 0;
  for (size_t i = 0; i < pattern.size(); ++i) places[pattern[i]] |= uint64_t{1} << i;
  uint64_t rises = ~uint64_t{0}, falls = 0;
  for (const uint8_t byte : text) {
    const uint64_t free = places[byte] | falls;
    const uint64_t level = (((free & rises) + rises) ^ rises) | free;
    const uint64_t rises_across = (falls | ~(level | rises)) << 1 | 1,
                   falls_across = (rises & level) << 1;
    rises = falls_across | ~(level | rises_across);
    falls = rises_across & level;
  }
  const size_t spare = kWordBits - pattern.size();
  return text.size() + std::popcount(rises << spare) - std::popcount(falls << spare);
}

float integer_gap(ByteView first, ByteView second) {
  const int64_t a = integer_at(first), b = integer_at(second);
  return static_cast<float>(static_cast<uint64_t>(std::max(a, b)) -
                            static_cast<uint64_t>(std::min(a, b)));
}

Miss text_miss(ByteView output, ByteView expected) {
  const auto [ours, theirs] = std::ranges::mismatch(output, expected);
  if (ours == output.end() && theirs == expected.end()) return {0, 0};
  const bool both_go_on = ours != output.end() && theirs != expected.end();
  const auto left = static_cast<float>(expected.end() - theirs);
  return {static_cast<float>(edit_distance({ours, output.end()}, {theirs, expected.end()})),
          kMissingGap * left +
              (both_go_on ? static_cast<float>(std::abs(*ours - *theirs)) : kMissingGap)};
}

Miss list_miss(ByteView output, ByteView expected, ValueType type) {
  const size_t ours = divide_rounding_up(output.size(), kIntegerBytes),
               theirs = expected.size() / kIntegerBytes;
  Miss miss{static_cast<float>(std::max(ours, theirs) - std::min(ours, theirs)), 0};
  for (size_t at = 0; at < std::min(output.size(), expected.size()); at += kIntegerBytes) {
    const bool are_truths = type.base == ValueType::kBoolean && type.depth == 1;
    const float gap = are_truths ? (integer_at(output.subspan(at)) != 0) != (expected[at] != 0)
                                 : integer_gap(output.subspan(at), expected.subspan(at));
    miss.edits += gap > 0;
    if (miss.gap == 0) miss.gap = gap;
  }
  return miss;
}

}  // namespace

size_t edit_distance(ByteView first, ByteView second) {
  if (first.size() > second.size()) std::swap(first, second);
  const size_t head = std::ranges::mismatch(first, second).in1 - first.begin();
  first = first.subspan(head);
  second = second.subspan(head);
  const size_t tail =
      std::mismatch(first.rbegin(), first.rend(), second.rbegin()).first - first.rbegin();
  first = first.first(first.size() - tail);
  second = second.first(second.size() - tail);
  if (first.empty()) return second.size();
  // Longer texts are compared piece by piece.
  const size_t pieces = divide_rounding_up(first.size(), kWordBits);
  const auto piece = [&](ByteView text, size_t i) {
    return ByteView(text.begin() + i * text.size() / pieces,
                    text.begin() + (i + 1) * text.size() / pieces);
  };
  if (pieces == 1) return distance_to_short(first, second);
  size_t distance = 0;
  for (size_t i = 0; i < pieces; ++i)
    distance += distance_to_short(piece(first, i), piece(second, i));
  return distance;
}

Miss measure_miss(ByteView output, ByteView expected, ValueType type) {
  if (type.base == ValueType::kString) return text_miss(output, expected);
  if (type.depth > 0) return list_miss(output, expected, type);
  if (type.base == ValueType::kBoolean)
    return {static_cast<float>((integer_at(output) != 0) != (expected[0] != 0)), 0};
  const float gap = integer_gap(output, expected);
  return {static_cast<float>(gap > 0), gap};
}

}  // namespace ratoon
