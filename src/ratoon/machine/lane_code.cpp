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
  steps_ = 0;
  for (int64_t cursor = 0; !code.empty();) {
    const Instruction& in = code.front();
    if (in.op == Op::kSeek || in.op == Op::kMove) {
      cursor = in.op == Op::kSeek ? in.a : cursor + in.a;
      code = code.subspan(1);
      ++steps_;
    } else if (!compile_sweep(code, cursor)) {
      return false;
    }
  }
  return true;
}

bool LaneCode::compile_sweep(std::span<const Instruction>& code, int64_t cursor) {
  const Op pool = is_pool(code.front().op) ? code.front().op : Op::kHighest;
  const auto loops = take_while(code, [&](const Instruction& in) { return in.op == pool; });
  const auto body = take_while(code, keeps_to_bytes);
  const auto ends = take_while(code, [](const Instruction& in) { return in.op == Op::kEnd; });
  if (body.empty() || ends.size() != loops.size()) return false;

  const size_t first = positions_.size();
  int64_t reach = std::abs(cursor);
  positions_.push_back(static_cast<int32_t>(cursor));
  for (const Instruction& loop : loops) {
    const size_t outer_passes = positions_.size() - first, passes = outer_passes * loop.a;
    reach += std::abs(int64_t{loop.b}) * loop.a;
    if (passes == 0 || first + passes > kMaxPositions || reach > kMaxReach) return false;
    positions_.resize(first + passes);
    for (size_t i = first + outer_passes; i < positions_.size(); ++i) {
      positions_[i] = positions_[i - outer_passes] + loop.b;
    }
    steps_ += outer_passes + passes;  // Its opener and its end.
  }
  const size_t passes = positions_.size() - first;
  steps_ += passes * body.size();
  sweeps_.push_back({pool, static_cast<uint32_t>(operations_.size()),
                     static_cast<uint32_t>(body.size()), static_cast<uint32_t>(first),
                     static_cast<uint32_t>(passes)});
  operations_.insert(operations_.end(), body.begin(), body.end());
  return reach <= kMaxReach;
}

}  // namespace ratoon
