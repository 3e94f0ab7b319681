#include "ratoon/network/fitness.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "ratoon/network/network.h"

namespace ratoon {
namespace {

size_t whole_blocks(size_t examples) {
  return divide_rounding_up(examples, kBlockExamples) * kBlockExamples;
}

}  // namespace

double mean_f1(std::span<const int32_t> picks, std::span<const int32_t> labels) {
  std::array<uint32_t, 256> right{}, mentions{};
  int32_t last = 0;
  for (size_t i = 0; i < picks.size(); ++i) {
    ++mentions[picks[i]];
    ++mentions[labels[i]];
    right[labels[i]] += picks[i] == labels[i];
    last = std::max({last, picks[i], labels[i]});
  }
  double sum = 0, classes = 0;
  for (int32_t i = 0; i <= last; ++i) {
    if (mentions[i] == 0) continue;
    sum += 2.0 * right[i] / mentions[i];
    ++classes;
  }
  return sum / classes;
}

Verdicts::Verdicts(size_t examples)
    : count(examples), losses(whole_blocks(examples), 0), picks(losses.size(), 0) {}

double Verdicts::loss(Fitness fitness, std::span<const int32_t> labels) const {
  const double mean = std::accumulate(losses.begin(), losses.begin() + count, 0.0) / count;
  if (fitness != Fitness::kF1 || std::isnan(mean)) return mean;
  return 1 - mean_f1(std::span(picks).first(count), labels);
}

double Verdicts::accuracy(std::span<const int32_t> labels) const {
  size_t right = 0;
  for (size_t i = 0; i < count; ++i) right += picks[i] == labels[i];
  return static_cast<double>(right) / count;
}

Buffer<int32_t> padded_labels(std::span<const float> targets) {
  Buffer<int32_t> padded(whole_blocks(targets.size()), 0);
  std::ranges::transform(targets, padded.begin(),
                         [](float target) { return std::bit_cast<int32_t>(target); });
  return padded;
}

Buffer<int32_t> padded_labels(ByteView labels) {
  Buffer<int32_t> padded(whole_blocks(labels.size()), 0);
  std::ranges::copy(labels, padded.begin());
  return padded;
}

}  // namespace ratoon
