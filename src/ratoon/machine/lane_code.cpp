#include "ratoon/machine/lane_code.h"

#include <algorithm>
#include <cstdlib>

#include "ratoon/machine/operations.h"

namespace ratoon {
namespace {

// Bounds the memory of compiled code.
constexpr size_t kMaxPositions = 1024;
// A position this far out, plus any offset, still fits 32 bits.
constexpr int64_t kMaxReach = int64_t{1} << 30;

bool is_byte(int32_t value) { return value >= 0 && value <= 255; }

// Takes the leading instructions that pass `test` off `code`.
template <class Test>
std::span<const Instruction> take_while(std::span<const Instruction>& code, Test test) {
  const std::span taken(code.begin(), std::ranges::find_if_not(code, test));
  code = code.subspan(taken.size());
  return taken;
}

}  // namespace

bool keeps_to_bytes(const Instruction& in) {
#define RATOON_MATCHES(name, result) in.op == Op::name ||
  const bool is_byte_operation = RATOON_BYTE_OPERATIONS(RATOON_MATCHES) false;
#undef RATOON_MATCHES
  if (!is_byte_operation || in.source == Source::kRegister) return false;
  if (in.source == Source::kConstant) return is_byte(in.a);
  return in.source == Source::kRise || is_byte(in.b);
}

bool LaneCode::compile(std::span<const Instruction> code) {
  sweeps_.clear();
  operations_.clear();
  positions_.clear();
  instructions_ = steps_ = 0;
  cursor_ = 0;
  while (instructions_ < code.size()) {
    const Instruction& in = code[instructions_];
    if (in.op == Op::kSeek || in.op == Op::kMove) {
      cursor_ = in.op == Op::kSeek ? in.a : cursor_ + in.a;
      ++instructions_;
      ++steps_;
    } else if (!compile_sweep(code.subspan(instructions_))) {
      return false;
    }
  }
  return true;
}

bool LaneCode::compile_sweep(std::span<const Instruction> code) {
  const Op pool = is_pool(code.front().op) ? code.front().op : Op::kHighest;
  const auto loops = take_while(code, [&](const Instruction& in) { return in.op == pool; });
  const auto body = take_while(code, keeps_to_bytes);
  const auto ends = take_while(code, [](const Instruction& in) { return in.op == Op::kEnd; });
  if (body.empty() || ends.size() != loops.size() || std::abs(cursor_) > kMaxReach) return false;

  const size_t first = positions_.size();
  int64_t reach = std::abs(cursor_);
  size_t loop_steps = 0;
  positions_.push_back(static_cast<int32_t>(cursor_));
  for (const Instruction& loop : loops) {
    const size_t outer_passes = positions_.size() - first, passes = outer_passes * loop.a;
    reach += std::abs(int64_t{loop.b}) * loop.a;
    if (passes == 0 || first + passes > kMaxPositions || reach > kMaxReach) return false;
    positions_.resize(first + passes);
    for (size_t i = first + outer_passes; i < positions_.size(); ++i) {
      positions_[i] = positions_[i - outer_passes] + loop.b;
    }
    loop_steps += outer_passes + passes;  // Its opener and its end.
  }
  const size_t passes = positions_.size() - first;
  instructions_ += loops.size() + body.size() + ends.size();
  steps_ += loop_steps + passes * body.size();
  sweeps_.push_back({pool, static_cast<uint32_t>(operations_.size()),
                     static_cast<uint32_t>(body.size()), static_cast<uint32_t>(first),
                     static_cast<uint32_t>(passes)});
  operations_.insert(operations_.end(), body.begin(), body.end());
  return true;
}

}  // namespace ratoon
