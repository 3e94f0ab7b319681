#include "ratoon/machine/sensor.h"

#include <algorithm>

namespace ratoon {
namespace {

// Says how many it has opened.
size_t open_loops(Op op, const Sensor::Loops& loops, std::vector<Instruction>& code) {
  const size_t before = code.size();
  for (const Sensor::Loop& loop : loops) {
    if (loop.count > 1) code.push_back({.op = op, .a = loop.count, .b = loop.stride});
  }
  return code.size() - before;
}

bool read_loops(std::span<const Instruction> openers, Sensor::Loops& loops) {
  if (openers.size() > loops.size()) return false;
  for (size_t i = 0; i < openers.size(); ++i) loops[i] = {openers[i].a, openers[i].b};
  return true;
}

// `starts_full` says whether the stage finds 255 in the accumulator, or else 0.
std::optional<Sensor> read_sensor(const Stage& stage, bool starts_full) {
  Sensor sensor;
  sensor.start = stage.start;
  sensor.pool = stage.sweep.pool();
  sensor.scaling = stage.scaling;
  std::span body = stage.sweep.body;
  if (!starts_full && !stage.loads()) {
    if (body.size() == 1 || take(body, Op::kNot) == nullptr) sensor.append({Op::kNot});
  }
  if (!read_loops(stage.sweep.loops, sensor.loops) || !read_loops(stage.grid, sensor.grid) ||
      sensor.length + body.size() > Sensor::kMaxBody) {
    return std::nullopt;
  }
  for (const Instruction& instruction : body) sensor.append(instruction);
  if (sensor.slots[0].op == Op::kLoad) sensor.slots[0].op = Op::kMin;
  return sensor;
}

}  // namespace

void Sensor::insert(size_t at, const Instruction& instruction) {
  ++length;
  std::shift_right(body().begin() + at, body().end(), 1);
  slots[at] = instruction;
}

void Sensor::erase(size_t at) {
  std::shift_left(body().begin() + at, body().end(), 1);
  --length;
}

void Sensor::write(std::vector<Instruction>& code, Sink sink, int32_t cursor) const {
  code.clear();
  // `not` followed by `min` is the same as `load`, which is shorter. A constant is not
  // loaded, or it could be taken for a constant vote.
  const bool loads = length > 0 && slots[0].op == Op::kMin && slots[0].source != Source::kConstant;
  if (!loads) code.push_back({Op::kNot});
  if (start != cursor) code.push_back({.op = Op::kSeek, .a = start});
  const size_t open_grid = open_loops(Op::kRepeat, grid, code);
  const size_t open_pools = open_loops(pool, loops, code);
  code.insert(code.end(), body().begin(), body().end());
  if (loads) code[code.size() - length].op = Op::kLoad;
  code.insert(code.end(), open_pools, {Op::kEnd});
  if (scaling.takes_root) code.push_back({Op::kRoot});
  if (scaling.offset != 0) code.push_back({Op::kSub, Source::kConstant, scaling.offset});
  if (scaling.gain != 0) code.push_back({Op::kScale, Source::kConstant, scaling.gain});
  if (sink == Sink::kProduct) code.push_back({Op::kEmit});
  code.insert(code.end(), open_grid, {Op::kEnd});
}

void Sensor::encode(Bytes& strand, Sink sink, int32_t cursor) const {
  std::vector<Instruction> code;
  write(code, sink, cursor);
  if (code.size() > 1 && code.back().op == Op::kEnd && code.end()[-2].op == Op::kEnd) {
    code.pop_back();
    code.back().op = Op::kDone;
  }
  for (const Instruction& instruction : code) write_instruction(instruction, strand);
}

std::optional<Sensor> Sensor::of(const Stage& stage) {
  return stage.loads() ? read_sensor(stage, false) : std::nullopt;
}

std::optional<Sensor> Sensor::of(const Voter& voter) {
  const std::vector<Stage>& stages = voter.stages;
  if (stages.size() == 1) return read_sensor(stages[0], false);
  const auto only_inverts = [](const Stage& stage) {
    return stage.sweep.instructions() == 1 && stage.sweep.body[0].op == Op::kNot && !stage.emits &&
           stage.scaling.gain == 0 && stage.votes.empty();
  };
  if (stages.size() != 2 || !only_inverts(stages[0])) return std::nullopt;
  return read_sensor(stages[1], true);
}

}  // namespace ratoon
