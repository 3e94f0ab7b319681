#pragma once

// The part of a listing that leads from a row as the user has it to the `x` that the rules read.

#include <set>

#include "ratoon/explain/features.h"

namespace ratoon::explain {

struct ListingInput {
  std::string comment;    // On what `x` and a row are.
  std::string reader;     // Defines read(row).
  std::string constants;  // That it needs.
};

// `keys` are the texts that the code has in x["..."]. If it `has_indices` too, all bytes are made.
ListingInput listing_input(const Features& features, const std::set<std::string>& keys,
                           bool has_indices);

// Such as "acc_x" and "acc_x, slope over 4".
std::vector<std::string> plane_names(const Features& features);

}  // namespace ratoon::explain
