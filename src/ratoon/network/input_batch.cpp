#include "ratoon/network/input_batch.h"

#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ratoon/network/input_batch.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ratoon::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using DF = hn::ScalableTag<float>;
using DU = hn::ScalableTag<uint32_t>;

// Also sets `bit` in `uses` for each tile of inputs in which the example is not all 0.
void encode_example(const InputCoding& coding, const uint8_t* input, float* values, uint32_t bit,
                    uint32_t* uses) {
  static_assert(kTileRows == sizeof(uint32_t), "a tile's bytes are compared as one word");
  const DF d;
  const DU du;
  const hn::RebindToSigned<DF> di;
  const hn::Rebind<uint8_t, DF> narrow;
  const hn::Repartition<uint8_t, DF> bytes;
  const uint8_t* zeros = coding.zeros.data();
  const size_t width = coding.zeros.size();
  const auto scale = hn::Set(d, coding.scale);
  size_t at = 0;
  for (; at + hn::Lanes(d) <= width; at += hn::Lanes(d)) {
    const auto offset = hn::PromoteTo(di, hn::LoadU(narrow, input + at)) -
                        hn::PromoteTo(di, hn::LoadU(narrow, zeros + at));
    hn::Store(hn::ConvertTo(d, offset) * scale, d, values + at);
  }
  for (; at < width; ++at) values[at] = static_cast<float>(input[at] - zeros[at]) * coding.scale;
  values[width] = 1;

  for (at = 0; at + hn::Lanes(bytes) <= width; at += hn::Lanes(bytes)) {
    const auto differs =
        hn::BitCast(du, hn::LoadU(bytes, input + at) ^ hn::LoadU(bytes, zeros + at));
    uint32_t* words = uses + at / kTileRows;
    const auto added = hn::IfThenZeroElse(differs == hn::Zero(du), hn::Set(du, bit));
    hn::StoreU(hn::LoadU(du, words) | added, du, words);
  }
  for (; at <= width; ++at) uses[at / kTileRows] |= values[at] != 0 ? bit : 0;
}

// Writes `first` plus the number of each chosen lane, and may write a whole vector.
HWY_INLINE size_t append_lanes(hn::Mask<DU> chosen, size_t first, uint32_t* out) {
  const DU du;
#if HWY_TARGET == HWY_AVX2
  // Highway 1.0.3's Compress copies a table of 1 kB to the stack in every call.
  static constexpr auto kLanesOfBits = [] {
    std::array<std::array<uint8_t, 8>, 256> table{};
    for (size_t bits = 0; bits < table.size(); ++bits) {
      for (size_t lane = 0, count = 0; lane < 8; ++lane) {
        if ((bits >> lane & 1) != 0) table[bits][count++] = lane;
      }
    }
    return table;
  }();
  uint8_t bits[8];
  hn::StoreMaskBits(du, chosen, bits);
  const auto lanes =
      hn::PromoteTo(du, hn::LoadU(hn::Rebind<uint8_t, DU>(), &kLanesOfBits[bits[0]][0]));
#else
  const auto lanes = hn::Compress(hn::Iota(du, 0), chosen);
#endif
  hn::StoreU(lanes + hn::Set(du, first), du, out);
  return hn::CountTrue(du, chosen);
}

// The inputs at which any of `count` examples is not 0.
void list_inputs(const float* values, size_t stride, size_t count, size_t depth, uint32_t* list) {
  const DF d;
  const DU du;
  size_t size = 0;
  for (size_t at = 0; at < depth; at += hn::Lanes(d)) {
    auto any = hn::Load(d, values + at);
    for (size_t row = 1; row < count; ++row) any = any | hn::Load(d, values + row * stride + at);
    size += append_lanes(hn::BitCast(du, any) != hn::Zero(du), at, list + 1 + size);
  }
  list[0] = size;
}

