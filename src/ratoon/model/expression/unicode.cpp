#include "ratoon/model/expression/unicode.h"

#include <utf8proc.h>

namespace ratoon::synth {

bool unicode_is_letter(int32_t point) {
  const utf8proc_category_t category = utf8proc_category(point);
  return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO;
}

bool unicode_joins(int32_t point) {
  const utf8proc_category_t category = utf8proc_category(point);
  const auto is_in = [&](int32_t low, int32_t high) { return point >= low && point <= high; };
  // Marks, Hangul's vowels and finals, the joiners, skin tones, and the tags of flags.
  return (category >= UTF8PROC_CATEGORY_MN && category <= UTF8PROC_CATEGORY_ME) ||
         is_in(0x1160, 0x11FF) || is_in(0x200C, 0x200D) || is_in(0x1F3FB, 0x1F3FF) ||
         is_in(0xE0020, 0xE007F);
}

int32_t unicode_upper(int32_t point) {
  if (point < 0x80) return point >= 'a' && point <= 'z' ? point - 'a' + 'A' : point;
  // The capitals of Greek letters with an iota below are two letters.
  const bool has_iota =
      (point >= 0x1F80 && point <= 0x1FAF) || point == 0x1FB3 || point == 0x1FC3 || point == 0x1FF3;
  return has_iota ? point : utf8proc_toupper(point);
}

int32_t unicode_lower(int32_t point) {
  if (point < 0x80) return point >= 'A' && point <= 'Z' ? point - 'A' + 'a' : point;
  return utf8proc_tolower(point);
}

}  // namespace ratoon::synth
