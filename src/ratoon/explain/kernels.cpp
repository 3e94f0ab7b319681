#include "ratoon/explain/kernels.h"

#include <algorithm>
#include <cmath>

#include "ratoon/machine/operations.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ratoon/explain/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// This must come after the two above.
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace ratoon::explain::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using DF = hn::CappedTag<float, 16>;
using DI = hn::RebindToSigned<DF>;
using Floats = hn::Vec<DF>;
constexpr size_t kStep = hn::MaxLanes(DF());

HWY_INLINE Floats splat(float value) { return hn::Set(DF(), value); }
HWY_INLINE Floats load(const float* values) { return hn::LoadU(DF(), values); }
HWY_INLINE void store(Floats values, float* out) { hn::StoreU(values, DF(), out); }
HWY_INLINE hn::Vec<DI> load(const uint8_t* bytes) {
  return hn::PromoteTo(DI(), hn::LoadU(hn::Rebind<uint8_t, DF>(), bytes));
}

void widen_kernel(const uint8_t* bytes, float zero, size_t lanes, float* out) {
  for (size_t i = 0; i < lanes; i += kStep)
    store(hn::ConvertTo(DF(), load(bytes + i)) - splat(zero), out + i);
}

void integers_kernel(const int32_t* integers, size_t lanes, float* out) {
  for (size_t i = 0; i < lanes; i += kStep)
    store(hn::ConvertTo(DF(), hn::LoadU(DI(), integers + i)), out + i);
}

void subtract_kernel(const uint8_t* bytes, const uint8_t* others, size_t lanes, float* out) {
#pragma GCC unroll 4
  for (size_t i = 0; i < lanes; i += kStep)
    store(hn::ConvertTo(DF(), load(bytes + i) - load(others + i)), out + i);
}

void add_kernel(const float* values, float factor, size_t lanes, float* sums) {
  for (size_t i = 0; i < lanes; i += kStep)
    store(hn::MulAdd(load(values + i), splat(factor), load(sums + i)), sums + i);
}

void share_kernel(const Sensor& sensor, float* pieces, size_t count, size_t lanes) {
  // Pieces that are all 0 then share alike.
  constexpr float kTrace = 1.0F / 1024;
  const bool takes_highest = sensor.pool == Op::kHighest;
  const Scaling scaling = sensor.scaling;
  for (float* first = pieces; first < pieces + lanes; first += kStep) {
    float* const end = first + count * lanes;
    Floats pooled = splat(0);
    for (float* piece = first; piece < end; piece += lanes)
      pooled = takes_highest ? hn::Max(pooled, load(piece)) : pooled + load(piece);
    Floats reading = sensor.pool == Op::kAddUp ? pooled : hn::Min(pooled, splat(255));
    if (scaling.takes_root) reading = hn::Floor(hn::Sqrt(reading));
    if (scaling.gain > 0) {
      reading = (reading - splat(scaling.offset)) * splat(scaling.gain / float{1 << kGainBits});
      reading = hn::Min(hn::Max(hn::Floor(reading), splat(0)), splat(255));
    }
    const auto claim = [&](const float* piece) HWY_ATTR {
      return takes_highest ? hn::IfThenElseZero(load(piece) == pooled, splat(1))
                           : load(piece) + splat(kTrace);
    };
    Floats claims = splat(0);
    for (float* piece = first; piece < end; piece += lanes) claims += claim(piece);
    const Floats per_claim = reading / claims;
    for (float* piece = first; piece < end; piece += lanes)
      store(count == 1 ? reading : claim(piece) * per_claim, piece);
  }
}

// Two features, two outputs and two vectors at a time. An odd last one is simply done twice.
void products_kernel(const float* values, size_t features, const float* factors, size_t units,
                     size_t outputs, size_t lanes, float* out, size_t stride) {
  for (size_t output = 0; output < outputs; output += 2) {
    const size_t own_outputs[] = {output, std::min(output + 1, outputs - 1)};
    for (size_t feature = 0; feature < features; feature += 2) {
      const size_t own_features[] = {feature, std::min(feature + 1, features - 1)};
      for (size_t first = 0; first < lanes; first += 2 * kStep) {
        Floats sums[8];
        for (Floats& sum : sums) sum = splat(0);
        for (size_t unit = 0; unit < units; ++unit) {
#pragma GCC unroll 8
          for (size_t i = 0; i < 8; ++i) {
            const size_t lane = first + i / 4 * kStep;
            sums[i] = hn::MulAdd(
                load(values + (own_features[i / 2 % 2] * units + unit) * lanes + lane),
                load(factors + (unit * outputs + own_outputs[i % 2]) * lanes + lane), sums[i]);
          }
        }
#pragma GCC unroll 8
        for (size_t i = 0; i < 8; ++i) {
          const size_t row = own_features[i / 2 % 2] * outputs + own_outputs[i % 2];
          store(sums[i], out + row * stride + first + i / 4 * kStep);
        }
      }
    }
  }
}

void secant_kernel(const float* sums, float sum0, const float* activations, float activation0,
                   size_t rows, size_t lanes, float* factors) {
  // Over a shorter run, rounding would decide the slope.
  constexpr float kShortestRun = 1e-4F;
  for (size_t i = 0; i < lanes; i += kStep) {
    const Floats run = load(sums + i) - splat(sum0);
    const Floats slope = hn::IfThenElseZero(hn::Abs(run) > splat(kShortestRun),
                                            (load(activations + i) - splat(activation0)) / run);
    for (size_t row = 0; row < rows; ++row)
      store(load(factors + row * lanes + i) * slope, factors + row * lanes + i);
  }
}

