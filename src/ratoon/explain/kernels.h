#pragma once

// Arithmetic on rows of examples side by side. Every count of lanes is a multiple of kStripLanes.

#include <cstring>

#include "ratoon/base/buffer.h"
#include "ratoon/machine/sensor.h"

namespace ratoon::explain {

// A Buffer's own `assign` writes one number at a time.
inline void assign_zeros(Buffer<float>& values, size_t count) {
  values.resize(count);
  std::memset(values.data(), 0, count * sizeof(float));
}

void widen_bytes(const uint8_t* bytes, float zero, size_t lanes, float* out);
void widen_integers(const int32_t* integers, size_t lanes, float* out);
void subtract_bytes(const uint8_t* bytes, const uint8_t* others, size_t lanes, float* out);
void add_scaled(const float* values, float factor, size_t lanes, float* sums);

// `pieces` has `count` rows, each the sensor's pool over some of its passes. Each becomes its share
// of the sensor's reading: in proportion for a sum, and all for the highest.
void share_reading(const Sensor& sensor, float* pieces, size_t count, size_t lanes);

// Row (f, c) of `out`, at steps of `stride`, becomes the sum over u of row (f, u) of `values` times
// row (u, c) of `factors`.
void sum_products(const float* values, size_t features, const float* factors, size_t units,
                  size_t outputs, size_t lanes, float* out, size_t stride);
// Multiplies `rows` rows by the slope of the line from (sum0, activation0) to each lane's.
void scale_by_secant(const float* sums, float sum0, const float* activations, float activation0,
                     size_t rows, size_t lanes, float* factors);

// Turns a row of points for each output into probabilities: the softmax of `scale` times those,
// plus the offsets. `highest` gets each lane's highest.
void take_softmax(float* points, float scale, std::span<const float> offsets, size_t lanes,
                  float* highest);

struct ByteSums {
  size_t count = 0, sum = 0, squares = 0;
};
// Of the bytes that are over `least`. Any count will do.
ByteSums sums_above(ByteView bytes, uint8_t least);

// Rounds `values` less `mean`, and takes the results from `rest`. Any count will do.
void round_points(const float* values, float mean, size_t count, int32_t* points, int32_t* rest);

}  // namespace ratoon::explain
