#pragma once

#include "ratoon/data/prepare/prepare.h"
#include "ratoon/model/novelty/false_alarms.h"

namespace ratoon {

// Learns from the training and held-out rows of `data`, with no label, and is cross-validated on
// them by group. Its two tables take about `most_bytes` at most, if the data allows it.
FittedDetector fit_detector(const PreparedData& prepared, const Dataset& data,
                            const DataOptions& options, size_t most_bytes, Workers& workers);

}  // namespace ratoon
