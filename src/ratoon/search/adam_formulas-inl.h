// Adam's step for the variables in one vector. Include it within a namespace that has `hn`, with
// RATOON_FORMULA defined. See base/one_lane.h.

template <class D, class V>
RATOON_FORMULA void adam_step(D d, AdamPace pace, V gradient, V& mean, V& square, V& variable) {
  constexpr double kEpsilon = 1e-8;
  // So that the averages of an idle variable never turn subnormal and slow.
  constexpr double kTrickle = 1e-16;
  constexpr double kMeanMemory = AdamPace::kMeanMemory, kSquareMemory = AdamPace::kSquareMemory;
  gradient += hn::Set(d, kTrickle);
  mean = hn::MulAdd(mean, hn::Set(d, kMeanMemory), gradient * hn::Set(d, 1 - kMeanMemory));
  square = hn::MulAdd(square, hn::Set(d, kSquareMemory),
                      gradient * gradient * hn::Set(d, 1 - kSquareMemory));
  const V scale = hn::Sqrt(square * hn::Set(d, pace.square_correction)) + hn::Set(d, kEpsilon);
  variable = variable * hn::Set(d, pace.retained) - mean * hn::Set(d, pace.corrected_rate) / scale;
}
