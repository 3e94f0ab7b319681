#pragma once

// Sets a detector's limits, so that it rejects at most its share of new examples of known kinds.

#include "ratoon/model/novelty/detector.h"

namespace ratoon {

// The distances of examples, each by a detector that had seen nothing of its group.
struct Trial {
  std::vector<int32_t> distances{};
  std::vector<uint64_t> groups{};
  std::string units{};  // Such as "recordings".
};

struct FittedDetector {
  Detector detector;  // It has its final size, but no limits yet.
  Trial trial;

  // `scores` are the classifier's on examples that it has not learned from, or none if its doubt is
  // not to count. Adds a line on how the limits were set to `notes`.
  Detector with_limits(std::span<const float> scores, size_t classes,
                       std::vector<std::string>& notes) const;
};

// The lowest of the values such that the share above it, plus two standard errors of that between
// the groups, is at most `share`. Nothing if there are too few to tell.
std::optional<int32_t> limit_for_share(std::span<const int32_t> values,
                                       std::span<const uint64_t> groups, double share);

}  // namespace ratoon
