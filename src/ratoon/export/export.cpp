#include "ratoon/export/export.h"

#include <cmath>

#include "ratoon/export/c_file.h"
#include "ratoon/export/onnx.h"
#include "ratoon/language/assembler.h"
#include "ratoon/machine/bounds.h"

namespace ratoon {
namespace {

bool is_exported(ByteView opening) {
  // The first two fields of an ONNX file are its version and its producer.
  constexpr size_t kProducerPlace = 4;
  const std::string_view text = text_of(opening);
  return text.starts_with(kCOpening) ||
         (text.starts_with('\x08') && text.find("Ratoon") == kProducerPlace) ||
         kBytecodeOutput.recognises(opening);
}

constexpr OutputKind kExportOutput{"an export", is_exported};

std::string wrote(const Path& path, ByteView bytes) {
  write_output(path, kExportOutput, bytes);
  return fmt::format("wrote {} bytes to {}\n", bytes.size(), path.string());
}

// Plain C has a loop for each strand, and a compiler optimises about a hundred in a second.
std::string advice_on(const CFiles& files) {
  constexpr size_t kSlowSourceBytes = size_t{2} << 20;
  if (files.source.size() < kSlowSourceBytes || files.source.find("strand_") == std::string::npos)
    return "";
  return "so much C is slow to compile; --compact builds at once, and train --max-bytes bounds "
         "it\n";
}

std::string size_text(const Model& model) {
  const auto* program = std::get_if<ProgramModel>(&model.evolved);
  if (program == nullptr) return "";
  const double steps = most_steps(program->bytecode, model.schema.width());
  return fmt::format("the program has {} bytes of bytecode, and {}\n", program->bytecode.size(),
                     std::isfinite(steps)
                         ? fmt::format("takes at most {:.0f} steps for a prediction", steps)
                         : "its steps depend on the input");
}

std::string write_c(const CFiles& files, const Path& output) {
  if (is_device_or_pipe(output)) return wrote(output, bytes_of(files.source));
  const Path header = Path(output).replace_extension(".h");
  if (header == output)
    throw InputError("{}: name the C file; its header is written beside it", output.string());
  check_output(header, kExportOutput);
  const std::string first = wrote(output, bytes_of(files.source));
  return first + wrote(header, bytes_of(files.header)) + advice_on(files);
}

}  // namespace

void ExportOptions::declare(OptionTable& table) {
  table.add("format", format, {"bytecode", "c", "onnx"},
            "The form to write. Bytecode is for programs, and ONNX for networks.");
  table.begin_group("C", {"--format c", [this] { return format == ExportFormat::kC; }});
  table.add("prefix", prefix, "What every public name starts with.");
  table.add("compact", compact,
            "Write a program as its bytecode and a small interpreter: less flash, but slower.");
}

std::string export_model(const Saved& saved, const std::string& name, const ExportOptions& options,
                         const Path& output) {
  const Model* model = std::get_if<Model>(&saved);
  const std::string size = model != nullptr ? size_text(*model) : "";
  if (options.format == ExportFormat::kBytecode)
    return wrote(output, bytecode_in(saved, name)) + size;
  if (model == nullptr)
    throw InputError("{}: a synthesised function can be exported only as bytecode", name);
  const std::optional<Windowing>& windowing = model->schema.windowing;
  if (windowing && windowing->is_sound)
    throw InputError(
        "{}: a model of sound cannot be exported as C or ONNX, which lack its log-mel front end",
        name);
  const std::string input = windowing ? fmt::format("it takes one of the {}, sample after sample\n",
                                                    windowing->describe())
                                      : "";
  if (options.format == ExportFormat::kOnnx) {
    return wrote(output, bytes_of(naming_faults(name, [&] { return onnx_file(*model); }))) + input;
  }
  return write_c(
             naming_faults(name, [&] { return c_files(*model, options.prefix, options.compact); }),
             output) +
         size + input;
}

}  // namespace ratoon
