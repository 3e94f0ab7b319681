#include "ratoon/model/expression/expression.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "ratoon/base/error.h"
#include "ratoon/base/text.h"
#include "ratoon/model/expression/block_table.h"

namespace ratoon::synth {
namespace {

using Json = nlohmann::json;

constexpr size_t kDeepestList = 16;

std::optional<Type> fixed_type(char letter) {
  switch (letter) {
    case 't':
    case 'x':
    case 's':
    case 'o': return kTextType;
    case 'i':
    case 'j':
    case 'n': return kIntegerType;
    case 'b': return kBooleanType;
    case 'k': return kKindType;
    case 'e': return kTableType;
    case 'f': return kNumberTableType;
    case 'T': return kTextType.list();
    case 'I': return kIntegerType.list();
    default: return std::nullopt;
  }
}

Json node_json(const Expression& expression, const Node* node) {
  if (node->block == Node::kVariable) return {{"variable", node->value}};
  if (node->block != Node::kConstant) {
    const Block& block = blocks()[node->block];
    Json call = Json::array({block.name});
    for (size_t i = 0; i < block.arguments.size(); ++i)
      call.push_back(node_json(expression, node->argument(i)));
    return call;
  }
  const Type type = node->type;
  if (type == kTextType) return expression.text(*node);
  if (type == kIntegerType) return node->value;
  if (type == kBooleanType) return node->value != 0;
  if (type == kKindType)
    return {
        {"kind", std::ranges::find(character_kinds(), node->value, &CharacterKind::mask)->name}};
  if (type == kTableType) return {{"empty", "table"}};
  if (type == kNumberTableType) return {{"empty", "table of numbers"}};
  constexpr ValueType::Base kBases[] = {ValueType::kString, ValueType::kInteger,
                                        ValueType::kBoolean};
  return {{"empty", describe(ValueType{kBases[type.base], type.depth})}};
}

class ExpressionParser {
 public:
  explicit ExpressionParser(Scope inputs) : scope_(std::move(inputs)) {}

  Type parse(const Json& json) {
    require(result.nodes.size() < Expression::kMostNodes);
    if (json.is_array()) return call(json);
    if (json.is_string()) {
      require(is_utf8(json.get_ref<const std::string&>()));
      result.add_text(json.get_ref<const std::string&>());
    } else if (json.is_boolean()) {
      result.add_number(kBooleanType, json.get<bool>());
    } else if (json.is_number_integer()) {
      result.add_number(kIntegerType, json);
    } else if (json.contains("variable")) {
      const size_t place = json["variable"];
      require(place < scope_.size());
      result.nodes.push_back(
          {.block = Node::kVariable, .type = scope_[place], .value = static_cast<int64_t>(place)});
    } else if (json.contains("kind")) {
      const auto kind = std::ranges::find(character_kinds(), json["kind"].get<std::string>(),
                                          &CharacterKind::name);
      require(kind != character_kinds().end());
      result.add_number(kKindType, kind->mask);
    } else {
      const std::string name = json.at("empty");
      const Type type = name == "table"              ? kTableType
                        : name == "table of numbers" ? kNumberTableType
                                                     : Type::of(parse_type(name));
      require(type.base >= Type::kTable || type.depth > 0);
      result.add_number(type, 0);
    }
    return result.nodes.back().type;
  }

  static void require(bool holds) {
    if (!holds) throw InputError("damaged: its program is not well formed");
  }

  Expression result;

 private:
  Type call(const Json& json) {
    const std::string name = json.at(0);
    const std::optional<uint8_t> number = find_block(name);
    if (!number) throw InputError("this Ratoon has no block {}; upgrade Ratoon", shown(name));
    const Block& block = blocks()[*number];
    require(json.size() == block.arguments.size() + 1);
    const size_t place = result.nodes.size(), outer = scope_.size();
    result.nodes.emplace_back().block = *number;
    Generics generics;
    for (size_t i = 0; i < block.arguments.size(); ++i) {
      if (i == block.body_start) {
        for (const char letter : block.variables) scope_.push_back(generics.type_of(letter));
        require(scope_.size() <= Expression::kMostVariables);
      }
      require(generics.bind(block.arguments[i], parse(json[i + 1])));
    }
    scope_.resize(outer);
    const Type type = generics.type_of(block.result);
    require(type.depth <= kDeepestList);
    return result.nodes[place].type = type;
  }

  Scope scope_;
};

}  // namespace

Type Type::of(ValueType type) {
  const Base base = type.base == ValueType::kString    ? kText
                    : type.base == ValueType::kBoolean ? kBoolean
                                                       : kInteger;
  return {base, static_cast<uint8_t>(type.depth)};
}

Scope scope_of(const std::vector<ValueType>& inputs) {
  Scope scope(inputs.size());
  std::ranges::transform(inputs, scope.begin(), Type::of);
  return scope;
}

bool Generics::bind(char letter, Type type) {
  if (const std::optional<Type> fixed = fixed_type(letter)) return *fixed == type;
  const bool is_list = letter == 'A' || letter == 'C';
  if (type.base > Type::kBoolean || (is_list && type.depth == 0)) return false;
  std::optional<Type>& bound = letter == 'a' || letter == 'A' ? a : c;
  if (!bound) bound = is_list ? type.item() : type;
  return type_of(letter) == type;
}

Type Generics::type_of(char letter) const {
  switch (letter) {
    case 'a': return *a;
    case 'c': return *c;
    case 'A': return a->list();
    case 'C': return c->list();
    default: return *fixed_type(letter);
  }
}

void enter_argument(const Node* node, size_t argument, Scope& scope) {
  const Block& block = blocks()[node->block];
  if (argument < block.body_start) return;
  // A loop's `a` is the item of its first argument, and its `c` is its result.
  const Generics generics{node[1].type.item(), node->type};
  for (const char letter : block.variables) scope.push_back(generics.type_of(letter));
}

void Expression::add_text(std::string_view text) {
  nodes.push_back({.type = kTextType,
                   .text_start = static_cast<uint32_t>(texts.size()),
                   .value = std::ssize(text)});
  texts += text;
}

void Expression::add_node(const Expression& source, const Node& node) {
  if (node.is_text_constant()) return add_text(source.text(node));
  nodes.push_back(node);
}

void Expression::settle_sizes() {
  const std::span<const Block> all = blocks();
  for (size_t at = nodes.size(); at-- > 0;) {
    size_t end = at + 1;
    for (size_t left = all[nodes[at].block].arguments.size(); left > 0; --left)
      end += nodes[end].size;
    nodes[at].size = static_cast<uint16_t>(end - at);
  }
}

bool Node::reads(size_t variable) const {
  return std::any_of(this, this + size, [&](const Node& node) {
    return node.block == kVariable && static_cast<size_t>(node.value) == variable;
  });
}

Json expression_json(const Expression& expression) {
  return node_json(expression, expression.nodes.data());
}

Expression parse_expression(const Json& json, const Scope& inputs, Type output) try {
  ExpressionParser parser(inputs);
  ExpressionParser::require(inputs.size() <= Expression::kMostVariables &&
                            parser.parse(json) == output);
  parser.result.settle_sizes();
  return std::move(parser.result);
} catch (const Json::exception& error) {
  throw InputError("damaged: {}", error.what());
}

}  // namespace ratoon::synth
