#include "ratoon/machine/lockstep.h"

#include <limits>
#include <utility>

#include "ratoon/machine/operations.h"

namespace ratoon {

using namespace scalar;

// One strand while it runs. It mirrors Interpreter::Process.
class Lockstep::Process {
 public:
  Process(Lockstep& machine, const Program& program, size_t index, const Rows& input, Budget share)
      : machine_(machine),
        program_(program),
        index_(index),
        input_(input),
        product_(machine.products_[index]),
        left_(share),
        view_{&input} {}

  // False if it has to give up.
  bool execute(Strand strand) {
    for (size_t next = 0; next < strand.code.size() && !halted_ && spend(1);) {
      const Instruction& in = strand.code[next++];
      const auto enter_if = [&](bool condition) {
        if (!condition) next = in.jump;
      };
      switch (in.op) {
#define RATOON_CASE(op, result)                                                                   \
  case Op::op:                                                                                    \
    update(in, []([[maybe_unused]] Value a, [[maybe_unused]] Value s, [[maybe_unused]] Value k) { \
      return result;                                                                              \
    });                                                                                           \
    break;
        RATOON_BYTE_OPERATIONS(RATOON_CASE)
        RATOON_WIDE_OPERATIONS(RATOON_CASE)
#undef RATOON_CASE

        case Op::kStore: register_at(in.a) = accumulator_; break;
        case Op::kSwap: std::swap(register_at(in.a), accumulator_); break;
        case Op::kCount: combine(register_at(in.a), same(1), Add); break;
        case Op::kGather: combine(register_at(in.a), accumulator_, Add); break;

        case Op::kIfEqual: enter_if(agree(read(in), std::equal_to())); break;
        case Op::kIfUnequal: enter_if(agree(read(in), std::not_equal_to())); break;
        case Op::kIfLess: enter_if(agree(read(in), std::less())); break;
        case Op::kIfGreater: enter_if(agree(read(in), std::greater())); break;
        case Op::kIfIn: enter_if(is_listed(in.list(strand.bytes))); break;
        case Op::kIfRange:
          enter_if(agree(same(in.a), [&](Value a, Value low) { return a >= low && a <= in.b; }));
          break;
        case Op::kIfLast: enter_if(shared(cursor_) == length() - 1); break;
        case Op::kElse: next = in.jump; break;

        case Op::kWhile: enter_if(agree(same(0), std::not_equal_to())); break;
        case Op::kTimes: enter_if(open_loop(in, Max(shared(range_of(accumulator_)), 0))); break;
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
        case Op::kExec: run_view_as_code(); break;

        case Op::kSeek: cursor_ = {in.a}; break;
        case Op::kMove: cursor_ = cursor_.plus(in.a); break;
        case Op::kJump: cursor_ = range_of(accumulator_); break;
        case Op::kPosition: accumulator_ = same(shared(cursor_)); break;
        case Op::kLength: accumulator_ = same(length()); break;
        case Op::kArgmax: find_highest_cell(); break;
        case Op::kCells: cell_size_ = byte_count(in.a); break;
        case Op::kReverse: view_.reversed = !view_.reversed; break;

        case Op::kInput: view_ = {&input_}; break;
        case Op::kBind: bind(in.a); break;
        case Op::kCode: view_code(in.a); break;
        case Op::kOwn: view_ = {&product_}; break;
        case Op::kTallies: view_tallies(in.a); break;

        case Op::kEmit: write(product_.size(), byte_count(in.a), accumulator_); break;
        case Op::kSay: say(in.list(strand.bytes)); break;
        case Op::kPrint: require(false); break;
        case Op::kCopy: copy(); break;
        case Op::kDrop:
          product_.resize(product_.size() - std::min(byte_count(in.a), product_.size()));
          break;
        case Op::kPoke: poke(); break;
        case Op::kOutput: is_output_ = true; break;
        case Op::kAim: aim_ = in.a; break;
        case Op::kVote: vote(in.list(strand.bytes)); break;

        case Op::kReserved:
        case Op::kNop:
        case Op::kDone: break;
      }
    }
    return is_in_step_;
  }

