#include "ratoon/machine/liveness.h"

#include <algorithm>
#include <numeric>

namespace ratoon {

using namespace part;

namespace {

// Each round carries facts round one more loop. A strand that needs more is kept whole.
constexpr int kMaxRounds = 64;

class Analysis {
 public:
  Analysis(Strand strand, Parts at_end)
      : code_(strand.code), viewable_(viewable_parts(strand)), reachable_(code_.size()) {
    result_.is_live.resize(code_.size());
    result_.needed.resize(code_.size() + 1);
    result_.needed.back() = at_end;
    mark_reachable();
  }

  Liveness solve() {
    for (int round = 0; round < kMaxRounds; ++round) {
      if (!sweep()) return std::move(result_);
    }
    return {std::vector(code_.size(), true), std::vector(code_.size() + 1, kAll)};
  }

 private:
  void mark_reachable() {
    size_t depth = 0;
    for (size_t i = 0; i < code_.size(); ++i) {
      const Instruction& in = code_[i];
      if (in.op == Op::kHalt && depth == 0) return;
      if (is_counted(in.op) && in.a == 0) {
        i = in.jump - 1;
        continue;
      }
      reachable_[i] = true;
      depth += opens_block(in.op);
      depth -= in.op == Op::kEnd;
    }
  }

  // One pass from the end to the start. True if it learned anything.
  bool sweep() {
    bool changed = false;
    size_t next_live = code_.size();
    for (size_t i = code_.size(); i-- > 0;) {
      const auto [is_live, needed] =
          reachable_[i] ? visit(i, next_live) : std::pair(false, result_.needed[i + 1]);
      changed = changed || is_live != result_.is_live[i] || needed != result_.needed[i];
      result_.is_live[i] = is_live;
      result_.needed[i] = needed;
      if (is_live && code_[i].op != Op::kEnd && code_[i].op != Op::kElse) next_live = i;
    }
    return changed;
  }

  size_t end_of(size_t opener) const {
    const Instruction& last = code_[code_[opener].jump - 1];
    return (last.op == Op::kElse ? last.jump : code_[opener].jump) - 1;
  }

  // What each pass of a loop is given afresh.
  static Parts given_to_pass(Op op) {
    if (op == Op::kEach) return kCursor | kView | kAccumulator;
    if (op == Op::kScan) return kCursor | kView;
    return is_pool(op) ? kCursor | kAccumulator : op == Op::kRepeat ? kCursor : 0;
  }

  std::pair<bool, Parts> visit(size_t i, size_t next_live) {
    const Instruction& in = code_[i];
    const Parts after = result_.needed[i + 1];
    if (in.op == Op::kHalt) return {true, result_.needed.back()};
    // The opener marks these two.
    if (in.op == Op::kElse) return {result_.is_live[i], result_.needed[in.jump]};
    if (in.op == Op::kEnd) return {result_.is_live[i], needed_at_end(i)};
    const Effects effects = effects_of(in, viewable_);
    if (opens_block(in.op)) return visit_opener(i, next_live, effects.reads);
    if (in.op != Op::kExec && (effects.writes & after) == 0) return {false, after};
    return {true, (after & ~effects.writes) | effects.reads};
  }

  Parts needed_at_end(size_t i) const {
    const size_t opener = code_[i].jump;
    const Op op = code_[opener].op;
    const Parts after = result_.needed[i + 1];
    if (!is_loop(op)) return after;
    const bool rereads = result_.is_live[opener] && (op == Op::kWhile || op == Op::kEach);
    return (restores_cursor(op) ? after & ~kCursor : after) |
           (result_.needed[opener + 1] & ~given_to_pass(op)) |
           (rereads ? effects_of(code_[opener], viewable_).reads & ~kView : 0);
  }

  std::pair<bool, Parts> visit_opener(size_t i, size_t next_live, Parts reads) {
    const Instruction& in = code_[i];
    const size_t end = end_of(i);
    const Parts after = result_.needed[end + 1], inside = result_.needed[i + 1];
    const bool sets_accumulator = in.op == Op::kEach || is_pool(in.op);
    if (next_live >= end && !(sets_accumulator && (after & kAccumulator) != 0))
      return {false, after};
    result_.is_live[end] = true;
    if (in.jump <= end) result_.is_live[in.jump - 1] = any_live_in(in.jump, end);
    if (is_counted(in.op)) return {true, inside | (after & kCursor)};
    return {true, (inside & ~given_to_pass(in.op)) | result_.needed[in.jump] | reads};
  }

  bool any_live_in(size_t first, size_t end) const {
    while (first < end && !result_.is_live[first]) ++first;
    return first < end;
  }

