#include "ratoon/model/program_classifier.h"

#include "ratoon/base/error.h"
#include "ratoon/machine/lane_executor.h"

namespace ratoon {

std::optional<uint8_t> class_in_output(ByteView output, size_t class_count) {
  if (output.size() <= kMagicNumber.size() ||
      !std::ranges::equal(output.first(kMagicNumber.size()), kMagicNumber)) {
    return std::nullopt;
  }
  return output[kMagicNumber.size()] % class_count;
}

Predictions ProgramClassifier::predict(const Schema& schema, std::span<const uint8_t* const> inputs,
                                       Workers& workers) const {
  Predictions predictions(inputs.size());
  LaneExecutor(bytecode).run(inputs, element_count(schema.shape), workers,
                             [&](size_t example, ByteView output, const Tallies& /*tallies*/) {
                               predictions[example] =
                                   class_in_output(output, schema.classes.size());
                             });
  return predictions;
}

void store_bytecode(ByteView bytecode, Archive& archive) {
  archive.set_text("machine_version", std::to_string(kMachineVersion));
  archive.set_array<uint8_t>("bytecode", bytecode);
}

Bytes restore_bytecode(const Archive& archive) {
  if (const auto& version = archive.text("machine_version");
      version != std::to_string(kMachineVersion)) {
    throw InputError("its program is for machine version {}, and this Ratoon has version {}",
                     version, kMachineVersion);
  }
  return archive.array<uint8_t>("bytecode");
}

}  // namespace ratoon
