#include "ratoon/data/schema.h"

#include <algorithm>

#include "ratoon/base/error.h"

namespace ratoon {

Schema schema_of(const Dataset& data, const std::vector<std::string>& wanted) {
  std::vector<std::string> classes = data.classes;
  for (const std::string& label : wanted) {
    if (std::ranges::count(classes, label) == 0)
      throw InputError("{}: no example has the label {}", data.name, label);
  }
  if (!wanted.empty())
    std::erase_if(classes,
                  [&](const auto& label) { return std::ranges::count(wanted, label) == 0; });
  if (classes.size() < 2) {
    throw InputError("{}: every example has the label {}; training needs at least 2 classes",
                     data.name, classes.front());
  }
  if (classes.size() > kMaxClasses) {
    throw InputError("{}: there are {} different labels; the limit is {}", data.name,
                     classes.size(), kMaxClasses);
  }
  return {data.shape, std::move(classes)};
}

void check_shape(const Schema& schema, const Dataset& data) {
  const auto extents = [](Shape shape) {
    std::erase(shape, 1);
    return shape;
  };
  const Shape wanted = extents(schema.shape), given = extents(data.shape);
  const bool either_is_flat = wanted.size() == 1 || given.size() == 1;
  if (wanted != given && !(either_is_flat && element_count(wanted) == element_count(given))) {
    throw InputError("{}: its examples are {} bytes, but the model takes {}", data.name,
                     describe(data.shape), describe(schema.shape));
  }
}

MatchedExamples match(const Schema& schema, const Dataset& data) {
  check_shape(schema, data);
  std::vector<size_t> index_of;
  index_of.reserve(data.classes.size());
  for (const std::string& label : data.classes) {
    index_of.push_back(std::ranges::find(schema.classes, label) - schema.classes.begin());
  }
  MatchedExamples matched;
  const size_t width = matched.known.width = data.width();
  for (size_t i = 0; i < data.labels.size(); ++i) {
    const size_t index = index_of[data.labels[i]];
    if (index < schema.classes.size()) {
      matched.known.add(&data.bytes[i * width], static_cast<uint8_t>(index));
    } else {
      ++matched.unknown[data.classes[data.labels[i]]];
    }
  }
  if (matched.known.size() == 0) {
    throw InputError("{}: none of its labels (such as {}) is one of the model's (such as {})",
                     data.name, data.classes.front(), schema.classes.front());
  }
  return matched;
}

}  // namespace ratoon
