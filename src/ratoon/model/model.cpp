#include "ratoon/model/model.h"

#include <nlohmann/json.hpp>

#include "ratoon/base/error.h"
#include "ratoon/machine/program.h"

namespace ratoon {
namespace {

using Json = nlohmann::json;

// docs/formats.md describes the file.
constexpr std::string_view kFormat = "ratoon-model";
constexpr std::string_view kFormatVersion = "1";

template <size_t kIndex = 0>
Classifier restore_classifier(const Archive& archive, const Schema& schema) {
  if constexpr (kIndex == std::variant_size_v<Classifier>) {
    throw InputError("this Ratoon knows no model of the kind '{}'", archive.text("kind"));
  } else {
    using Kind = std::variant_alternative_t<kIndex, Classifier>;
    if (archive.text("kind") == Kind::kKind) return Kind::restore(archive, schema);
    return restore_classifier<kIndex + 1>(archive, schema);
  }
}

Schema restore_schema(const Archive& archive) {
  Schema schema{Json::parse(archive.text("shape")), Json::parse(archive.text("classes"))};
  double width = 1;  // Cannot wrap around, whatever the file claims.
  for (const size_t extent : schema.shape) width *= static_cast<double>(extent);
  if (width < 1 || width > kMaxExampleBytes || schema.classes.empty() ||
      schema.classes.size() > kMaxClasses) {
    throw InputError("damaged: its input shape or its number of classes is impossible");
  }
  return schema;
}

}  // namespace

Predictions Model::predict(std::span<const uint8_t* const> inputs, Workers& workers) const {
  return std::visit([&](const auto& kind) { return kind.predict(schema, inputs, workers); },
                    classifier);
}

Bytes serialize(const Model& model) {
  Archive archive;
  archive.set_text("format", std::string(kFormat));
  archive.set_text("format_version", std::string(kFormatVersion));
  archive.set_text("shape", Json(model.schema.shape).dump());
  archive.set_text("classes", Json(model.schema.classes).dump());
  archive.set_text("settings", Json(model.settings).dump());
  std::visit(
      [&](const auto& kind) {
        archive.set_text("kind", std::string(kind.kKind));
        kind.store(archive);
      },
      model.classifier);
  return archive.serialize();
}

Model parse_model(ByteView bytes, const std::string& name) try {
  if (!Archive::recognises(bytes)) throw InputError("not a Ratoon model file");
  const Archive archive = Archive::parse(bytes);
  if (archive.text("format") != kFormat)
    throw InputError("a {}, not a model", archive.text("format"));
  if (const auto& version = archive.text("format_version"); version != kFormatVersion) {
    throw InputError("its format is version {}, and this Ratoon reads version {}; upgrade Ratoon",
                     version, kFormatVersion);
  }
  const Schema schema = restore_schema(archive);
  return {schema, restore_classifier(archive, schema), Json::parse(archive.text("settings"))};
} catch (const InputError& error) {
  throw InputError("{}: {}", name, error.what());
} catch (const Json::exception& error) {
  throw InputError("{}: damaged: {}", name, error.what());
}

Model load_model(const Path& path) {
  return parse_model(read_file(path, kMaxModelBytes), path.string());
}

const Bytes& bytecode_of(const Model& model, const std::string& name) {
  const auto* program = std::get_if<ProgramClassifier>(&model.classifier);
  if (program == nullptr) throw InputError("{}: the model is a network, not a program", name);
  return program->bytecode;
}

ProgramFile load_program(const Path& path) {
  Bytes bytes = read_file(path, kMaxProgramBytes);
  if (!Archive::recognises(bytes)) return {std::move(bytes), std::nullopt};
  const Model model = parse_model(bytes, path.string());
  return {bytecode_of(model, path.string()), model.schema};
}

}  // namespace ratoon
