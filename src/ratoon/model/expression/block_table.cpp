#include "ratoon/model/expression/block_table.h"

#include <algorithm>
#include <cstring>
#include <tuple>
#include <utility>

#include "ratoon/model/expression/evaluator.h"
#include "ratoon/model/expression/unicode.h"

namespace ratoon::synth {
namespace c99 {
#include "ratoon/model/expression/blocks.h"
}  // namespace c99

// How each block gets its arguments. Most are a call into blocks.h.
struct Semantics {
  // A step stands for this many bytes or items of a block's first argument, and for each further
  // so many of the second, which may be sought at every place in the first.
  static constexpr int64_t kItemsPerStep = 8, kSoughtPerStep = 32;

  static Datum value(Evaluator& e, const Node* node) {
    if (node->block == Node::kVariable) return e.variables_[node->value];
    if (node->block == Node::kConstant) return {e.texts_ + node->text_start, node->value};
    if (--e.steps_ < 0) return c99::fail(&e.work_);
    return e.blocks_[node->block].apply(e, node);
  }

  template <class Result, class... Parameters>
  static Datum call(Result (*function)(Parameters...), Evaluator& e, const Node* node) {
    const Node* next = node + 1;
    int64_t steps = 0;
    const auto argument = [&]<class T>(std::type_identity<T>) -> T {
      if constexpr (std::is_same_v<T, c99::Work*>) {
        return &e.work_;
      } else {
        const Node* own = std::exchange(next, next + next->size);
        const Datum datum = value(e, own);
        if constexpr (std::is_same_v<T, Datum>) {
          if (own->type.is_number()) return datum;
          steps =
              own == node + 1 ? datum.n / kItemsPerStep : steps * (1 + datum.n / kSoughtPerStep);
          return datum;
        } else {
          return datum.n;
        }
      }
    };
    // Braces take the arguments in order.
    const std::tuple<Parameters...> arguments{argument(std::type_identity<Parameters>())...};
    e.steps_ -= steps;
    if (e.steps_ < 0) return c99::fail(&e.work_);
    if constexpr (std::is_same_v<Result, Datum>) {
      return std::apply(function, arguments);
    } else {
      return c99::boxed(std::apply(function, arguments));
    }
  }

  template <auto kFunction>
  [[gnu::flatten]] static Datum apply(Evaluator& e, const Node* node) {
    return call(kFunction, e, node);
  }

  static bool holds(Evaluator& e, const Node* node) { return value(e, node).n != 0; }

  static Datum choose(Evaluator& e, const Node* node) {
    return value(e, node->argument(holds(e, node + 1) ? 1 : 2));
  }
  static Datum both(Evaluator& e, const Node* node) {
    return c99::boxed(holds(e, node + 1) && holds(e, node->argument(1)));
  }
  static Datum either(Evaluator& e, const Node* node) {
    return c99::boxed(holds(e, node + 1) || holds(e, node->argument(1)));
  }
  static Datum opposite(Evaluator& e, const Node* node) { return c99::boxed(!holds(e, node + 1)); }
  static Datum equal(Evaluator& e, const Node* node) {
    const Type type = node[1].type;
    const Datum left = value(e, node + 1), right = value(e, node->argument(1));
    if (!type.is_number()) e.steps_ -= left.n / kItemsPerStep;
    return c99::boxed(c99::equal(left, right, type.depth, type.base == Type::kText));
  }

  // The variables of a loop, for as long as it runs.
  struct Frame {
    Frame(Evaluator& evaluator, size_t count)
        : e(evaluator),
          outer(std::exchange(e.depth_, e.depth_ + count)),
          at(&e.variables_[outer]) {}
    ~Frame() { e.depth_ = outer; }
    bool may_go_on() const {
      if (--e.steps_ < 0) e.work_.failed = 1;
      return e.work_.failed == 0;
    }

    Evaluator& e;
    size_t outer;
    Datum* at;
  };

  enum Collect { kResults, kItems, kPlaces };

