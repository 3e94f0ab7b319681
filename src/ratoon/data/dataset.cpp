#include "ratoon/data/dataset.h"

#include <fmt/format.h>

#include <functional>
#include <numeric>

namespace ratoon {

size_t element_count(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), size_t{1}, std::multiplies());
}

std::string describe(const Shape& shape) { return fmt::to_string(fmt::join(shape, "x")); }

std::vector<const uint8_t*> inputs_of(const Dataset& data) {
  const size_t width = data.width();
  std::vector<const uint8_t*> inputs(data.size());
  for (size_t i = 0; i < inputs.size(); ++i) inputs[i] = &data.bytes[i * width];
  return inputs;
}

}  // namespace ratoon
