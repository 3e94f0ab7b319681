#pragma once

// What a model's answers owe to each group of inputs, found by changing them.

#include "ratoon/explain/attribution.h"
#include "ratoon/explain/summary.h"

namespace ratoon::explain {

// `count` places among so many rows, in random order, each as often as the others or once more.
std::vector<uint32_t> sample_places(size_t rows, size_t count, uint64_t draw = 0);

// Counts of rows are multiples of kStripLanes. The examples may lack labels.
std::vector<Importance> find_importances(const Subject& subject, const Attribution& attribution,
                                         const Examples& examples, size_t count, Workers& workers);
std::vector<Effect> find_effects(const Subject& subject, const Attribution& attribution, Rows rows,
                                 std::span<const Importance> importances, Workers& workers);

}  // namespace ratoon::explain
