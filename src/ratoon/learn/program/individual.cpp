#include "ratoon/learn/program/individual.h"

#include <algorithm>
#include <utility>

namespace ratoon {
namespace {

// A gap of more zero weights than this is longer than a new `aim` and `vote`.
constexpr size_t kMaxZeroRun = 3;

void write_votes(const Weights& weights, ClassGroup group, Bytes& strand) {
  for (size_t first = 0; first < group.count; ++first) {
    if (weights[first] == 0) continue;
    size_t last = first;
    for (size_t i = first; i < group.count && i <= last + kMaxZeroRun + 1; ++i) {
      if (weights[i] != 0) last = i;
    }
    if (const size_t tally = group.first + first; tally > 0) {
      write_instruction({.op = Op::kAim, .a = static_cast<int32_t>(tally)}, strand);
    }
    write_list(Op::kVote, std::vector<int32_t>(&weights[first], &weights[last] + 1), strand);
    first = last;
  }
}

}  // namespace

std::vector<ClassGroup> group_classes(size_t class_count) {
  const size_t count = divide_rounding_up(class_count, kMaxGroupClasses);
  std::vector<ClassGroup> groups;
  for (size_t i = 0; i < count; ++i) {
    const size_t first = i * class_count / count;
    groups.push_back({first, (i + 1) * class_count / count - first});
  }
  return groups;
}

void Sensor::insert(size_t at, const Instruction& instruction) {
  ++length;
  std::shift_right(body().begin() + at, body().end(), 1);
  slots[at] = instruction;
}

void Sensor::erase(size_t at) {
  std::shift_left(body().begin() + at, body().end(), 1);
  --length;
}

void Sensor::write(std::vector<Instruction>& code) const {
  code.clear();
  // `not` followed by `min` is the same as `load`, which is shorter.
  const bool loads = length > 0 && slots[0].op == Op::kMin;
  if (!loads) code.push_back({Op::kNot});
  if (start != 0) code.push_back({.op = Op::kSeek, .a = start});
  const size_t before_loops = code.size();
  for (const Loop& loop : loops) {
    if (loop.count > 1) code.push_back({.op = pool, .a = loop.count, .b = loop.stride});
  }
  const size_t before_body = code.size();
  code.insert(code.end(), body().begin(), body().end());
  if (loads) code[before_body].op = Op::kLoad;
  code.insert(code.end(), before_body - before_loops, {Op::kEnd});
}

std::optional<Sensor> Sensor::read(std::span<const Instruction> code) {
  const auto take = [&](auto is_wanted) -> const Instruction* {
    if (code.empty() || !is_wanted(code.front().op)) return nullptr;
    return &std::exchange(code, code.subspan(1)).front();
  };
  Sensor sensor;
  const bool starts_full = code.size() > 1 && take([](Op op) { return op == Op::kNot; }) != nullptr;
  if (const auto* seek = take([](Op op) { return op == Op::kSeek; })) sensor.start = seek->a;
  if (!code.empty() && is_pool(code.front().op)) sensor.pool = code.front().op;
  for (Loop& loop : sensor.loops) {
    const auto* opener = take([&](Op op) { return op == sensor.pool; });
    if (opener == nullptr) break;
    if (opener->a == 0 || opener->a > kMaxPasses || code.back().op != Op::kEnd) return std::nullopt;
    loop = {opener->a, opener->b};
    code = code.first(code.size() - 1);
  }
  const bool loads = !code.empty() && code.front().op == Op::kLoad;
  if (!starts_full && !loads) sensor.insert(0, {Op::kNot});
  if (code.empty() || sensor.length + code.size() > kMaxBody || sensor.passes() > kMaxPasses ||
      !std::ranges::all_of(code, keeps_to_bytes)) {
    return std::nullopt;
  }
  for (const Instruction& instruction : code) sensor.insert(sensor.length, instruction);
  if (loads) sensor.slots[0].op = Op::kMin;
  return sensor;
}

Bytes Individual::encode(ClassGroup group) const {
  std::vector<Instruction> code;
  sensor.write(code);
  if (code.size() > 1 && code.end()[-2].op == Op::kEnd) {
    code.pop_back();
    code.back().op = Op::kDone;
  }
  Bytes strand;
  for (const Instruction& instruction : code) write_instruction(instruction, strand);
  write_votes(weights, group, strand);
  return strand;
}

Individual Individual::decode(ByteView strand, ClassGroup group) {
  std::vector<Instruction> code;
  code.reserve(strand.size());
  decode_strand(strand, code);
  const VotingStrand parts({strand, code});
  Individual voter{Sensor::read(parts.code).value()};
  for (const Vote vote : parts.votes) voter.weights[vote.tally - group.first] = vote.weight;
  return voter;
}

}  // namespace ratoon
