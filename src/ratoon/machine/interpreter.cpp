#include "ratoon/machine/interpreter.h"

#include <fmt/format.h>

#include <cstring>
#include <utility>

#include "ratoon/machine/operations.h"

namespace ratoon {

using namespace scalar;

namespace {

constexpr size_t kMaxExecDepth = 8;
constexpr size_t kMaxExecBytes = 4096;

ByteView low_bytes(const Value& value, size_t count) {
  return {reinterpret_cast<const uint8_t*>(&value), count};
}

template <class Integer>
Value load(const uint8_t* bytes) {
  Integer value = 0;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

// The usual sizes take one load.
Value signed_value(ByteView bytes) {
  if (bytes.size() == sizeof(int16_t)) return load<int16_t>(bytes.data());
  if (bytes.size() == sizeof(int32_t)) return load<int32_t>(bytes.data());
  if (bytes.size() == sizeof(Value)) return load<Value>(bytes.data());
  uint64_t value = 0;
  for (const uint8_t byte : bytes) value = value >> 8 | uint64_t{byte} << 56;
  return static_cast<Value>(value) >> 8 * (sizeof value - bytes.size());
}

}  // namespace

// One strand while it runs.
class Interpreter::Process {
 public:
  Process(Interpreter& machine, size_t index, const HeadStart& head)
      : machine_(machine),
        index_(index),
        product_(machine.products_[index]),
        steps_left_(machine.share_.steps - head.steps),
        accumulator_(head.accumulator),
        view_(input(0)),
        cursor_(head.cursor) {}

  size_t steps_left() const { return steps_left_; }

  void execute(Strand strand, size_t depth, size_t next = 0) {
    while (next < strand.code.size() && spend(1)) {
      const size_t at = next++;
      const Instruction& in = strand.code[at];
      const auto enter_if = [&](bool condition) {
        if (!condition) next = in.jump;
      };
      switch (in.op) {
#define RATOON_CASE(op, result)                                            \
  case Op::op: {                                                           \
    [[maybe_unused]] const Value a = accumulator_, s = read(in), k = in.b; \
    accumulator_ = (result);                                               \
    break;                                                                 \
  }
        RATOON_BYTE_OPERATIONS(RATOON_CASE)
        RATOON_WIDE_OPERATIONS(RATOON_CASE)
#undef RATOON_CASE

        case Op::kStore: registers_[in.a] = accumulator_; break;
        case Op::kSwap: std::swap(registers_[in.a], accumulator_); break;
        case Op::kCount: registers_[in.a] = Add(registers_[in.a], 1); break;
        case Op::kGather: registers_[in.a] = Add(registers_[in.a], accumulator_); break;

        case Op::kIfEqual: enter_if(accumulator_ == read(in)); break;
        case Op::kIfUnequal: enter_if(accumulator_ != read(in)); break;
        case Op::kIfLess: enter_if(accumulator_ < read(in)); break;
        case Op::kIfGreater: enter_if(accumulator_ > read(in)); break;
        case Op::kIfIn: enter_if(is_listed(in.list(strand.bytes))); break;
        case Op::kIfRange: enter_if(accumulator_ >= in.a && accumulator_ <= in.b); break;
        case Op::kIfLast: enter_if(cursor_ == length() - 1); break;
        case Op::kElse: next = in.jump; break;

        case Op::kWhile: enter_if(accumulator_ != 0); break;
        case Op::kTimes: enter_if(open_loop(in, Max(accumulator_, 0))); break;
        case Op::kEach:
        case Op::kScan: enter_if(open_loop(in, length())); break;
        case Op::kRepeat:
        case Op::kHighest:
        case Op::kLowest:
        case Op::kTotal:
        case Op::kSum:
        case Op::kAddUp: enter_if(open_loop(in, in.a)); break;
        case Op::kEnd:
          if (goes_round_again(strand.code[in.jump])) next = in.jump + 1;
          break;
        case Op::kHalt: halted_ = true; break;
        case Op::kExec: run_view_as_code(depth + 1); break;

        case Op::kSeek: cursor_ = in.a; break;
        case Op::kMove: cursor_ = Add(cursor_, in.a); break;
        case Op::kJump: cursor_ = accumulator_; break;
        case Op::kPosition: accumulator_ = cursor_; break;
        case Op::kLength: accumulator_ = length(); break;
        case Op::kArgmax: find_highest_cell(); break;
        case Op::kCells: cell_size_ = byte_count(in.a); break;
        case Op::kReverse: view_.reversed = !view_.reversed; break;

        case Op::kInput: view_ = input(in.a); break;
        case Op::kBind: bind(in.a); break;
        case Op::kCode: view_code(in.a); break;
        case Op::kOwn: view_ = {.bytes = {}, .is_own_product = true}; break;
        case Op::kTallies: view_tallies(in.a); break;

        case Op::kEmit: append(low_bytes(accumulator_, byte_count(in.a))); break;
        case Op::kSay: say(in.list(strand.bytes)); break;
        case Op::kPrint: print(); break;
        case Op::kCopy: copy(); break;
        case Op::kDrop: drop(byte_count(in.a)); break;
        case Op::kPoke: poke(); break;
        case Op::kOutput: product_.is_output = true; break;
        case Op::kAim: aim_ = in.a; break;
        case Op::kVote: vote(in.list(strand.bytes)); break;

        case Op::kReserved:
        case Op::kNop:
        case Op::kDone: break;  // Decoding leaves none of these.
      }
      if (machine_.tracer_) [[unlikely]] {
        machine_.tracer_(
            {index_, strand, depth, at, accumulator_, cursor_, registers_, product_.bytes});
      }
    }
  }

