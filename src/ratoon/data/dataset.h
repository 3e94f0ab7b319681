#pragma once

#include <string>
#include <vector>

#include "ratoon/base/buffer.h"
#include "ratoon/base/bytes.h"

namespace ratoon {

inline constexpr size_t kMaxClasses = 256;
inline constexpr size_t kMaxExampleBytes = size_t{1} << 22;
inline constexpr size_t kMaxExamples = size_t{1} << 31;

// The extent of one example along each dimension, slowest first.
using Shape = std::vector<size_t>;
size_t element_count(const Shape& shape);
std::string describe(const Shape& shape);

// Examples of equal size, one after another, with their labels if they have any.
struct Dataset {
  std::string name;  // Where it came from, for messages.
  Shape shape;
  Buffer<uint8_t> bytes;
  std::vector<std::string> classes;  // The distinct labels, in sorted order.
  std::vector<uint32_t> labels;      // Each example's index into `classes`.

  size_t width() const { return element_count(shape); }
  size_t size() const { return bytes.size() / width(); }
};

// A choice of examples in some order, whose labels are a model's class indices. It points into a
// Dataset, which must outlive it.
struct Examples {
  size_t width = 0;
  std::vector<const uint8_t*> inputs;
  std::vector<uint8_t> labels;

  size_t size() const { return inputs.size(); }
  void add(const uint8_t* input, uint8_t label) {
    inputs.push_back(input);
    labels.push_back(label);
  }
};

// The start of each example's bytes.
std::vector<const uint8_t*> inputs_of(const Dataset& data);

}  // namespace ratoon