// The examples whose bits are set in `count` words.
void list_examples(const uint32_t* words, size_t stride, size_t count, uint32_t* list) {
  const DU du;
  size_t size = 0;
  for (size_t word = 0; word < count; ++word) {
    for (size_t at = 0; at < 32; at += hn::Lanes(du)) {
      const uint64_t bits = words[word * stride] >> at;
      const auto is_used = hn::LoadMaskBits(du, reinterpret_cast<const uint8_t*>(&bits));
      size += append_lanes(is_used, 32 * word + at, list + 1 + size);
    }
  }
  list[0] = size;
}

}  // namespace ratoon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ratoon {

HWY_EXPORT(encode_example);
HWY_EXPORT(list_inputs);
HWY_EXPORT(list_examples);

namespace {

constexpr size_t kWordBits = 32;
constexpr size_t kLine = 16;  // Floats in a cache line, and in the widest vector.

// Room for the bias and for a list's count and overrun. An odd number of lines keeps the rows of
// one input from crowding a few sets of the cache.
size_t padded(size_t width) { return ((divide_rounding_up(width + 1, kLine) + 1) | 1) * kLine; }

}  // namespace

InputBatch::InputBatch(const InputCoding& coding, size_t examples)
    : coding_(coding),
      size_(examples),
      stride_(padded(coding.zeros.size())),
      values_(examples * stride_, 0),
      lists_(divide_rounding_up(examples, kTileRows) * stride_),
      uses_(divide_rounding_up(examples, kWordBits) * stride_ / kTileRows) {}

void InputBatch::load(size_t block, std::span<const uint8_t* const> inputs) {
  const size_t first = block * kBlockExamples, end = first + examples_in(block);
  const size_t tiles = stride_ / kTileRows, width = coding_.zeros.size();
  const size_t fetched = std::min<size_t>(coding_.example_bytes(), 2048);
  Bytes room;
  for (size_t i = first; i < end; ++i) {
    // Examples lie all over memory, so the processor cannot guess the next ones.
    for (size_t at = 0; i + 2 < end && at < fetched; at += 64) {
      __builtin_prefetch(inputs[i + 2] + at);
    }
    uint32_t* uses = &uses_[i / kWordBits * tiles];
    if (i % kWordBits == 0) std::fill_n(uses, tiles, 0);
    HWY_DYNAMIC_DISPATCH(encode_example)
    (coding_, coding_.unpacked(inputs[i], room), &values_[i * stride_], 1U << (i % kWordBits),
     uses);
    if ((i + 1) % kTileRows != 0 && i + 1 < end) continue;
    const size_t tile = i / kTileRows;
    HWY_DYNAMIC_DISPATCH(list_inputs)
    (&values_[tile * kTileRows * stride_], stride_, i % kTileRows + 1, width + 1,
     &lists_[tile * stride_]);
  }
}

LeftMatrix InputBatch::by_example(size_t block) const {
  const size_t first = block * kBlockExamples;
  return {.values = &values_[first * stride_],
          .rows = examples_in(block),
          .depth = coding_.zeros.size() + 1,
          .row_stride = stride_,
          .depth_stride = 1,
          .lists = &lists_[first / kTileRows * stride_],
          .list_stride = stride_};
}

LeftMatrix InputBatch::by_input(size_t first, size_t count, Buffer<uint32_t>& lists) const {
  const size_t words = divide_rounding_up(size_, kWordBits),
               list_stride = padded(words * kWordBits);
  const size_t tiles = divide_rounding_up(count, kTileRows);
  lists.resize(tiles * list_stride);
  for (size_t tile = 0; tile < tiles; ++tile) {
    HWY_DYNAMIC_DISPATCH(list_examples)
    (&uses_[first / kTileRows + tile], stride_ / kTileRows, words, &lists[tile * list_stride]);
  }
  return {&values_[first], count, size_, 1, stride_, lists.data(), list_stride};
}

}  // namespace ratoon
#endif