 private:
  // An instruction that cannot be paid for ends the strand and has no effect.
  bool spend(size_t steps) {
    if (!halted_ && steps > steps_left_) halted_ = machine_.hit_budget_ = true;
    if (!halted_) steps_left_ -= steps;
    return !halted_;
  }

  View input(size_t number) const {
    const auto inputs = machine_.inputs_;
    return {inputs.empty() ? ByteView() : inputs[number % inputs.size()]};
  }

  ByteView viewed() const { return view_.is_own_product ? product_.bytes : view_.bytes; }

  Value length() const {
    return static_cast<Value>(cell_size_ == 1 ? viewed().size() : viewed().size() / cell_size_);
  }

  Value cell(Value index) const {
    const Value count = length();
    return index < 0 || index >= count ? 0 : cell_among(count, index);
  }

  // `count` is the view's length, and the index is below it.
  Value cell_among(Value count, Value index) const {
    if (view_.reversed) index = count - 1 - index;
    if (cell_size_ == 1) return viewed()[index];
    return signed_value(viewed().subspan(index * cell_size_, cell_size_));
  }

  Value read(const Instruction& in) const {
    switch (in.source) {
      case Source::kCell: return cell(Add(cursor_, in.a));
      case Source::kConstant: return in.a;
      case Source::kRegister: return registers_[in.a];
      case Source::kRise: return SaturatedSub(cell(Add(cursor_, in.a)), cell(Add(cursor_, in.b)));
      case Source::kNone: break;
    }
    return 0;
  }

  bool is_listed(ByteView list) {
    return spend(list.size()) && std::ranges::count(list, accumulator_, digit_of) > 0;
  }

  void find_highest_cell() {
    const Value count = length();
    if (!spend(count)) return;
    Value place = 0;
    for (Value i = 1, highest = cell(0); i < count; ++i) {
      const Value value = cell_among(count, i);
      place = value > highest ? i : place;
      highest = std::max(highest, value);
    }
    accumulator_ = place;
  }

  bool open_loop(const Instruction& opener, Value passes) {
    if (passes == 0) return false;
    machine_.loops_.push_back({static_cast<size_t>(passes), view_, cursor_, accumulator_});
    begin_pass(opener, machine_.loops_.back());
    return true;
  }

  void begin_pass(const Instruction& opener, const Loop& loop) {
    const auto pass = static_cast<Value>(loop.pass);
    if (opener.op == Op::kEach || opener.op == Op::kScan) {
      view_ = loop.view;
      cursor_ = pass;
      if (opener.op == Op::kEach) accumulator_ = cell(cursor_);
    } else if (opener.op != Op::kTimes) {
      cursor_ = Add(loop.cursor, Mul(pass, opener.b));
      if (is_pool(opener.op)) accumulator_ = loop.accumulator;
    }
  }

  bool goes_round_again(const Instruction& opener) {
    if (!is_loop(opener.op)) return false;
    if (opener.op == Op::kWhile) return accumulator_ != 0;
    Loop& loop = machine_.loops_.back();
    if (is_pool(opener.op)) {
      const Value a = loop.pooled, s = accumulator_;
#define RATOON_FOLD(pool, result) \
  if (opener.op == Op::pool && loop.pass > 0) accumulator_ = (result);
      RATOON_POOLS(RATOON_FOLD)
#undef RATOON_FOLD
      loop.pooled = accumulator_;
    }
    if (++loop.pass < loop.passes) {
      begin_pass(opener, loop);
      return true;
    }
    if (opener.op != Op::kTimes) cursor_ = loop.cursor;
    machine_.loops_.pop_back();
    return false;
  }

