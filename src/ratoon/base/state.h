#pragma once

#include <cstring>
#include <optional>
#include <string>

#include "ratoon/base/bytes.h"

namespace ratoon {

// Saves an object's fields as bytes, or loads them again. One function serves both ways:
//
//     void transfer(State& state) { state(count_, names_); }
//
// Fields are numbers, enumerations, optionals, containers, and objects with such a function. Stored
// checkpoints depend on their order and types.
class State {
 public:
  State() = default;
  explicit State(ByteView saved) : is_loading_(true), rest_(saved) {}

  bool is_loading() const { return is_loading_; }
  ByteView saved() const { return bytes_of(saved_); }
  // Starts saving afresh, in the same memory.
  void clear() { saved_.clear(); }

  // Loading throws InputError if the bytes run out.
  template <class... Fields>
  void operator()(Fields&... fields) {
    (transfer(fields), ...);
  }

  // For a container whose size the settings fix.
  template <class Container>
  void same_size(Container&& items) {
    size_t size = std::size(items);
    transfer(size);
    require(size == std::size(items));
    transfer_items(items);
  }

  static void require(bool fits) {
    if (!fits) refuse();
  }

 private:
  [[noreturn]] static void refuse();

  template <class T>
  static constexpr bool kIsPlain = std::is_arithmetic_v<T> || std::is_enum_v<T>;

  void transfer_bytes(void* place, size_t size) {
    if (!is_loading_) return void(saved_.append(static_cast<const char*>(place), size));
    require(size <= rest_.size());
    if (size > 0) std::memcpy(place, rest_.data(), size);
    rest_ = rest_.subspan(size);
  }

  template <class Container>
  void transfer_items(Container& items) {
    if constexpr (requires {
                    requires kIsPlain<std::remove_reference_t<decltype(*std::data(items))>>;
                  }) {
      transfer_bytes(std::data(items), std::size(items) * sizeof *std::data(items));
    } else {
      for (auto& item : items) transfer(item);
    }
  }

  template <class T>
  void transfer(std::optional<T>& field) {
    uint8_t is_set = field.has_value();
    transfer(is_set);
    if (is_set == 0) return field.reset();
    transfer(field ? *field : field.emplace());
  }

  template <class T>
  void transfer(T& field) {
    if constexpr (kIsPlain<T>) {
      transfer_bytes(&field, sizeof field);
    } else if constexpr (requires { field.transfer(*this); }) {
      field.transfer(*this);
    } else {
      size_t size = field.size();
      transfer(size);
      require(!is_loading_ || size <= rest_.size());
      field.resize(size);
      transfer_items(field);
    }
  }

  bool is_loading_ = false;
  ByteView rest_;
  std::string saved_;
};

}  // namespace ratoon
