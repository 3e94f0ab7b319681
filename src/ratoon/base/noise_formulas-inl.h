// How a key and a position give a random number. Include it within a namespace that has `hn`, with
// RATOON_FORMULA defined. See one_lane.h.

using DU = hn::ScalableTag<uint32_t>;
using DI = hn::ScalableTag<int32_t>;
using DF = hn::ScalableTag<float>;

// Wellons's triple32 hash of the positions, with half of the key added before each of two rounds.
RATOON_FORMULA hn::Vec<DU> hash(uint64_t key, size_t first) {
  const DU d;
  auto x = hn::Iota(d, 0) + hn::Set(d, static_cast<uint32_t>(first + key));
  x = (x ^ hn::ShiftRight<17>(x)) * hn::Set(d, 0xed5ad4bb);
  x += hn::Set(d, static_cast<uint32_t>(key >> 32));
  x = (x ^ hn::ShiftRight<11>(x)) * hn::Set(d, 0xac4c1b51);
  x = (x ^ hn::ShiftRight<15>(x)) * hn::Set(d, 0x31848bab);
  return x ^ hn::ShiftRight<14>(x);
}

// In [0, 1), from the upper 24 bits.
RATOON_FORMULA hn::Vec<DF> uniform(hn::Vec<DU> bits) {
  const DF d;
  const auto whole = hn::BitCast(DI(), hn::ShiftRight<8>(bits));
  return hn::ConvertTo(d, whole) * hn::Set(d, 0x1p-24F);
}

RATOON_FORMULA hn::Vec<DF> draw_vector(uint64_t key, Noise::Law law, size_t first) {
  const DF d;
  const auto bits = hash(key, first);
  if (law == Noise::Law::kUniform) return uniform(bits);
  const auto exponential = hn::Abs(hn::Log(d, hn::Set(d, 1) - uniform(bits)));
  if (law == Noise::Law::kExponential) return exponential;
  if (law == Noise::Law::kLaplace)
    return hn::BitCast(d, hn::BitCast(DU(), exponential) ^ hn::ShiftLeft<31>(bits));
  // The Box-Muller transform.
  const auto angle = uniform(hash(~key, first)) * hn::Set(d, 2 * std::numbers::pi_v<float>);
  return hn::Sqrt(exponential + exponential) * hn::Cos(d, angle);
}
