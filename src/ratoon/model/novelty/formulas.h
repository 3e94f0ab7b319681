#pragma once

#include <cstdint>

// The C formulas, as the library compiles them.
namespace ratoon::novelty {

using novelty_value = int32_t;
#define NOVELTY_BYTE(pointer) (*(pointer))
#include "ratoon/model/novelty/novelty_formulas.h"
#undef NOVELTY_BYTE

}  // namespace ratoon::novelty
