#pragma once

#include <cstddef>

namespace ratoon {

// The bytes that a model for a chip may take in all. Its encoding gets coarser as they get fewer.
struct ChipRoom {
  size_t flash, ram;
};

}  // namespace ratoon