  bool is_output() const { return is_output_; }

 private:
  using Values = std::array<Value, kWidth>;

  static constexpr size_t kTallyBytes = sizeof(Tallies::value_type);

  // Bounds on a value that may differ between inputs, as a cursor does after `jump`. That is
  // harmless for as long as nothing is read with it inside the view.
  struct Range {
    Value lowest = 0;
    uint64_t spread = 0;

    Range plus(Value offset) const { return {Add(lowest, offset), spread}; }
    bool misses(Value count) const {
      const auto first = static_cast<uint64_t>(lowest);
      return first >= static_cast<uint64_t>(count) && first + spread >= first;
    }
  };

  struct View {
    const Rows* rows;
    size_t limit = std::numeric_limits<size_t>::max();
    bool reversed = false;
  };

  struct Loop {
    size_t passes;
    View view;
    Range cursor;
    Values accumulator, pooled;
    size_t pass = 0;
  };

  static Values same(Value value) {
    Values values;
    values.fill(value);
    return values;
  }

  static Range range_of(const Values& values) {
    const auto [lowest, highest] = std::ranges::minmax(values);
    return {lowest, static_cast<uint64_t>(Sub(highest, lowest))};
  }

  template <class Sources, class Operation>
  static void combine(Values& values, const Sources& sources, Operation operation) {
    for (size_t lane = 0; lane < kWidth; ++lane)
      values[lane] = operation(values[lane], sources[lane]);
  }

  // A cell of one byte is unsigned, and a wider one signed.
  static Values get(std::span<const Row> bytes) {
    const Value sign = bytes.size() == 1 ? 0 : 0x80;
    Values values;
    const Row top = bytes.back();
    for (size_t lane = 0; lane < kWidth; ++lane) values[lane] = (top[lane] ^ sign) - sign;
    for (size_t i = bytes.size() - 1; i-- > 0;)
      combine(values, Row(bytes[i]), [](Value high, Value low) { return high << 8 | low; });
    return values;
  }

  static void put(std::span<Row> bytes, const Values& values) {
    for (size_t i = 0; i < bytes.size(); ++i) {
      Row row;
      for (size_t lane = 0; lane < kWidth; ++lane)
        row[lane] = static_cast<uint8_t>(static_cast<uint64_t>(values[lane]) >> 8 * i);
      bytes[i] = row;
    }
  }

  bool require(bool condition) { return is_in_step_ = is_in_step_ && condition; }

  bool spend(size_t steps) {
    if (require(steps <= left_.steps)) left_.steps -= steps;
    return is_in_step_;
  }

  Value shared(Range range) {
    require(range.spread == 0);
    return range.lowest;
  }

  template <class Test>
  bool agree(const Values& sources, Test test) {
    size_t passed = 0;
    for (size_t lane = 0; lane < kWidth; ++lane) passed += test(accumulator_[lane], sources[lane]);
    require(passed % kWidth == 0);
    return passed > 0;
  }

  // Most strands use none, and clearing them all would cost more than a short strand does.
  Values& register_at(size_t number) {
    if (!std::exchange(is_cleared_[number], true)) registers_[number].fill(0);
    return registers_[number];
  }

  size_t size() const { return std::min(view_.rows->size(), view_.limit); }
  Value length() const {
    return static_cast<Value>(cell_size_ == 1 ? size() : size() / cell_size_);
  }

  std::span<const Row> bytes_of_cell(Range index) {
    static constexpr Row kOutside[1]{};
    const Value count = length();
    if (index.misses(count) || !require(index.spread == 0)) return kOutside;
    const Value place = view_.reversed ? count - 1 - index.lowest : index.lowest;
    return std::span(*view_.rows).subspan(place * cell_size_, cell_size_);
  }

  Values cell(Range index) { return get(bytes_of_cell(index)); }

  Values read(const Instruction& in) {
    if (in.source == Source::kRegister) return register_at(in.a);
    if (in.source == Source::kConstant || in.source == Source::kNone) return same(in.a);
    Values values = cell(cursor_.plus(in.a));
    if (in.source == Source::kRise) combine(values, cell(cursor_.plus(in.b)), SaturatedSub);
    return values;
  }

