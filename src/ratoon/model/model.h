#pragma once

#include <variant>

#include "ratoon/base/files.h"
#include "ratoon/model/function.h"
#include "ratoon/model/network_classifier.h"
#include "ratoon/model/program_classifier.h"

namespace ratoon {

// What a learner makes. Each kind has kKind, predict, store and restore.
using Classifier = std::variant<ProgramClassifier, NetworkClassifier>;

inline constexpr size_t kMaxModelBytes = size_t{1} << 31;

struct Model {
  Schema schema;
  Classifier classifier;
  std::map<std::string, std::string> settings;  // The options that it was trained with.

  // Each input has the schema's size.
  Predictions predict(std::span<const uint8_t* const> inputs, Workers& workers) const;
};

// What a model file holds.
using Saved = std::variant<Model, Function>;

// Equal models give equal bytes.
Bytes serialize(const Model& model);
Bytes serialize(const Function& function);
// `name` says in messages where the bytes came from.
Saved parse_saved(ByteView bytes, const std::string& name);
Saved load_saved(const Path& path);
// The same, where only a classifier will do.
Model parse_model(ByteView bytes, const std::string& name);

// The bytecode of a model, which `name` stands for in messages.
const Bytes& bytecode_of(const Model& model, const std::string& name);
const Bytes& bytecode_in(const Saved& saved, const std::string& name);

// A file that holds bare bytecode, or a model that is a program.
struct ProgramFile {
  Bytes bytecode;
  std::optional<Schema> schema;  // Only a classifier's model has one.
};
ProgramFile load_program(const Path& path);

}  // namespace ratoon
