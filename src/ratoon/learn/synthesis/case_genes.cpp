#include "ratoon/learn/synthesis/case_genes.h"

#include <map>

namespace ratoon {
namespace {

using enum Op;

// In each bag, an operation is drawn as often as it stands there.
constexpr Op kArithmetic[] = {kLoad, kLoad, kLoad,     kLoad, kLoad, kAdd,   kAdd, kAdd,
                              kSub,  kSub,  kMul,      kDiv,  kMod,  kMod,   kMin, kMin,
                              kMax,  kMax,  kDistance, kAnd,  kOr,   kNegate};
constexpr Op kRegisterWrites[] = {kStore, kStore, kSwap, kCount, kCount, kGather};
constexpr Op kRowReads[] = {kPosition, kPosition, kLength, kLength, kReverse,
                            kReverse,  kSeek,     kMove,   kJump,   kArgmax};
constexpr Op kBranches[] = {kIfEqual,   kIfEqual,   kIfUnequal, kIfUnequal, kIfLess, kIfLess,
                            kIfGreater, kIfGreater, kIfIn,      kIfIn,      kIfRange};
constexpr Op kRowLoops[] = {kEach, kEach, kEach, kEach, kEach, kScan, kScan, kRepeat, kIfLast};
constexpr Op kPlainLoops[] = {kWhile, kWhile, kTimes};
constexpr Op kClosers[] = {kEnd, kEnd, kElse, kDone, kHalt};

constexpr size_t kSampledCases = 1000;
constexpr size_t kSampledCells = 256;
constexpr size_t kLongestText = 64;

}  // namespace

CaseGenes::CaseGenes(const Problem& problem) : problem_(problem) {
  const auto& types = problem.cases().signature.inputs;
  for (size_t i = 0; i < types.size(); ++i) {
    if (types[i].is_scalar()) continue;
    has_rows_ = true;
    for (const Case& given : problem.cases().all) {
      longest_row_ = std::max(longest_row_, given.inputs[i].size() / types[i].cell_size());
    }
  }
  collect_constants();
}

// The values that a case has more or less of in its output than in its inputs.
void CaseGenes::collect_constants() {
  const auto& types = problem_.cases().signature.inputs;
  const size_t count = std::min(problem_.size(), kSampledCases);
  for (size_t sample = 0; sample < count; ++sample) {
    const size_t index = sample * problem_.size() / count;
    std::map<int64_t, int> surplus;
    const auto add = [&](ByteView bytes, ValueType type, int sign) {
      const size_t size = type.cell_size();
      for (size_t at = 0; at < std::min(bytes.size(), kSampledCells * size); at += size) {
        surplus[integer_at(bytes.subspan(at, size))] += sign;
      }
    };
    add(problem_.expected(index), problem_.type(), 1);
    for (size_t i = 0; i < types.size(); ++i)
      add(problem_.cases().all[index].inputs[i], types[i], -1);
    for (const auto& [value, times] : surplus) {
      if (times != 0 && value >= kMinSigned && value <= kMaxSigned)
        constants_.push_back(static_cast<int32_t>(value));
    }
  }
}

int32_t CaseGenes::constant(Random& random) const {
  constexpr int32_t kRound[] = {0, 0, 0,  1,  1,  1,  -1, 2,   3,   4,
                                5, 8, 10, 10, 16, 32, 64, 100, 128, 1000};
  return constants_.empty() || random.uniform() < 0.4 ? random.pick(kRound)
                                                      : random.pick(constants_);
}

int32_t CaseGenes::position(Random& random) const {
  return random.below(std::min<size_t>(longest_row_, random.one_in(4) ? kMaxSigned : 16));
}

int32_t CaseGenes::operand(const Form& form, Operand kind, Random& random) const {
  switch (kind) {
    case Operand::kRegister:
      return random.below(problem_.input_registers() + (random.one_in(2) ? 1 : 2));
    case Operand::kOffset:
      return random.one_in(2) ? 0 : random.one_in(2) ? random.sign() : position(random);
    case Operand::kBytes: return constant(random) & 127;
    case Operand::kSize: return problem_.type().cell_size();
    default: break;
  }
  if (form.op == kInput) return random.below(problem_.cases().signature.inputs.size());
  if (form.op == kMove) return random.sign();
  if (is_loop(form.op)) return kind == Operand::kSigned ? 1 : random.between(2, 4);
  return kind == Operand::kSigned ? constant(random) : position(random);
}

void CaseGenes::write_one_of(std::span<const Op> bag, Bytes& code, Random& random) const {
  constexpr Source kSources[] = {Source::kConstant, Source::kRegister, Source::kCell};
  const Op op = random.pick(bag);
  const Form* form = find_form(op, Source::kNone);
  write(form != nullptr ? *form : *find_form(op, kSources[random.below(has_rows_ ? 3 : 2)]), code,
        random);
}

// Part of an expected output: what two of them start with, all of one, or any stretch. Unless
// another output has it too, it would only memorise a case, and one byte of it is taken.
void CaseGenes::write_text(Bytes& code, Random& random) const {
  const size_t count = problem_.size(), first = random.below(count);
  const ByteView other = problem_.expected((first + 1 + random.below(count - 1)) % count);
  ByteView text = problem_.expected(first);
  if (random.one_in(3)) {
    text = {text.begin(), std::ranges::mismatch(text, other).in1};
  } else if (random.one_in(2)) {
    text = text.subspan(random.below(text.size()));
    text = text.first(std::min(text.size(), 1 + random.below(8)));
  }
  if (text.size() > kLongestText) text = text.first(kLongestText);
  if (text.size() > 1 && std::ranges::search(other, text).empty()) text = text.first(1);
  const auto wide = std::ranges::find_if(text, [](uint8_t byte) { return byte > 127; });
  write_list(kSay, std::vector<int32_t>(text.begin(), wide), code);
  for (auto byte = wide; byte != text.end() && *byte > 127; ++byte) {
    write_instruction({kLoad, Source::kConstant, *byte}, code);
    write_instruction({kEmit}, code);
  }
}

void CaseGenes::write_output(Bytes& code, Random& random) const {
  const size_t kind = random.below(problem_.type().base == ValueType::kString ? 16 : 8);
  if (kind == 0)
    return write(has_rows_ && random.one_in(2) ? kCopy : kDrop, Source::kNone, code, random);
  if (kind == 1 && has_rows_) return write_excerpt(code, random);
  if (kind >= 13) return write_text(code, random);
  if (kind >= 10) return write(kSay, Source::kNone, code, random);
  if (kind >= 5) write_one_of(std::array{kLoad}, code, random);
  const bool prints = problem_.type().base == ValueType::kString && random.one_in(4);
  write(prints ? kPrint : kEmit, Source::kNone, code, random);
}

// Copies a stretch of the view.
void CaseGenes::write_excerpt(Bytes& code, Random& random) const {
  const int32_t length = 1 + position(random);
  write_instruction({.op = kRepeat, .a = length, .b = 1}, code);
  write_instruction({kLoad, Source::kCell, position(random)}, code);
  write(kEmit, Source::kNone, code, random);
  write_instruction({kEnd}, code);
}

void CaseGenes::write_view(Bytes& code, Random& random) const {
  const auto& types = problem_.cases().signature.inputs;
  const size_t input = random.below(types.size());
  write_instruction({.op = kInput, .a = static_cast<int32_t>(input)}, code);
  const size_t size = types[input].cell_size();
  if (std::ranges::count(types, size, &ValueType::cell_size) < std::ssize(types)) {
    write_instruction({.op = kCells, .a = static_cast<int32_t>(size)}, code);
  }
  if (random.one_in(4)) write_instruction({kReverse}, code);
}

void CaseGenes::write_simple(Bytes& code, Random& random) const {
  const size_t inputs = problem_.cases().signature.inputs.size();
  for (;;) {
    const size_t kind = random.below(20);
    if (kind < 7) return write_one_of(kArithmetic, code, random);
    if (kind < 10) return write_one_of(kRegisterWrites, code, random);
    if (kind < 12 && has_rows_) return write_one_of(kRowReads, code, random);
    if (kind == 12 && inputs > std::max<size_t>(1, problem_.input_registers()))
      return write_view(code, random);
    if (kind == 13) return write_one_of(kClosers, code, random);
    if (kind > 13 && !problem_.type().is_scalar()) return write_output(code, random);
  }
}

void CaseGenes::write_block(Bytes& code, Random& random, int depth) const {
  const bool loops = depth == 0 && random.one_in(has_rows_ ? 2 : 6);
  const bool over_row = has_rows_ && !random.one_in(8);
  write_one_of(!loops     ? std::span<const Op>(kBranches)
               : over_row ? std::span<const Op>(kRowLoops)
                          : kPlainLoops,
               code, random);
  if (random.one_in(4)) return;  // It then takes in the code after it.
  do {
    depth < 2 && random.one_in(3) ? write_block(code, random, depth + 1)
                                  : write_simple(code, random);
  } while (random.one_in(3));
  write_instruction({kEnd}, code);
}

void CaseGenes::write_gene(Bytes& code, Random& random) const {
  random.below(10) < 3 ? write_block(code, random, 0) : write_simple(code, random);
  if (random.one_in(5)) write_simple(code, random);
}

}  // namespace ratoon
