#pragma once

// Hashes of data as it was given. They do not depend on how a model encodes it.

#include "ratoon/data/schema.h"

namespace ratoon {

// A hash of each row's inputs, which is the same for copies of a row in any file or frame that has
// the schema's columns. The target and the `ignored` columns, in rising order, do not count. Models
// store these keys, so they must never change.
std::vector<uint64_t> row_keys(const Dataset& data, const Schema& schema,
                               std::span<const size_t> ignored, Workers& workers);
// The same before there is a schema.
std::vector<uint64_t> row_keys(const Dataset& data, std::span<const size_t> ignored,
                               Workers& workers);

// Those of the training data, but for the target, that are no input.
std::vector<size_t> unused_columns(const Encoding& encoding);

uint64_t text_key(std::string_view text);
uint64_t joined_key(uint64_t first, uint64_t second);

// A hash of every cell and label, in their order. Checkpoints store it.
std::string fingerprint_of(const Dataset& data, Workers& workers);

}  // namespace ratoon
