#include "ratoon/model/program_model.h"

#include "ratoon/base/error.h"
#include "ratoon/machine/lane_executor.h"

namespace ratoon {
namespace {

// Preparing a program takes longer than running it, which a caller with one example at a time
// should not pay each time.
std::shared_ptr<const LaneExecutor> executor_for(const Bytes& bytecode, size_t width) {
  thread_local Bytes last_bytecode;
  thread_local size_t last_width = 0;
  thread_local std::shared_ptr<const LaneExecutor> last;
  if (!last || last_bytecode != bytecode || last_width != width) {
    last.reset();
    last_bytecode = bytecode;
    last_width = width;
    last = std::make_shared<const LaneExecutor>(last_bytecode, width);
  }
  return last;
}

}  // namespace

std::optional<uint8_t> class_in_output(ByteView output, size_t class_count) {
  if (output.size() <= kMagicNumber.size() ||
      !std::ranges::equal(output.first(kMagicNumber.size()), kMagicNumber)) {
    return std::nullopt;
  }
  return output[kMagicNumber.size()] % class_count;
}

Bytes final_strand(const Schema& schema) {
  const bool picks = !schema.is_regression();
  const Instruction code[] = {
      {.op = Op::kTallies, .a = static_cast<int32_t>(schema.outputs())},
      picks ? Instruction{Op::kArgmax} : Instruction{Op::kLoad, Source::kCell},
      {.op = Op::kEmit, .a = picks ? 0 : 4},
      {Op::kOutput}};
  Bytes strand;
  write_list(Op::kSay, std::array<int32_t, 2>{kMagicNumber[0], kMagicNumber[1]}, strand);
  for (const Instruction& instruction : code) write_instruction(instruction, strand);
  return strand;
}

Answers ProgramModel::answer(const Schema& schema, std::span<const uint8_t* const> inputs,
                             Scores scores, Workers& workers) const {
  const size_t kept = scores == Scores::kInclude ? schema.outputs() : 0;
  Answers answers{Predictions(inputs.size()), std::vector<float>(inputs.size() * kept)};
  executor_for(bytecode, schema.width())
      ->run(inputs, workers, [&](size_t example, ByteView output, const Tallies& tallies) {
        answers.picks[example] = class_in_output(output, schema.outputs());
        for (size_t i = 0; i < kept; ++i)
          answers.scores[example * kept + i] = static_cast<float>(tallies[i]) / kTallyPerScore;
      });
  return answers;
}

void store_bytecode(ByteView bytecode, Archive& archive) {
  archive.set_text("machine_version", std::to_string(kMachineVersion));
  archive.set_array<uint8_t>("bytecode", bytecode);
}

Bytes restore_bytecode(const Archive& archive) {
  const auto& version = archive.text("machine_version");
  if (version != "1" && version != std::to_string(kMachineVersion)) {
    throw InputError("its program is for machine version {}, and this Ratoon has version {}",
                     version, kMachineVersion);
  }
  Bytes bytecode = archive.array<uint8_t>("bytecode");
  if (version == "1") upgrade_bytecode(bytecode);
  return bytecode;
}

void ProgramModel::transfer(State& state) {
  state(bytecode);
  if (state.version(2) < 2) upgrade_bytecode(bytecode);
}

}  // namespace ratoon