  void run_view_as_code(size_t depth) {
    if (depth > kMaxExecDepth) return;
    const ByteView start = viewed().first(std::min(viewed().size(), kMaxExecBytes));
    // A copy, since the code may change the product that it came from.
    const Bytes bytes(start.begin(), std::ranges::find(start, kSeparator));
    if (!spend(bytes.size())) return;
    std::vector<Instruction> code;
    decode_strand(bytes, code, machine_.program_->version());
    execute({bytes, code}, depth);
  }

  std::optional<size_t> search_tags(size_t end, int32_t motif) {
    const auto tags = machine_.program_->tags_before(end);
    return spend(tags.size()) ? nearest_strand(tags, motif) : std::nullopt;
  }

  void bind(int32_t motif) {
    const auto producer = search_tags(index_, motif);
    view_ = {producer ? machine_.products_[*producer].bytes : ByteView()};
  }

  void view_code(int32_t motif) {
    const Program& program = *machine_.program_;
    view_ = {program.strand(search_tags(program.strand_count(), motif).value_or(index_)).bytes};
  }

  void view_tallies(size_t count) {
    cell_size_ = sizeof(Tallies::value_type);
    const auto* first = reinterpret_cast<const uint8_t*>(machine_.tallies_.data());
    view_ = {{first, std::min(count, kTallyCount) * cell_size_}};
  }

  void append(ByteView bytes) {
    const size_t room = machine_.share_.memory - product_.bytes.size();
    if (bytes.size() > room) machine_.hit_budget_ = true;
    for (const uint8_t byte : bytes.first(std::min(bytes.size(), room))) {
      product_.bytes.push_back(byte);
    }
  }

  void say(ByteView list) {
    if (!spend(list.size())) return;
    for (const uint8_t item : list) append(low_bytes(digit_of(item), 1));
  }

  void print() {
    const fmt::format_int digits(accumulator_);
    append(bytes_of({digits.data(), digits.size()}));
  }

  void copy() {
    const Value count = length();
    if (!spend(count)) return;
    // A view of the product itself grows meanwhile, which would shift a reversed index.
    const bool reversed = std::exchange(view_.reversed, false);
    for (Value i = 0; i < count; ++i) {
      append(low_bytes(cell(reversed ? count - 1 - i : i), cell_size_));
    }
    view_.reversed = reversed;
  }

  void drop(size_t count) {
    product_.bytes.resize(product_.bytes.size() - std::min(count, product_.bytes.size()));
  }

  void poke() {
    if (cursor_ < 0) return;
    if (static_cast<size_t>(cursor_) >= machine_.share_.memory / cell_size_) {
      machine_.hit_budget_ = true;
      return;
    }
    Bytes& bytes = product_.bytes;
    const size_t first = cursor_ * cell_size_, end = first + cell_size_;
    if (end > bytes.size()) {
      if (!spend(end - bytes.size())) return;
      bytes.resize(end);
    }
    std::memcpy(&bytes[first], &accumulator_, cell_size_);
  }

  void vote(ByteView weights) {
    if (!spend(weights.size())) return;
    for (size_t i = 0; i < weights.size(); ++i) {
      machine_.add_to_tally((aim_ + i) % kTallyCount,
                            Mul(accumulator_, list_item(Operand::kWeights, weights[i])));
    }
  }

  Interpreter& machine_;
  const size_t index_;
  Product& product_;
  size_t steps_left_;
  bool halted_ = false;
  Value accumulator_;
  std::array<Value, kRegisterCount> registers_{};
  View view_;
  size_t cell_size_ = 1;
  Value cursor_;
  size_t aim_ = 0;
};

void Interpreter::start(const Program& program, std::span<const ByteView> inputs, Budget budget) {
  for (const size_t index : finished_) {
    products_[index].bytes.clear();
    products_[index].is_output = false;
  }
  finished_.clear();
  products_.resize(std::max(products_.size(), program.strand_count()));
  program_ = &program;
  inputs_ = inputs;
  share_ = budget.share(program.strand_count());
  steps_ = 0;
  hit_budget_ = false;
  std::fill_n(tallies_.begin(), std::exchange(tallies_used_, 0), 0);
}

void Interpreter::run_strand(size_t index, const HeadStart& head) {
  finished_.push_back(index);
  loops_.clear();
  Process process(*this, index, head);
  process.execute(program_->strand(index), 0, head.instructions);
  steps_ += share_.steps - process.steps_left();
}

ByteView Interpreter::finish() {
  std::ranges::sort(finished_);
  output_.clear();
  for (const size_t index : finished_) {
    const Product& product = products_[index];
    if (product.is_output)
      output_.insert(output_.end(), product.bytes.begin(), product.bytes.end());
  }
  return output_;
}

ByteView Interpreter::run(const Program& program, std::span<const ByteView> inputs, Budget budget) {
  start(program, inputs, budget);
  for (size_t index = 0; index < program.strand_count(); ++index) run_strand(index);
  return finish();
}

}  // namespace ratoon
