#pragma once

// What the building blocks know of Unicode. The C export holds the same as tables.

#include <cstdint>

namespace ratoon::synth {

bool unicode_is_letter(int32_t point);
// Whether it belongs to the character before it, as an accent does.
bool unicode_joins(int32_t point);
// Only the mappings to one code point on which Python agrees.
int32_t unicode_upper(int32_t point);
int32_t unicode_lower(int32_t point);

}  // namespace ratoon::synth
