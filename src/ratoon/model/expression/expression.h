#pragma once

// A synthesised program: a typed tree of building blocks, held in prefix order.

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <utility>

#include "ratoon/data/cases/values.h"

namespace ratoon::synth {

struct Type {
  // Kinds of character and tables of replacements occur only inside a program.
  enum Base : uint8_t { kText, kInteger, kBoolean, kKind, kTable, kNumberTable };

  Base base = kText;
  uint8_t depth = 0;  // How many lists are around it.

  static Type of(ValueType type);
  Type list() const { return {base, static_cast<uint8_t>(depth + 1)}; }
  Type item() const { return {base, static_cast<uint8_t>(depth - 1)}; }
  bool is_number() const { return depth == 0 && base != kText && base < kTable; }
  bool operator==(const Type&) const = default;
};

inline constexpr Type kTextType{Type::kText}, kIntegerType{Type::kInteger},
    kBooleanType{Type::kBoolean}, kKindType{Type::kKind}, kTableType{Type::kTable},
    kNumberTableType{Type::kNumberTable};

// The types of the variables that a node can see: the inputs, and then those of the loops around
// it.
using Scope = std::vector<Type>;

struct Node {
  static constexpr uint8_t kConstant = 0, kVariable = 1;

  uint8_t block = kConstant;  // Its place in blocks().
  Type type;
  uint16_t size = 1;  // Nodes in its subtree, itself included.
  uint32_t text_start = 0;
  // A constant's number or its text's size, or a variable's place in the scope. A constant list or
  // table is empty.
  int64_t value = 0;

  bool is_text_constant() const { return block == kConstant && type == kTextType; }
  // Whether its subtree has that variable.
  bool reads(size_t variable) const;
  const Node* argument(size_t index) const {
    const Node* found = this + 1;
    for (; index > 0; --index) found += found->size;
    return found;
  }
};

struct Expression {
  // They bound the stack of everything that walks a tree.
  static constexpr size_t kMostNodes = 160, kMostVariables = 64 + kMostNodes;

  std::vector<Node> nodes;
  std::string texts;  // Of the constants.

  std::string_view text(const Node& constant) const {
    return std::string_view(texts).substr(constant.text_start, constant.value);
  }
  const Node* root() const { return nodes.data(); }
  void clear() { nodes.clear(), texts.clear(); }
  void add_text(std::string_view text);
  void add_number(Type type, int64_t value) { nodes.push_back({.type = type, .value = value}); }
  // One node, without its arguments.
  void add_node(const Expression& source, const Node& node);
  // Once all nodes are there.
  void settle_sizes();
};

// Such as ["field", {"variable": 0}, "-", 2].
nlohmann::json expression_json(const Expression& expression);
// Throws InputError unless it is a well-typed program from those inputs to that output.
Expression parse_expression(const nlohmann::json& json, const Scope& inputs, Type output);

Scope scope_of(const std::vector<ValueType>& inputs);

}  // namespace ratoon::synth
