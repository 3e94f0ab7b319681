#pragma once

// Writes an ONNX file. The field numbers and type codes are those of onnx.proto.

#include <span>
#include <string>
#include <variant>
#include <vector>

namespace ratoon {

enum class OnnxType { kFloat = 1, kUint8 = 2, kInt8 = 3, kInt64 = 7, kString = 8, kDouble = 11 };

class OnnxGraph {
 public:
  using Name = std::string;
  using Integers = std::vector<int64_t>;
  using Attribute = std::pair<std::string, std::variant<int64_t, std::string>>;

  // The first dimension of inputs and outputs counts the examples, and is not given.
  Name input(const Name& name, OnnxType type, const Integers& extents);
  void output(const Name& name, const Name& value, OnnxType type, const Integers& extents);

  template <class T>
  Name constant(const std::vector<T>& values, const Integers& extents) {
    const OnnxType type = std::is_same_v<T, float>    ? OnnxType::kFloat
                          : std::is_same_v<T, double> ? OnnxType::kDouble
                          : sizeof(T) == 1            ? OnnxType::kInt8
                                                      : OnnxType::kInt64;
    return constant(type,
                    {reinterpret_cast<const char*>(values.data()), std::span(values).size_bytes()},
                    extents);
  }
  template <class T>
  Name row(const std::vector<T>& values) {
    return constant(values, {std::ssize(values)});
  }
  template <class T>
  Name scalar(T value) {
    return constant(std::vector{value}, {});
  }

  Name node(const std::string& op, const std::vector<Name>& inputs,
            const std::vector<Attribute>& attributes = {});
  Name cast(const Name& value, OnnxType type) {
    return node("Cast", {value}, {{"to", static_cast<int64_t>(type)}});
  }

  std::string file(const std::vector<std::pair<std::string, std::string>>& metadata) const;

 private:
  Name constant(OnnxType type, std::string_view bytes, const Integers& extents);
  void add_node(const std::string& op, const std::vector<Name>& inputs, const Name& result,
                const std::vector<Attribute>& attributes);
  void declare(uint32_t field, const Name& name, OnnxType type, const Integers& extents);

  std::string graph_;
  size_t names_ = 0;
  bool has_patterns_ = false;
};

}  // namespace ratoon
