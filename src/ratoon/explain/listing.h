#pragma once

// A trained program as pseudo-code in the data's own terms. docs/decompiler.md has the notation.

#include "ratoon/model/model.h"

namespace ratoon {

// Python that defines predict(). `name` stands for the model in messages.
std::string decompile(const Model& model, const std::string& name = "the model");
// Only these strands of its bytecode, each as lines of that code.
std::vector<std::string> strand_listings(const Model& model, std::span<const size_t> strands);

}  // namespace ratoon
