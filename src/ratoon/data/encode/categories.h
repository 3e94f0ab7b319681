#pragma once

// Which category a text is. The library and the exports all follow one list of spellings.

#include <unordered_map>

#include "ratoon/data/encode/encoding.h"

namespace ratoon {

struct Spelling {
  std::string text;
  size_t category;  // Counted through all the column's inputs.
};

// A text, without white space at its ends, is looked for first among the exact spellings. The loose
// ones match in any ASCII letter case, or as an equal number.
struct Spellings {
  std::vector<Spelling> exact, loose;
};

// `inputs` are those of one column.
Spellings spellings_of(const Encoding& encoding, std::span<const size_t> inputs);

// A number of only digits, a point and a sign, without a plus or needless zeros: -.5 for -0.50.
std::optional<std::string> bare_decimal(std::string_view text);

class CategoryFinder {
 public:
  CategoryFinder(const Encoding& encoding, std::span<const size_t> inputs);

  std::optional<size_t> find(const std::string& text) const;

 private:
  bool keeps_digits_;
  std::unordered_map<std::string, size_t> exact_, loose_;
};

}  // namespace ratoon
