// LaneCode::run, for each SIMD target.

#include <algorithm>

#include "ratoon/machine/lane_code.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ratoon/machine/lane_kernel.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "ratoon/machine/lane_operations-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ratoon::HWY_NAMESPACE {

using D = hn::ScalableTag<uint8_t>;
using V = hn::Vec<D>;

// Each operation is applied to a tile of kVectors vectors of examples at up to kPasses cursor
// positions. Those accumulators fill the registers, and share the cost of one dispatch. With only
// 16 registers, a wide tile beats several passes, since it uses more of the cache's sets. The
// portable target is slow to compile, and so has the smallest tile.
constexpr size_t kVectorLanes = hn::MaxLanes(D());
constexpr size_t kVectors = HWY_TARGET == HWY_EMU128 ? 1 : kVectorLanes == 64 ? 4 : 8;
constexpr size_t kPasses = kVectorLanes == 64 ? 5 : 1;

HWY_INLINE const uint8_t* cells_at(LaneBlock tile, int32_t position) {
  auto index = static_cast<uint32_t>(position);
  // Pins the index to a general register. g++ otherwise takes this minimum in vector registers,
  // which are all in use, and the spills cost a third of the speed.
  asm("" : "+r"(index));
  index = std::min(index, tile.width);
  asm("" : "+r"(index));
  return tile.bytes + index * kLanes;
}

template <Op kOp, Source kSource, size_t kCount>
HWY_INLINE void apply(const Instruction& in, LaneBlock tile, const int32_t* positions,
                      V (&accumulators)[kCount][kVectors]) {
  const D d;
  const V k = hn::Set(d, static_cast<uint8_t>(kSource == Source::kConstant ? in.a : in.b));
#pragma GCC unroll 8
  for (size_t pass = 0; pass < kCount; ++pass) {
    const uint8_t* first = cells_at(tile, positions[pass] + in.a);
    const uint8_t* second = cells_at(tile, positions[pass] + in.b);
#pragma GCC unroll 8
    for (size_t i = 0; i < kVectors; ++i) {
      V s = kSource == Source::kConstant ? k : hn::Load(d, first + i * kVectorLanes);
      if (kSource == Source::kRise) s = hn::SaturatedSub(s, hn::Load(d, second + i * kVectorLanes));
      accumulators[pass][i] = result_of<kOp>(accumulators[pass][i], s, k);
    }
  }
}

template <Op kPool, size_t kCount>
HWY_INLINE void fold(const V (&accumulators)[kCount][kVectors], V (&pooled)[kVectors]) {
#pragma GCC unroll 8
  for (size_t i = 0; i < kVectors; ++i) {
    V a = pooled[i];
#pragma GCC unroll 8
    for (size_t pass = 0; pass < kCount; ++pass) a = result_of<kPool>(a, accumulators[pass][i], a);
    pooled[i] = a;
  }
}

// Runs a sweep's passes kCount at a time, and what is left over in one smaller go.
template <size_t kCount>
HWY_INLINE void run_passes(Op pool, std::span<const Instruction> operations, LaneBlock tile,
                           std::span<const int32_t> positions, const uint8_t* entry,
                           V (&pooled)[kVectors]) {
  for (; positions.size() >= kCount; positions = positions.subspan(kCount)) {
    V accumulators[kCount][kVectors];
#pragma GCC unroll 8
    for (size_t i = 0; i < kVectors; ++i) {
      const V value = hn::Load(D(), entry + i * kVectorLanes);
#pragma GCC unroll 8
      for (size_t pass = 0; pass < kCount; ++pass) accumulators[pass][i] = value;
    }
    for (const Instruction& in : operations) {
      switch (dispatch_key(in.op, in.source)) {
#define RATOON_CASE(op, source)                                              \
  case dispatch_key(Op::op, Source::source):                                 \
    apply<Op::op, Source::source>(in, tile, positions.data(), accumulators); \
    break;
        RATOON_BYTE_OPERATIONS(RATOON_LANE_CASES)
#undef RATOON_CASE
        default: __builtin_unreachable();
      }
    }
#define RATOON_FOLD(op, result) \
  if (pool == Op::op) fold<Op::op>(accumulators, pooled);
    RATOON_BYTE_POOLS(RATOON_FOLD)
#undef RATOON_FOLD
  }
  if constexpr (kCount > 1) {
    if (!positions.empty())
      run_passes<kCount - 1>(pool, operations, tile, positions, entry, pooled);
  }
}

void run_lane_code(const LaneCode& code, LaneBlock block, uint8_t* accumulators) {
  const D d;
  for (size_t lane = 0; lane < kLanes; lane += kVectors * kVectorLanes) {
    const LaneBlock tile{block.bytes + lane, block.width};
    uint8_t* out = accumulators + lane;
    for (size_t i = 0; i < kVectors; ++i) hn::Store(hn::Zero(d), d, out + i * kVectorLanes);
    for (const LaneCode::Unrolled& sweep : code.sweeps()) {
      V pooled[kVectors];
      for (V& value : pooled) value = hn::Set(d, sweep.pool == Op::kLowest ? 255 : 0);
      run_passes<kPasses>(sweep.pool, code.operations(sweep), tile, code.positions(sweep), out,
                          pooled);
      for (size_t i = 0; i < kVectors; ++i) hn::Store(pooled[i], d, out + i * kVectorLanes);
    }
  }
}

}  // namespace ratoon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ratoon {

HWY_EXPORT(run_lane_code);

void LaneCode::run(LaneBlock block, uint8_t* accumulators) const {
  HWY_DYNAMIC_DISPATCH(run_lane_code)(*this, block, accumulators);
}

}  // namespace ratoon
#endif
