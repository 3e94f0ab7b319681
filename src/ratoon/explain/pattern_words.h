#pragma once

// What makes a term's reading high, in plain words.

#include "ratoon/explain/attribution.h"

namespace ratoon::explain {

struct TermWords {
  std::string text;
  // Where the words hold: a table's condition wherever the reading is not 0, and a pattern wherever
  // it is above its mean.
  bool is_pattern;
  bool is_graded;
};

TermWords words_for(const Subject& subject, const Term& term);

}  // namespace ratoon::explain
