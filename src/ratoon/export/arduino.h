#pragma once

#include "ratoon/export/c_file.h"

namespace ratoon {

inline constexpr std::string_view kPropertiesOpening = "# Written by Ratoon";

// The files of an Arduino library with an example sketch, by their paths within its folder. Throws
// InputError for a name that Arduino does not take.
std::map<std::string, std::string> arduino_library(const std::string& name, const Schema& schema,
                                                   const CModel& model, const CFiles& files,
                                                   const std::string& prefix);

}  // namespace ratoon