  std::span<const Instruction> code_;
  Parts viewable_;
  std::vector<bool> reachable_;
  Liveness result_;
};

Bytes live_bytes(Strand strand, const Liveness& liveness, bool keeps_tag) {
  const auto& [is_live, needed] = liveness;
  Bytes bytes;
  if (keeps_tag) write_tag(read_tag(strand.bytes.first(operands_end(strand.bytes, 0))), bytes);
  size_t open_ends = 0;
  for (size_t i = 0; i < strand.code.size(); ++i) {
    if (!is_live[i]) continue;
    Instruction in = strand.code[i];
    if (is_pool(in.op) && ((needed[i + 1] | needed[in.jump]) & kAccumulator) == 0)
      in.op = Op::kRepeat;
    if (in.op == Op::kEnd) {
      ++open_ends;  // Those at the very end are implied.
      continue;
    }
    for (; open_ends > 0; --open_ends) write_instruction({Op::kEnd}, bytes);
    const Form& form = *find_form(in.op, in.source);
    if (form.takes_list()) {
      bytes.push_back(form.opcode);
      std::ranges::copy(in.list(strand.bytes), std::back_inserter(bytes));
    } else {
      write_instruction(in, bytes);
    }
  }
  return bytes;
}

}  // namespace

Parts viewable_parts(Strand strand) {
  Parts parts = 0;
  if (strand.has(Op::kOwn) || strand.has(Op::kExec)) parts |= kProduct;
  if (strand.has(Op::kTallies) || strand.has(Op::kExec)) parts |= kTallies;
  return parts;
}

Effects effects_of(const Instruction& in, Parts viewable) {
  const Parts cells = kView | kCellSize | viewable;
  const Parts source = in.source == Source::kRegister ? of_register(in.a)
                       : in.source == Source::kCell || in.source == Source::kRise ? cells | kCursor
                                                                                  : 0;
  switch (in.op) {
    case Op::kLoad: return {source, kAccumulator};
    case Op::kStore: return {kAccumulator, of_register(in.a)};
    case Op::kSwap: return {kAccumulator | of_register(in.a), kAccumulator | of_register(in.a)};
    case Op::kCount: return {of_register(in.a), of_register(in.a)};
    case Op::kGather: return {kAccumulator | of_register(in.a), of_register(in.a)};
    case Op::kEach:
    case Op::kScan: return {cells};
    case Op::kIfLast: return {cells | kCursor};
    case Op::kSeek: return {0, kCursor};
    case Op::kMove: return {kCursor, kCursor};
    case Op::kJump: return {kAccumulator, kCursor};
    case Op::kPosition: return {kCursor, kAccumulator};
    case Op::kLength:
    case Op::kArgmax: return {cells, kAccumulator};
    case Op::kCells: return {0, kCellSize};
    case Op::kReverse: return {kView, kView};
    case Op::kInput:
    case Op::kBind:
    case Op::kCode:
    case Op::kOwn: return {0, kView};
    case Op::kTallies: return {0, kView | kCellSize};
    case Op::kEmit:
    case Op::kPrint: return {kProduct | kAccumulator, kProduct};
    case Op::kSay:
    case Op::kDrop: return {kProduct, kProduct};
    case Op::kCopy: return {kProduct | cells, kProduct};
    case Op::kPoke: return {kProduct | kAccumulator | kCursor | kCellSize, kProduct};
    case Op::kOutput: return {kOutputFlag, kOutputFlag};
    case Op::kAim: return {0, kAim};
    case Op::kVote: return {kTallies | kAccumulator | kAim, kTallies};
    case Op::kExec: return {kAll, kAll};
    case Op::kEnd:
    case Op::kElse:
    case Op::kHalt: return {};
    default:
      if (is_counted(in.op)) return {};
      return {kAccumulator | source, opens_block(in.op) ? 0 : kAccumulator};
  }
}

Liveness find_liveness(Strand strand, Parts at_end) { return Analysis(strand, at_end).solve(); }

LiveCode live_code(const Program& program) {
  const size_t count = program.strand_count();
  std::vector<Bytes> strands(count);
  std::vector<bool> is_bound(count);
  bool tallies_read = false;
  // A strand hears only earlier ones, so going backwards settles each in turn.
  for (size_t index = count; index-- > 0;) {
    const Strand strand = program.strand(index);
    const bool product_read = is_bound[index] || strand.has(Op::kOutput);
    const Liveness liveness = find_liveness(
        strand, kOutputFlag | (product_read ? kProduct : 0) | (tallies_read ? kTallies : 0));
    bool is_heard = is_bound[index];
    for (size_t i = 0; i < strand.code.size(); ++i) {
      const Instruction& in = strand.code[i];
      if (!liveness.is_live[i]) continue;
      if (in.op == Op::kCode || in.op == Op::kExec) {
        LiveCode whole{Bytes(program.bytecode().begin(), program.bytecode().end()),
                       std::vector<size_t>(count)};
        std::iota(whole.origins.begin(), whole.origins.end(), 0);
        return whole;
      }
      is_heard = is_heard || in.op == Op::kOutput || in.op == Op::kVote;
      tallies_read = tallies_read || in.op == Op::kTallies;
      if (in.op != Op::kBind) continue;
      if (const auto producer = nearest_strand(program.tags_before(index), in.a))
        is_bound[*producer] = true;
    }
    if (is_heard) strands[index] = live_bytes(strand, liveness, is_bound[index]);
  }
  LiveCode live;
  for (size_t index = 0; index < count; ++index) {
    if (strands[index].empty()) continue;
    append_strand(live.bytecode, strands[index]);
    live.origins.push_back(index);
  }
  return live;
}

}  // namespace ratoon