  template <class Operation>
  void update(const Instruction& in, Operation operation) {
    const auto apply = [&, k = in.b](Value a, Value s) { return operation(a, s, k); };
    if (in.source == Source::kCell && cell_size_ == 1) {
      combine(accumulator_, Row(bytes_of_cell(cursor_.plus(in.a))[0]), apply);
    } else {
      combine(accumulator_, read(in), apply);
    }
  }

  bool is_listed(ByteView list) {
    return spend(list.size()) && agree(same(0), [&](Value a, Value /*source*/) {
             return std::ranges::count(list, a, digit_of) > 0;
           });
  }

  void find_highest_cell() {
    const Value count = length();
    if (!spend(count)) return;
    Values highest = cell({0});
    accumulator_ = same(0);
    for (Value i = 1; i < count; ++i) {
      const Values values = cell({i});
      for (size_t lane = 0; lane < kWidth; ++lane)
        accumulator_[lane] = values[lane] > highest[lane] ? i : accumulator_[lane];
      combine(highest, values, Max);
    }
  }

  bool open_loop(const Instruction& opener, Value passes) {
    if (passes == 0) return false;
    loops_.push_back({static_cast<size_t>(passes), view_, cursor_, accumulator_, {}});
    begin_pass(opener, loops_.back());
    return true;
  }

  void begin_pass(const Instruction& opener, const Loop& loop) {
    const auto pass = static_cast<Value>(loop.pass);
    if (opener.op == Op::kEach || opener.op == Op::kScan) {
      view_ = loop.view;
      cursor_ = {pass};
      if (opener.op == Op::kEach) accumulator_ = cell(cursor_);
    } else if (opener.op != Op::kTimes) {
      cursor_ = loop.cursor.plus(Mul(pass, opener.b));
      if (is_pool(opener.op)) accumulator_ = loop.accumulator;
    }
  }

  bool goes_round_again(const Instruction& opener) {
    if (!is_loop(opener.op)) return false;
    if (opener.op == Op::kWhile) return agree(same(0), std::not_equal_to());
    Loop& loop = loops_.back();
    if (is_pool(opener.op)) {
#define RATOON_FOLD(pool, result)             \
  if (opener.op == Op::pool && loop.pass > 0) \
    combine(accumulator_, loop.pooled, [](Value s, Value a) { return result; });
      RATOON_POOLS(RATOON_FOLD)
#undef RATOON_FOLD
      loop.pooled = accumulator_;
    }
    if (++loop.pass < loop.passes) {
      begin_pass(opener, loop);
      return true;
    }
    if (opener.op != Op::kTimes) cursor_ = loop.cursor;
    loops_.pop_back();
    return false;
  }

  // The inputs may have different bytes here if none of those is an instruction. Code that is long
  // or nested is left to the interpreter, which has the limits on it.
  void run_view_as_code() {
    constexpr size_t kLongest = 256;
    std::array<Bytes, 2> bytes;  // Of the first input, and of another.
    std::vector<Instruction> code;
    bool differ = false;
    size_t longest = 0;
    for (size_t lane = 0; lane < kWidth; ++lane) {
      Bytes& own = bytes[lane > 0];
      own.clear();
      for (const Row& row : std::span(*view_.rows).first(std::min(size(), kLongest))) {
        if (row[lane] == kSeparator) break;
        own.push_back(row[lane]);
      }
      longest = std::max(longest, own.size());
      differ = differ || own != bytes[0];
      if (lane == 0 || differ) decode_strand(own, code, program_.version());
    }
    if (!require(longest < kLongest && !is_in_exec_ && (!differ || code.empty()))) return;
    is_in_exec_ = true;
    if (spend(longest)) execute({bytes[0], code});
    is_in_exec_ = false;
  }

  std::optional<size_t> search_tags(size_t end, int32_t motif) {
    const auto tags = program_.tags_before(end);
    return spend(tags.size()) ? nearest_strand(tags, motif) : std::nullopt;
  }

