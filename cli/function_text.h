#pragma once

#include "evaluation_text.h"
#include "ratoon/model/function.h"

namespace ratoon {

// `failures` are the lines of the cases that are not exact.
Json exactness_json(const Cases& cases, const std::vector<size_t>& failures);
// One line, such as "fails 2 of 100 cases, at lines 7, 31".
std::string exactness_text(const Cases& cases, const std::vector<size_t>& failures);

// A column for each output. Strings are as they are, and lists are JSON.
std::string answers_csv(const Signature& signature, const std::vector<Function::Answer>& answers,
                        bool verbatim);

}  // namespace ratoon
