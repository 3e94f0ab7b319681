#pragma once

#include "ratoon/data/read/array.h"

namespace ratoon {

// IDX is the format of the MNIST files.
bool is_idx(std::string_view opening);
Array read_idx(const Reader& read);

}  // namespace ratoon
