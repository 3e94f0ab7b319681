#pragma once

#include "ratoon/base/options.h"
#include "ratoon/model/model.h"

namespace ratoon {

enum class ExportFormat { kBytecode, kC, kOnnx };

struct ExportOptions {
  ExportFormat format = ExportFormat::kBytecode;
  std::string prefix = "ratoon";
  bool compact = false;

  void declare(OptionTable& table);
};

// Writes `output`, and for C a header beside it. Returns lines that say what was written, with a
// program's size and steps. Throws InputError, with `name`, for a model that has no such form.
std::string export_model(const Saved& saved, const std::string& name, const ExportOptions& options,
                         const Path& output);

}  // namespace ratoon
