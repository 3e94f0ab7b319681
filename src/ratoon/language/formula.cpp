#include "ratoon/language/formula.h"

#include <fmt/format.h>

#include <cstdlib>
#include <functional>
#include <numeric>

#include "ratoon/machine/operations.h"

#define RATOON_RESULT(name, result) \
  if (op == Op::name) return result;

namespace ratoon::scalar {
namespace {

Value result_of(Op op, Value a, Value s, Value k) {
  RATOON_BYTE_OPERATIONS(RATOON_RESULT)
  RATOON_WIDE_OPERATIONS(RATOON_RESULT)
  return a;
}

}  // namespace
}  // namespace ratoon::scalar

namespace ratoon::formula {
namespace {

using Ref = const Formula&;

Formula infix(Ref a, std::string_view sign, Ref b, Binding binding) {
  const auto tighter = static_cast<Binding>(static_cast<int>(binding) + 1);
  return {fmt::format("{} {} {}", a.within(binding), sign, b.within(tighter)), binding,
          a.reads | b.reads};
}

Formula call(std::string_view name, Ref a) {
  return {fmt::format("{}({})", name, a.text), Binding::kCall, a.reads};
}

Formula call(std::string_view name, Ref a, Ref b) {
  return {fmt::format("{}({}, {})", name, a.text, b.text), Binding::kCall, a.reads | b.reads};
}

// min(min(a, b), c) is written min(a, b, c).
Formula chain(std::string_view name, Ref a, Ref b) {
  const bool continues = a.binding == Binding::kCall &&
                         a.text.starts_with(fmt::format("{}(", name)) &&
                         a.text.find(" for ") == std::string::npos;
  if (!continues) return call(name, a, b);
  return {fmt::format("{}, {})", a.text.substr(0, a.text.size() - 1), b.text), Binding::kCall,
          a.reads | b.reads};
}

Formula Add(Ref a, Ref b) { return a.constant == 0 ? b : infix(a, "+", b, Binding::kSum); }
Formula Sub(Ref a, Ref b) { return infix(a, "-", b, Binding::kSum); }
Formula Mul(Ref a, Ref b) { return infix(a, "*", b, Binding::kProduct); }
Formula Div(Ref a, Ref b) { return call("div", a, b); }
Formula Mod(Ref a, Ref b) { return call("mod", a, b); }
Formula Min(Ref a, Ref b) { return chain("min", a, b); }
Formula Max(Ref a, Ref b) { return chain("max", a, b); }
Formula And(Ref a, Ref b) { return infix(a, "&", b, Binding::kAnd); }
Formula Or(Ref a, Ref b) { return infix(a, "|", b, Binding::kOr); }
Formula Xor(Ref a, Ref b) { return infix(a, "^", b, Binding::kXor); }
Formula Invert(Ref a) { return Sub(255, a); }
Formula SaturatedAdd(Ref a, Ref b) {
  return call("clamp", a.text == b.text ? Mul(2, a) : Add(a, b));
}
Formula SaturatedSub(Ref a, Ref b) { return call("clamp", Sub(a, b)); }
Formula AverageRound(Ref a, Ref b) { return call("avg", a, b); }
Formula Distance(Ref a, Ref b) { return call("abs", Sub(a, b)); }
Formula Root(Ref a) { return call("root", a); }
Formula ApplyGain(Ref a, Ref gain) {
  return call("clamp", infix(Mul(a, gain), "//", 1 << kGainBits, Binding::kProduct));
}
Formula KeepIfEqual(Ref a, Ref left, Ref right) {
  return Mul(a, infix(left, "==", right, Binding::kComparison));
}
Formula KeepIfAtLeast(Ref a, Ref left, Ref right) {
  return Mul(a, left.constant ? infix(right, "<=", left, Binding::kComparison)
                              : infix(left, ">=", right, Binding::kComparison));
}

Formula result_of(Op op, Ref a, Ref s, Ref k) {
  RATOON_BYTE_OPERATIONS(RATOON_RESULT)
  RATOON_WIDE_OPERATIONS(RATOON_RESULT)
#undef RATOON_RESULT
  return a;
}

}  // namespace

Formula::Formula(int64_t value)
    : text(std::to_string(value)), binding(Binding::kName), constant(value) {}

std::string Formula::within(Binding context) const {
  return binding >= context ? text : "(" + text + ")";
}

Formula apply(Op op, const Formula& accumulator, const Formula& source, int32_t second_operand) {
  if (accumulator.constant && source.constant) {
    return scalar::result_of(op, *accumulator.constant, *source.constant, second_operand);
  }
  return result_of(op, accumulator, source, second_operand);
}

Affine Affine::plus(const std::string& name, int64_t factor) const {
  Affine sum = *this;
  if (factor != 0) sum.terms.emplace_back(name, factor);
  return sum;
}

Formula Affine::formula() const {
  Formula sum = constant;
  for (const auto& [name, factor] : terms) {
    const Formula variable(name, Binding::kName);
    const Formula term = std::abs(factor) == 1 ? variable : Mul(std::abs(factor), variable);
    sum = factor > 0 ? Add(sum, term) : Sub(sum, term);
  }
  return sum;
}

std::string Affine::coordinates(const std::vector<size_t>& shape) const {
  std::vector<std::string> indices;
  Affine left = *this;
  for (auto extent = shape.begin(); extent != shape.end(); ++extent) {
    const int64_t unit = std::accumulate(extent + 1, shape.end(), int64_t{1}, std::multiplies());
    Affine along{left.constant / unit, {}};
    left.constant %= unit;
    // A stride counts as the nearest whole number of rows, so 27 in 28 is one down and one back.
    for (auto& [name, factor] : left.terms) {
      const int64_t steps = (factor + (factor > 0 ? 1 : -1) * (unit / 2)) / unit;
      along = along.plus(name, steps);
      factor -= steps * unit;
    }
    indices.push_back(along.formula().text);
  }
  return fmt::to_string(fmt::join(indices, ", "));
}

std::string literal(std::string_view text, bool as_bytes) {
  std::string literal = as_bytes ? "b\"" : "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') literal += '\\';
    const auto byte = static_cast<uint8_t>(c);
    literal += c == '\n'                    ? "\\n"
               : byte < ' ' || byte == 0x7F ? fmt::format("\\x{:02x}", byte)
                                            : std::string(1, c);
  }
  return literal + '"';
}

}  // namespace ratoon::formula
