#pragma once

// A model as C99 with no library calls and no heap. docs/export.md describes the result.

#include "ratoon/model/model.h"

namespace ratoon {

inline constexpr std::string_view kCOpening = "/* Written by Ratoon";

// The source does not need the header.
struct CFiles {
  std::string source, header;
};

// Throws InputError with the reason if the model has no such form.
CFiles c_files(const Model& model, const std::string& prefix, bool compact);

// The parts of the source.

// Defines $_scores. If `answers` is set, it also defines $_predict.
struct CScorer {
  std::string code;
  bool answers = false;
  std::vector<bool> inputs_read{};  // Empty if any may be.
};
CScorer c_scorer(const ProgramModel& program, const Schema& schema, bool compact);
CScorer c_scorer(const NetworkModel& network, const Schema& schema, bool compact);

// Defines $_encode, which takes `parameter`.
struct CEncoder {
  std::string types, parameter, argument, code;
  bool needs_doubles = false;  // Of 64 bits.
};
// Of a signal. Its code may call the helpers that c_encoder adds.
CEncoder c_planes(const Planes& planes, bool takes_int16);
CEncoder c_encoder(const Encoding& encoding, const std::vector<bool>& inputs_read);

}  // namespace ratoon
