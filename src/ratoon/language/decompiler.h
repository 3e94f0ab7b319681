#pragma once

// Programs as readable pseudo-code and as graphs, both without their dead code.
// docs/decompiler.md explains the notation.

#include <string>

#include "ratoon/base/bytes.h"

namespace ratoon {

// What is known of the bytes of input 0 and of the tallies. Any of it may be empty.
struct Legend {
  std::vector<size_t> shape;
  std::vector<std::string> columns;
  std::vector<std::string> classes;
};

std::string decompile(ByteView bytecode, const Legend& legend = {});

// Control flow within strands, and bindings and votes between them, in Graphviz's DOT.
std::string flow_graph(ByteView bytecode);

}  // namespace ratoon
