/* A signal's planes, in integers. This is C99, which the library compiles and the export embeds.
   Each defines the types of a sample and of a cut, and how a CUT is read. */

static inline int32_t sample_at(const plane_sample* x, int length, int t) {
  return x[t < 0 ? 0 : t < length ? t : length - 1];
}

/* Of order 0, x smoothed over that scale. Of order 1 or 2, its first or second difference. */
static inline int32_t plane_value(const plane_sample* x, int length, int t, int scale, int order) {
  const int32_t ahead = sample_at(x, length, t + (order == 2 ? scale : (scale + 1) / 2));
  const int32_t behind = sample_at(x, length, t - (order == 2 ? scale : scale / 2));
  return order == 0   ? (ahead + behind) / 2
         : order == 1 ? ahead - behind
                      : ahead + behind - 2 * (int32_t)x[t];
}

/* The rank of a value among 2^bits - 1 rising cuts, spread over a byte. */
static inline uint8_t plane_level(int32_t value, const plane_cut* cuts, int bits) {
  int rank = 0;
  for (int step = 1 << (bits - 1); step > 0; step >>= 1)
    rank += step * (value > CUT(cuts[rank + step - 1]));
  return (uint8_t)((2 * rank + 1) << (8 - bits) >> 1);
}

/* A missing sample repeats the one before it, or else the first that is there. */
static inline void fill_gaps(plane_sample* x, int length, plane_sample missing) {
  plane_sample held = 0;
  for (int t = length; t-- > 0;) held = x[t] == missing ? held : x[t];
  for (int t = 0; t < length; ++t) x[t] = held = x[t] == missing ? held : x[t];
}
