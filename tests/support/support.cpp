#include "support/support.h"

#include <hwy/targets.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "ratoon/data/read/array.h"

namespace ratoon {

Scratch::Scratch() {
  std::string name = (std::filesystem::temp_directory_path() / "ratoon-test-XXXXXX").string();
  path_ = mkdtemp(name.data());
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

Path Scratch::write(const std::string& name, ByteView bytes) const {
  Path path = path_ / name;
  std::filesystem::create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary) << text_of(bytes);
  return path;
}

std::string input_error(const std::function<void()>& action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "no error";
}

void on_every_simd_target(const std::function<void()>& check) {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    check();
  }
  hwy::SetSupportedTargetsForTest(0);
}

Bytes random_bytes(size_t count, Random& random) {
  Bytes bytes(count);
  for (uint8_t& byte : bytes) byte = static_cast<uint8_t>(random.bits());
  return bytes;
}

Bytes mutated(Bytes bytes, Random& random) {
  do {
    const auto at = bytes.begin() + random.below(bytes.size() + 1);
    const auto byte = static_cast<uint8_t>(random.bits());
    if (at == bytes.end() || random.one_in(4)) {
      bytes.insert(at, byte);
    } else if (random.one_in(3)) {
      bytes.erase(at);
    } else {
      *at = random.one_in(2) ? byte : *at ^ (1U << (byte % 8));
    }
  } while (random.one_in(2));
  return bytes;
}

Dataset byte_data(const Shape& shape, Bytes bytes, Bytes labels) {
  Array array{{labels.size()}, numbers_from(std::move(bytes))};
  array.extents.insert(array.extents.end(), shape.begin(), shape.end());
  Dataset data = examples_in(array);
  data.name = "patterns";
  data.target = {.name = "label", .cells = numbers_from(std::move(labels))};
  return data;
}

Dataset pattern_images(size_t count, size_t side, size_t classes, uint64_t seed) {
  const size_t patch = std::max<size_t>(2, side / 8), across = divide_rounding_up(side, patch);
  std::vector<Bytes> patterns;
  for (size_t label = 0; label < classes; ++label) {
    Random random(label, "pattern");
    patterns.push_back(random_bytes(across * across, random));
  }
  Random random(seed, "noise");
  Bytes bytes(count * side * side), labels;
  uint8_t* pixel = bytes.data();
  for (size_t i = 0; i < count; ++i) {
    labels.push_back(i % classes);
    for (size_t at = 0; at < side * side; ++at) {
      *pixel++ = patterns[i % classes][at / side / patch * across + at % side / patch] / 4 * 3 +
                 random.below(64);
    }
  }
  return byte_data({side, side}, bytes, labels);
}

}  // namespace ratoon