  void bind(int32_t motif) {
    const auto producer = search_tags(index_, motif);
    view_ = producer ? View{&machine_.products_[*producer]} : View{&input_, 0};
  }

  void view_code(int32_t motif) {
    const size_t strand = search_tags(program_.strand_count(), motif).value_or(index_);
    Rows& rows = machine_.bytecodes_[strand];
    for (const uint8_t byte : program_.strand(strand).bytes.subspan(rows.size()))
      rows.emplace_back().fill(byte);
    view_ = {&rows};
  }

  std::span<Row> first_tallies(size_t count) {
    Rows& tallies = machine_.tallies_;
    tallies.resize(std::max(tallies.size(), count * kTallyBytes));
    return std::span(tallies).first(count * kTallyBytes);
  }

  void view_tallies(size_t count) {
    cell_size_ = kTallyBytes;
    view_ = {&machine_.tallies_, first_tallies(std::min(count, kTallyCount)).size()};
  }

  void write(size_t first, size_t count, const Values& values) {
    if (!require(first + count <= left_.memory)) return;
    product_.resize(std::max(product_.size(), first + count));
    put(std::span(product_).subspan(first, count), values);
  }

  void say(ByteView list) {
    if (!spend(list.size())) return;
    for (const uint8_t item : list) write(product_.size(), 1, same(digit_of(item)));
  }

  void copy() {
    const Value count = length();
    if (!spend(count)) return;
    // A view of the product itself grows meanwhile, which would shift a reversed index.
    const size_t limit = std::exchange(view_.limit, size());
    for (Value i = 0; i < count; ++i) write(product_.size(), cell_size_, cell({i}));
    view_.limit = limit;
  }

  void poke() {
    const Value place = shared(cursor_);
    if (place < 0 || !require(static_cast<size_t>(place) < left_.memory / cell_size_)) return;
    const size_t first = place * cell_size_, end = first + cell_size_;
    if (spend(end - std::min(end, product_.size()))) write(first, cell_size_, accumulator_);
  }

  void vote(ByteView weights) {
    if (!spend(weights.size())) return;
    for (size_t i = 0; i < weights.size(); ++i) {
      const std::span<Row> tally = first_tallies((aim_ + i) % kTallyCount + 1).last(kTallyBytes);
      const Value weight = list_item(Operand::kWeights, weights[i]);
      Values sums = get(tally);
      combine(sums, accumulator_, [&](Value sum, Value a) { return Add(sum, Mul(a, weight)); });
      put(tally, sums);
    }
  }

  Lockstep& machine_;
  const Program& program_;
  const size_t index_;
  const Rows& input_;
  Rows& product_;
  Budget left_;
  bool is_in_step_ = true, halted_ = false, is_in_exec_ = false, is_output_ = false;
  Values accumulator_{};
  std::array<Values, kRegisterCount> registers_;
  std::array<bool, kRegisterCount> is_cleared_{};
  View view_;
  size_t cell_size_ = 1;
  Range cursor_;
  size_t aim_ = 0;
  std::vector<Loop> loops_;
};

Lockstep::Rows Lockstep::transposed(std::span<const uint8_t* const> inputs, size_t size) {
  Rows rows(size);
  for (size_t lane = 0; lane < kWidth; ++lane) {
    const uint8_t* input = inputs[lane % inputs.size()];
    for (size_t at = 0; at < size; ++at) rows[at][lane] = input[at];
  }
  return rows;
}

const Lockstep::Rows* Lockstep::run(const Program& program, const Rows& input, Budget budget) {
  const size_t count = program.strand_count();
  for (std::vector<Rows>* strands : {&products_, &bytecodes_}) {
    strands->resize(std::max(strands->size(), count));
    for (Rows& rows : std::span(*strands).first(count)) rows.clear();
  }
  tallies_.clear();
  output_.clear();
  const Budget share = budget.share(count);
  for (size_t index = 0; index < count; ++index) {
    Process process(*this, program, index, input, share);
    if (!process.execute(program.strand(index))) return nullptr;
    if (process.is_output())
      output_.insert(output_.end(), products_[index].begin(), products_[index].end());
  }
  return &output_;
}

}  // namespace ratoon
