#pragma once

// Programs as readable pseudo-code and as graphs, both without their dead code.
// docs/decompiler.md explains the notation.

#include <functional>

#include "ratoon/language/formula.h"

namespace ratoon {

// What is known of the bytes of input 0 and of the tallies. Any of it may be empty.
struct Legend {
  std::vector<size_t> shape;
  std::vector<std::string> columns;
  std::vector<std::string> classes;
  std::vector<std::string> planes{};  // A name for each index of the shape's first dimension.
  std::map<size_t, std::vector<size_t>> product_shapes{};  // By the strand's number as shown.
  // In place of `columns`: an input's byte, and whether it passes a `keep` instruction's test.
  std::function<formula::Formula(int64_t input)> byte{};
  std::function<formula::Formula(Op op, int64_t input, int level)> passes{};
};

std::string decompile(ByteView bytecode, const Legend& legend = {});

// Control flow within strands, and bindings and votes between them, in Graphviz's DOT.
std::string flow_graph(ByteView bytecode);

}  // namespace ratoon
