#pragma once

#include "ratoon/model/model.h"

namespace ratoon {

// A network with its encoding and calibration. docs/export.md names its inputs and outputs. Throws
// InputError for a program.
std::string onnx_file(const Model& model);

}  // namespace ratoon
