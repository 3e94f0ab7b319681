#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "ratoon/run/loop.h"

namespace ratoon {

namespace nb = nanobind;

// Options by name, each as it would be typed after its flag.
using Keywords = std::map<std::string, std::string>;

template <class T, class... Constraints>
using Given = nb::ndarray<const T, nb::c_contig, nb::device::cpu, Constraints...>;

inline ByteView view_of(const nb::bytes& bytes) {
  return {static_cast<const uint8_t*>(bytes.data()), bytes.size()};
}
inline nb::bytes to_python(ByteView bytes) { return nb::bytes(bytes.data(), bytes.size()); }

// Takes over the values. Without `columns` the array has one dimension.
template <class T>
nb::ndarray<nb::numpy, T> to_numpy(std::vector<T> values, size_t columns = 0) {
  auto* held = new std::vector<T>(std::move(values));
  const nb::capsule owner(
      held, [](void* vector) noexcept { delete static_cast<std::vector<T>*>(vector); });
  const size_t shape[] = {held->size() / std::max<size_t>(columns, 1), columns};
  return {held->data(), columns > 0 ? 2U : 1U, shape, owner};
}

// Watches a search that runs without the GIL. It keeps the history, lets Python see Ctrl-C, and
// calls `callback` with each validated generation's figures.
class Spectator {
 public:
  explicit Spectator(nb::object callback) : callback_(std::move(callback)) {}

  Hooks hooks() {
    return {.observe = std::bind_front(&Spectator::observe, this),
            .is_stopping = std::bind_front(&Spectator::is_stopping, this)};
  }
  // The history by column, and what Python raised to end the search, if anything.
  nb::dict history();
  nb::object error() const { return error_; }

 private:
  bool observe(const Progress& progress, const Learner& learner);
  bool is_stopping();

  nb::object callback_, error_ = nb::none();
  std::vector<std::pair<std::string, std::vector<double>>> columns_;
  Seconds last_look_{};
};

void bind_search(nb::module_& module);
void bind_models(nb::module_& module);
void bind_programs(nb::module_& module);

}  // namespace ratoon
