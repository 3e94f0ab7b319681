#pragma once

// What the Python and the C of a function share.

#include <set>

#include "ratoon/model/function.h"

namespace ratoon::synth {

// The names in some code, outside its comments and strings.
std::set<std::string> names_in(std::string_view code);

// For each input a name of lower-case letters, digits and underscores, from its column's if it has
// one. None is a word that Python or the blocks have a use for.
std::vector<std::string> input_names(const Signature& signature);
// Adds the variables of a loop.
void name_variables(const Node* loop, std::vector<std::string>& names);

// Those of a text that is a concatenation, in order. Any other is its own one piece.
std::vector<const Node*> pieces_of(const Node* node);

// Such as "CAPITAL | SMALL".
std::string kind_source(int64_t mask);

}  // namespace ratoon::synth
