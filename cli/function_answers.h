#pragma once

// A synthesised function's answers, and the doubts about them, as text.

#include "command.h"
#include "evaluation_text.h"
#include "ratoon/model/function.h"

namespace ratoon {

// A cell for standard output: a file gets the text as it is, and a terminal no control characters.
std::string output_cell(std::string_view text, bool verbatim);

// A column for each output, and if asked one for the doubt.
std::string answers_csv(const Signature& signature, std::span<const Function::Answer> answers,
                        bool with_doubts, bool verbatim);

// The keys "doubts", each with its "line" and "reason", and "label_next" with lines.
Json doubts_json(const Cases& cases, std::span<const Function::Answer> answers);
// Says the first few on standard error. It is a failure if some case has no answer.
ExitStatus say_doubts(const Path& name, const Cases& cases,
                      std::span<const Function::Answer> answers);

}  // namespace ratoon