  template <Collect kWhat>
  static Datum each(Evaluator& e, const Node* node) {
    const Datum list = value(e, node + 1);
    const Node* body = node->argument(1);
    Datum* kept = c99::reserve(&e.work_, list.n);
    const Frame frame(e, 2);
    int64_t count = 0;
    for (int64_t i = 0; i < list.n && frame.may_go_on(); ++i) {
      frame.at[0] = c99::boxed(i);
      frame.at[1] = items_in(list)[i];
      const Datum result = value(e, body);
      if (kWhat == kResults) {
        kept[count++] = result;
      } else if (result.n != 0) {
        kept[count++] = frame.at[kWhat == kItems ? 1 : 0];
      }
    }
    return kept != nullptr ? Datum{kept, count} : c99::nothing();
  }

  static Datum fold(Evaluator& e, const Node* node) {
    const Datum list = value(e, node + 1), start = value(e, node->argument(1));
    const Node* body = node->argument(2);
    const Frame frame(e, 3);
    frame.at[2] = start;
    for (int64_t i = 0; i < list.n && frame.may_go_on(); ++i) {
      frame.at[0] = c99::boxed(i);
      frame.at[1] = items_in(list)[i];
      frame.at[2] = value(e, body);
    }
    return frame.at[2];
  }

  static Datum iterate(Evaluator& e, const Node* node) {
    const Datum first = value(e, node + 1), second = value(e, node->argument(1));
    const Node *next_first = node->argument(2), *next_second = node->argument(3);
    const Frame frame(e, 2);
    frame.at[0] = first;
    frame.at[1] = second;
    for (int64_t passes = 1; frame.at[1].n != 0 && frame.may_go_on(); ++passes) {
      const Datum a = value(e, next_first), b = value(e, next_second);
      if (passes == kMostPasses || (a.n == frame.at[0].n && b.n == frame.at[1].n))
        return c99::fail(&e.work_);
      frame.at[0] = a;
      frame.at[1] = b;
    }
    return frame.at[0];
  }
};

namespace {

template <class Result, class... Parameters>
constexpr bool takes_work(Result (*)(Parameters...)) {
  return (std::is_same_v<Parameters, c99::Work*> || ...);
}

template <auto kFunction>
constexpr Block plain(std::string_view name, char result, std::string_view arguments,
                      std::string_view python = "", Precedence precedence = kAtom) {
  return {name,
          result,
          arguments,
          arguments.size(),
          "",
          Semantics::apply<kFunction>,
          takes_work(kFunction),
          python,
          precedence};
}

constexpr Block special(std::string_view name, char result, std::string_view arguments,
                        Datum (*apply)(Evaluator&, const Node*), std::string_view python,
                        Precedence precedence) {
  return {name, result, arguments, arguments.size(), "", apply, false, python, precedence};
}

constexpr Block loop(std::string_view name, char result, std::string_view arguments,
                     size_t body_start, std::string_view variables,
                     Datum (*apply)(Evaluator&, const Node*), std::string_view python) {
  return {name, result, arguments, body_start, variables, apply, true, python, kAtom};
}

#define RATOON_BLOCK(name, ...) plain<c99::name>(#name, __VA_ARGS__)

constexpr Block kBlocks[] = {
    special("constant", 'a', "", nullptr, "", kAtom),
    special("variable", 'a', "", nullptr, "", kAtom),

    RATOON_BLOCK(concat, 't', "xx", "@0 + @1", kSum),
    RATOON_BLOCK(field, 't', "tsn"),
    RATOON_BLOCK(fields_from, 't', "tsn"),
    RATOON_BLOCK(fields_before, 't', "tsn"),
    RATOON_BLOCK(run, 't', "tkn"),
    RATOON_BLOCK(before_run, 't', "tkn"),
    RATOON_BLOCK(through_run, 't', "tkn"),
    RATOON_BLOCK(from_run, 't', "tkn"),
    RATOON_BLOCK(after_run, 't', "tkn"),
    RATOON_BLOCK(keep, 't', "tk"),
    RATOON_BLOCK(discard, 't', "tk"),
    RATOON_BLOCK(only, 't', "ts"),
    RATOON_BLOCK(without, 't', "ts"),
    RATOON_BLOCK(trim, 't', "t"),
    RATOON_BLOCK(take, 't', "tn"),
    RATOON_BLOCK(drop, 't', "tn"),
    RATOON_BLOCK(part, 't', "tnn"),
    RATOON_BLOCK(character_at, 't', "tn"),
    RATOON_BLOCK(upper, 't', "t"),
    RATOON_BLOCK(lower, 't', "t"),
    RATOON_BLOCK(capitalize, 't', "t"),
    RATOON_BLOCK(title, 't', "t"),
    RATOON_BLOCK(reverse, 't', "t"),
    RATOON_BLOCK(replace, 't', "tso"),
    RATOON_BLOCK(repeat, 't', "xn", "@0 * #1", kProduct),
    RATOON_BLOCK(pad_left, 't', "tno"),
    RATOON_BLOCK(pad_right, 't', "tno"),
    RATOON_BLOCK(look_up, 't', "te"),
    RATOON_BLOCK(entry, 'e', "eso"),
    RATOON_BLOCK(look_up_number, 'i', "tfn"),
    RATOON_BLOCK(number_entry, 'f', "fsn"),

    RATOON_BLOCK(decimal, 't', "i", "str($0)"),
    RATOON_BLOCK(padded, 't', "in"),
    RATOON_BLOCK(thousands, 't', "io"),
    RATOON_BLOCK(rounded, 't', "tn"),
    RATOON_BLOCK(month_name, 't', "i"),
    RATOON_BLOCK(character, 't', "i"),
    RATOON_BLOCK(number, 'i', "tn"),
    RATOON_BLOCK(month_number, 'i', "t"),
    RATOON_BLOCK(code, 'i', "t"),
    RATOON_BLOCK(length, 'i', "t"),
    RATOON_BLOCK(find, 'i', "ts"),
    RATOON_BLOCK(count, 'i', "ts"),

    RATOON_BLOCK(add, 'i', "ij", "@0 + #1", kSum),
    RATOON_BLOCK(subtract, 'i', "jj", "@0 - #1", kSum),
    RATOON_BLOCK(multiply, 'i', "ij", "@0 * #1", kProduct),
    RATOON_BLOCK(divide, 'i', "ij", "@0 // #1", kProduct),
    RATOON_BLOCK(modulo, 'i', "ij", "@0 % #1", kProduct),
    RATOON_BLOCK(minimum, 'i', "ij", "min($0, $1)"),
    RATOON_BLOCK(maximum, 'i', "ij", "max($0, $1)"),
    RATOON_BLOCK(absolute, 'i', "i", "abs($0)"),

    RATOON_BLOCK(less, 'b', "ij", "#0 < #1", kComparison),
    RATOON_BLOCK(greater, 'b', "ij", "#0 > #1", kComparison),
    RATOON_BLOCK(contains, 'b', "xs"),
    RATOON_BLOCK(starts_with, 'b', "ts"),
    RATOON_BLOCK(ends_with, 'b', "ts"),
    RATOON_BLOCK(is_all, 'b', "tk"),
    special("equal", 'b', "aa", Semantics::equal, "#0 == #1", kComparison),
    special("not", 'b', "b", Semantics::opposite, "not @0", kNot),
    special("and", 'b', "bb", Semantics::both, "@0 and @1", kAnd),
    special("or", 'b', "bb", Semantics::either, "@0 or @1", kOr),
    special("if", 'c', "bcc", Semantics::choose, "#1 if #0 else @2", kChoice),

    RATOON_BLOCK(split, 'T', "ts"),
    RATOON_BLOCK(runs, 'T', "tk"),
    RATOON_BLOCK(characters, 'T', "t"),
    RATOON_BLOCK(join, 't', "To", "@1.join($0)"),
    RATOON_BLOCK(codes, 'I', "t"),
    RATOON_BLOCK(digits, 'I', "i"),
    RATOON_BLOCK(interval, 'I', "jj", "list(range($0, $1))"),
    RATOON_BLOCK(in_order, 'I', "I", "sorted($0)"),
    RATOON_BLOCK(running_totals, 'I', "I"),
    RATOON_BLOCK(total_of, 'i', "I", "sum($0)"),
    RATOON_BLOCK(lowest, 'i', "I", "min($0, default=0)"),
    RATOON_BLOCK(highest, 'i', "I", "max($0, default=0)"),
    RATOON_BLOCK(place_of_lowest, 'i', "I"),
    RATOON_BLOCK(place_of_highest, 'i', "I"),
    RATOON_BLOCK(size_of, 'i', "A", "len($0)"),
    RATOON_BLOCK(item, 'a', "An", "item($0, $1, %z)"),
    RATOON_BLOCK(items_before, 'A', "Aj", "@0[:$1]"),
    RATOON_BLOCK(items_from, 'A', "Aj", "@0[$1:]"),
    RATOON_BLOCK(backwards, 'A', "A", "@0[::-1]"),
    RATOON_BLOCK(chain, 'A', "AA", "@0 + @1", kSum),
    RATOON_BLOCK(single, 'A', "a", "[$0]"),

    loop("map", 'C', "Ac", 1, "na", Semantics::each<Semantics::kResults>, "[$1 %f]"),
    loop("filter", 'A', "Ab", 1, "na", Semantics::each<Semantics::kItems>, "[%1 %f if ?1]"),
    loop("places", 'I', "Ab", 1, "na", Semantics::each<Semantics::kPlaces>, "[%0 %f if ?1]"),
    loop("fold", 'c', "Acc", 2, "nac", Semantics::fold, "fold($0, $1, lambda %0, %1, %2: $2)"),
    loop("iterate", 'i', "iijj", 2, "ii", Semantics::iterate,
         "iterate($0, $1, lambda %0, %1: ($2, $3))"),
};

#undef RATOON_BLOCK

constexpr CharacterKind kCharacterKinds[] = {
    {"digits", c99::DIGIT},
    {"letters", c99::CAPITAL | c99::SMALL},
    {"letters and digits", c99::CAPITAL | c99::SMALL | c99::DIGIT},
    {"capitals", c99::CAPITAL},
    {"all but spaces", c99::CAPITAL | c99::SMALL | c99::DIGIT | c99::POINT | c99::SIGN},
    {"digits and points", c99::DIGIT | c99::POINT},
    {"small letters", c99::SMALL},
    {"punctuation", c99::POINT | c99::SIGN},
    {"spaces", c99::SPACE},
    {"letters and spaces", c99::CAPITAL | c99::SMALL | c99::SPACE},
};

}  // namespace

std::span<const Block> blocks() { return kBlocks; }
std::span<const CharacterKind> character_kinds() { return kCharacterKinds; }

std::optional<uint8_t> find_block(std::string_view name) {
  const Block* found = std::ranges::find(kBlocks + 2, std::end(kBlocks), name, &Block::name);
  return found != std::end(kBlocks) ? std::optional<uint8_t>(found - kBlocks) : std::nullopt;
}

std::vector<std::string_view> characters_of(std::string_view text) {
  std::vector<std::string_view> all;
  for (const char *at = text.data(), *end = at + text.size(); at < end; at += all.back().size())
    all.emplace_back(at, c99::next_character(at, end));
  return all;
}

int64_t kind_of(std::string_view character) { return c99::kind_at(&character.front()); }

std::optional<Datum> Evaluator::run(const Expression& expression, std::span<const Datum> inputs,
                                    Allowance allowance) {
  if (allowance.bytes > capacity_) {
    capacity_ = allowance.bytes;
    memory_ = std::make_unique_for_overwrite<char[]>(capacity_);
  }
  work_ = {memory_.get(), memory_.get() + allowance.bytes, 0, 0};
  steps_ = allowance.steps;
  texts_ = expression.texts.data();
  depth_ = std::ranges::copy(inputs, variables_.begin()).out - variables_.begin();
  const Datum result = Semantics::value(*this, expression.nodes.data());
  return work_.failed == 0 ? std::optional(result) : std::nullopt;
}

}  // namespace ratoon::synth
