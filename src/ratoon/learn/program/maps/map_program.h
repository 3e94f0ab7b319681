#pragma once

// A classifier of maps as bytecode, and back. After the strands that make the planes, each map with
// a grid is a tagged strand, and a voter binds to it. A map with one reading votes itself.

#include "ratoon/learn/program/maps/plane_stack.h"

namespace ratoon {

struct WeightedMap {
  Sensor map;
  std::vector<int32_t> weights;  // For each cell, one for each tally.
};

// Appends the strands of the map with that number, and rounds its weights to what they vote.
void write_map(WeightedMap& weighted, size_t number, const PlaneStack& stack, Bytes& bytecode);

struct MapProgram {
  Bytes plane_strands;
  std::vector<WeightedMap> maps;
  std::vector<int64_t> biases;
};

// Nothing unless the program is made of such maps, of `cells` readings each, that keep within
// planes laid out as in `stack`.
std::optional<MapProgram> read_maps(ByteView bytecode, const PlaneStack& stack, size_t cells,
                                    const Schema& schema);

// A map alone as a strand, for saved state. Decoding throws InputError unless read_maps would take
// it.
Bytes encode_map(const Sensor& map);
Sensor decode_map(ByteView strand, const PlaneStack& stack, size_t cells);

}  // namespace ratoon