void softmax_kernel(float* points, float scale, std::span<const float> offsets, size_t lanes,
                    float* highest) {
  constexpr float kLeastExponent = -40;  // Subnormal numbers would be slow.
  for (size_t i = 0; i < lanes; i += kStep) {
    float* const first = points + i;
    float* const end = first + offsets.size() * lanes;
    Floats top = splat(-HUGE_VALF), total = splat(0);
    for (size_t output = 0; output < offsets.size(); ++output) {
      const Floats logit = load(first + output * lanes) * splat(scale) + splat(offsets[output]);
      top = hn::Max(top, logit);
      store(logit, first + output * lanes);
    }
    for (float* at = first; at < end; at += lanes) {
      store(hn::Exp(DF(), hn::Max(load(at) - top, splat(kLeastExponent))), at);
      total += load(at);
    }
    top = splat(0);
    for (float* at = first; at < end; at += lanes) {
      store(load(at) / total, at);
      top = hn::Max(top, load(at));
    }
    store(top, highest + i);
  }
}

// The compiler makes vectors of this loop.
ByteSums sums_kernel(ByteView bytes, uint8_t least) {
  constexpr size_t kMostIn32Bits = 1 << 16;
  ByteSums all;
  for (size_t first = 0; first < bytes.size(); first += kMostIn32Bits) {
    uint32_t count = 0, sum = 0, squares = 0;
    for (const uint8_t byte : bytes.subspan(first, std::min(kMostIn32Bits, bytes.size() - first))) {
      const uint8_t kept = byte > least ? byte : 0;
      count += byte > least;
      sum += kept;
      squares += kept * kept;
    }
    all = {all.count + count, all.sum + sum, all.squares + squares};
  }
  return all;
}

// The sums wrap around, as tallies do.
template <class D>
HWY_INLINE void round_some(D d, const float* values, float mean, int32_t* points, int32_t* rest) {
  const hn::RebindToSigned<D> di;
  const hn::RebindToUnsigned<D> du;
  const auto rounded = hn::NearestInt(hn::LoadU(d, values) - hn::Set(d, mean));
  hn::StoreU(rounded, di, points);
  hn::StoreU(hn::BitCast(di, hn::BitCast(du, hn::LoadU(di, rest)) - hn::BitCast(du, rounded)), di,
             rest);
}

void round_kernel(const float* values, float mean, size_t count, int32_t* points, int32_t* rest) {
  size_t i = 0;
  for (; i + kStep <= count; i += kStep) round_some(DF(), values + i, mean, points + i, rest + i);
  for (; i < count; ++i)
    round_some(hn::CappedTag<float, 1>(), values + i, mean, points + i, rest + i);
}

}  // namespace ratoon::explain::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ratoon::explain {

HWY_EXPORT(widen_kernel);
HWY_EXPORT(integers_kernel);
HWY_EXPORT(subtract_kernel);
HWY_EXPORT(add_kernel);
HWY_EXPORT(share_kernel);
HWY_EXPORT(products_kernel);
HWY_EXPORT(secant_kernel);
HWY_EXPORT(softmax_kernel);
HWY_EXPORT(sums_kernel);
HWY_EXPORT(round_kernel);

void widen_bytes(const uint8_t* bytes, float zero, size_t lanes, float* out) {
  HWY_DYNAMIC_DISPATCH(widen_kernel)(bytes, zero, lanes, out);
}

void widen_integers(const int32_t* integers, size_t lanes, float* out) {
  HWY_DYNAMIC_DISPATCH(integers_kernel)(integers, lanes, out);
}

void subtract_bytes(const uint8_t* bytes, const uint8_t* others, size_t lanes, float* out) {
  HWY_DYNAMIC_DISPATCH(subtract_kernel)(bytes, others, lanes, out);
}

void add_scaled(const float* values, float factor, size_t lanes, float* sums) {
  HWY_DYNAMIC_DISPATCH(add_kernel)(values, factor, lanes, sums);
}

void share_reading(const Sensor& sensor, float* pieces, size_t count, size_t lanes) {
  HWY_DYNAMIC_DISPATCH(share_kernel)(sensor, pieces, count, lanes);
}

void sum_products(const float* values, size_t features, const float* factors, size_t units,
                  size_t outputs, size_t lanes, float* out, size_t stride) {
  HWY_DYNAMIC_DISPATCH(products_kernel)(values, features, factors, units, outputs, lanes, out,
                                        stride);
}

void scale_by_secant(const float* sums, float sum0, const float* activations, float activation0,
                     size_t rows, size_t lanes, float* factors) {
  HWY_DYNAMIC_DISPATCH(secant_kernel)(sums, sum0, activations, activation0, rows, lanes, factors);
}

void take_softmax(float* points, float scale, std::span<const float> offsets, size_t lanes,
                  float* highest) {
  HWY_DYNAMIC_DISPATCH(softmax_kernel)(points, scale, offsets, lanes, highest);
}

ByteSums sums_above(ByteView bytes, uint8_t least) {
  return HWY_DYNAMIC_DISPATCH(sums_kernel)(bytes, least);
}

void round_points(const float* values, float mean, size_t count, int32_t* points, int32_t* rest) {
  HWY_DYNAMIC_DISPATCH(round_kernel)(values, mean, count, points, rest);
}

}  // namespace ratoon::explain
#endif
