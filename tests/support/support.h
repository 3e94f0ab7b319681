#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>

#include "ratoon/base/error.h"
#include "ratoon/base/files.h"
#include "ratoon/base/random.h"
#include "ratoon/data/dataset.h"

namespace ratoon {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

// A folder that is removed with all it holds.
class Scratch {
 public:
  Scratch();
  ~Scratch();

  Path operator/(const std::string& name) const { return path_ / name; }
  const Path& path() const { return path_; }
  Path write(const std::string& name, ByteView bytes) const;
  Path write(const std::string& name, std::string_view text) const {
    return write(name, bytes_of(text));
  }

 private:
  Path path_;
};

// The message of the InputError that `action` throws, or "no error".
std::string input_error(const std::function<void()>& action);

// Runs `check` once with each SIMD target that was built and that this machine has.
void on_every_simd_target(const std::function<void()>& check);

Bytes random_bytes(size_t count, Random& random);
// A few bytes are changed, inserted or deleted.
Bytes mutated(Bytes bytes, Random& random);

Dataset byte_data(const Shape& shape, Bytes bytes, Bytes labels);
inline ByteView bytes_in(const Dataset& data) {
  return {data.values.first, data.size() * element_count(data.shape)};
}

// Noisy square images in which each class has its own smooth pattern. The patterns depend only on
// the class and the side, so data sets of different seeds pose the same problem.
Dataset pattern_images(size_t count, size_t side, size_t classes, uint64_t seed);

}  // namespace ratoon
