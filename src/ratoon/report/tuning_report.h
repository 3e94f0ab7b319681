#pragma once

#include "ratoon/base/files.h"

namespace ratoon {

// Whether `ratoon minimize` has written to it.
bool is_tuning_folder(const Path& folder);
// The page of such a folder, whose search need not have ended.
std::string tuning_page(const Path& folder);

}  // namespace ratoon
