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
// checkpoints depend on their order and types, so each object is saved with a version of its own.
// That is 1 until its function changes, and then says what to expect:
//
//     state(count_, names_);
//     if (state.version(2) >= 2) state(added_later_);
class State {
 public:
  // Checkpoint format 1 stored no versions: all its objects have version 1.
  enum class Versions { kStored, kAllFirst };

  State() = default;
  explicit State(ByteView saved, Versions versions = Versions::kStored)
      : is_loading_(true), versions_(versions), rest_(saved) {}

  bool is_loading() const { return is_loading_; }
  ByteView saved() const { return bytes_of(saved_); }
  // Starts saving afresh, in the same memory.
  void clear() { saved_.clear(); }

  // The version of the object that is being transferred. `latest` is the one that it is saved with.
  int version(uint8_t latest);

  // Loading throws InputError if the bytes run out, or an object is of too late a version.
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
  struct Object {
    size_t version_place = 0;  // In the saved bytes.
    uint8_t version = 1, latest = 1;
  };

  [[noreturn]] static void refuse();
  // The first returns the enclosing object, which the second takes back.
  Object open_object();
  void close_object(Object outer);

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
      const Object outer = open_object();
      field.transfer(*this);
      close_object(outer);
    } else {
      size_t size = field.size();
      transfer(size);
      require(!is_loading_ || size <= rest_.size());
      field.resize(size);
      transfer_items(field);
    }
  }

  bool is_loading_ = false;
  Versions versions_ = Versions::kStored;
  Object object_;
  ByteView rest_;
  std::string saved_;
};

}  // namespace ratoon
