#include "ratoon/learn/synthesis/distance.h"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace ratoon::synth {
namespace {

constexpr size_t kLongestPattern = 63;

// All in bits. A missing byte costs about what it would as a constant, so that it does not pay to
// learn one example by rote. Most of that goes by pairs, which seldom match by accident.
constexpr float kWrongBits = 3, kMissingByteBits = 2, kMissingPairBits = 4;
// Spare text is cheap to cut away, so a piece that holds the answer is a step towards it.
constexpr float kSpareByteBits = 0.5, kSpareDoublingBits = 2;
constexpr float kGapDoublingBits = 1.5;
constexpr int kCodeBits = 7;
constexpr float kMissingItemBits = 12, kSpareItemBits = 6;

float gap_bits(int64_t ours, int64_t theirs) {
  const uint64_t gap = static_cast<uint64_t>(std::max(ours, theirs)) - std::min(ours, theirs);
  return gap == 0 ? 0 : kWrongBits + kGapDoublingBits * std::log2(1 + static_cast<float>(gap));
}

Miss number_miss(int64_t ours, int64_t theirs) {
  return {gap_bits(ours, theirs), static_cast<int64_t>(static_cast<uint64_t>(ours) - theirs)};
}

// Hyyrö's bit-parallel algorithm (2004): a zero in `rest` marks a place where the length grows.
Overlap short_overlap(ByteView pattern, ByteView text) {
  std::array<uint64_t, 256> places;
  for (const uint8_t byte : text) places[byte] = 0;
  for (const uint8_t byte : pattern) places[byte] = 0;
  for (size_t i = 0; i < pattern.size(); ++i) places[pattern[i]] |= uint64_t{1} << i;
  const auto advance = [](uint64_t rest, uint64_t matches) {
    return (rest + (rest & matches)) | (rest & ~matches);
  };
  uint64_t bytes = ~uint64_t{0}, pairs = bytes, after_last = 1;
  for (const uint8_t byte : text) {
    bytes = advance(bytes, places[byte]);
    pairs = advance(pairs, places[byte] & after_last);
    after_last = places[byte] << 1;
  }
  pairs = advance(pairs, uint64_t{1} << pattern.size() & after_last);
  return {static_cast<size_t>(std::popcount(~bytes)), static_cast<size_t>(std::popcount(~pairs))};
}

std::optional<int64_t> whole_number(std::string_view text) {
  if (text.empty() || text.back() > '9') return std::nullopt;
  int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number)
                                                                  : std::nullopt;
}

Miss text_miss(std::string_view output, std::string_view expected, Credit credit) {
  if (output == expected) return {};
  const size_t head =
      credit == Credit::kEnd ? 0 : std::ranges::mismatch(output, expected).in1 - output.begin();
  std::string_view ours = output.substr(head), theirs = expected.substr(head);
  const size_t tail =
      credit == Credit::kStart
          ? 0
          : std::mismatch(ours.rbegin(), ours.rend(), theirs.rbegin(), theirs.rend()).first -
                ours.rbegin();
  ours.remove_suffix(tail);
  theirs.remove_suffix(tail);
  const Overlap shared = credit == Credit::kAllShared ? overlap_of(theirs, ours) : Overlap();
  const auto spare = static_cast<float>(ours.size() - shared.bytes);
  Miss miss{kWrongBits + kMissingByteBits * static_cast<float>(theirs.size() - shared.bytes) +
            kMissingPairBits * static_cast<float>(theirs.size() + 1 - shared.pairs) +
            kSpareByteBits * spare + kSpareDoublingBits * std::log2(1 + spare)};
  if (theirs.size() == 1 && !ours.empty() &&
      std::max(std::countl_one<uint8_t>(ours[0]), 1) == std::ssize(ours)) {
    // One character for another is near in its code, or in its code's low bits, as the other
    // letter case is, or a code that was to wrap around.
    const Miss apart = number_miss(ours.back(), theirs[0]);
    const int wrong_bits =
        kCodeBits - std::countr_zero(static_cast<unsigned>(apart.offset) | 1U << (kCodeBits - 1));
    miss = {kMissingPairBits + std::min(apart.bits / 2, static_cast<float>(wrong_bits)) +
                kSpareDoublingBits * static_cast<float>(ours.size() - 1),
            apart.offset};
  }
  if (const std::optional<int64_t> wanted = whole_number(expected)) {
    const std::optional<int64_t> given = whole_number(output);
    if (given && *given != *wanted && gap_bits(*given, *wanted) < miss.bits)
      return number_miss(*given, *wanted);
  }
  return miss;
}

// Items are compared place by place or, where that is kinder, as a sequence.
Miss list_miss(std::span<const Datum> ours, std::span<const Datum> theirs, Type item) {
  const size_t common = std::min(ours.size(), theirs.size());
  const auto unmatched = [&](size_t matched) {
    return kMissingItemBits * static_cast<float>(theirs.size() - matched) +
           kSpareItemBits * static_cast<float>(ours.size() - matched);
  };
  float bits = unmatched(common);
  for (size_t i = 0; i < common; ++i) {
    if (item.is_number() && ours[i].n == theirs[i].n) continue;
    const float own = measure_miss(ours[i], theirs[i], item).bits;
    bits += kMissingItemBits * own / (own + kMissingItemBits);
  }
  if (bits == 0) return {};
  if (item.depth == 0 && ours.size() != theirs.size() &&
      std::max(ours.size(), theirs.size()) <= kLongestPattern) {
    std::array<std::array<uint8_t, kLongestPattern>, 2> hashes;
    const auto hashed = [&](std::span<const Datum> list, uint8_t* out) {
      std::ranges::transform(list, out, [&](Datum datum) {
        const uint64_t key =
            item.is_number() ? datum.n : std::hash<std::string_view>()(text_in(datum));
        return static_cast<uint8_t>(key * 0x9E3779B97F4A7C15 >> 56);
      });
      return ByteView(out, list.size());
    };
    const Overlap shared =
        short_overlap(hashed(theirs, hashes[0].data()), hashed(ours, hashes[1].data()));
    bits = std::min(bits, unmatched(shared.bytes));
  }
  return {kWrongBits + bits};
}

}  // namespace

Overlap overlap_of(std::string_view pattern, std::string_view text) {
  if (pattern.size() <= kLongestPattern) return short_overlap(bytes_of(pattern), bytes_of(text));
  const size_t pieces = divide_rounding_up(pattern.size(), kLongestPattern);
  const auto piece = [&](std::string_view whole, size_t i) {
    const size_t start = i * whole.size() / pieces;
    return bytes_of(whole.substr(start, (i + 1) * whole.size() / pieces - start));
  };
  Overlap total;
  for (size_t i = 0; i < pieces; ++i) {
    const Overlap own = short_overlap(piece(pattern, i), piece(text, i));
    total = {total.bytes + own.bytes, total.pairs + own.pairs};
  }
  total.pairs = std::min(total.pairs, pattern.size() + 1);
  return total;
}

Miss measure_miss(Datum output, Datum expected, Type type, Credit credit) {
  if (type.depth > 0) return list_miss(items_in(output), items_in(expected), type.item());
  if (type == kTextType) return text_miss(text_in(output), text_in(expected), credit);
  if (type == kBooleanType) return {gap_bits(output.n, expected.n)};
  return number_miss(output.n, expected.n);
}

}  // namespace ratoon::synth
