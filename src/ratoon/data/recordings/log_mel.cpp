#include "ratoon/data/recordings/log_mel.h"

#include <algorithm>
#include <bit>
#include <numbers>

namespace ratoon {
namespace {

#include "ratoon/data/recordings/log_mel_formulas.h"

static_assert(LogMel::kBands == MEL_BANDS);

constexpr double kShortestFrame = 0.025;  // In seconds.
// Below this is hum, and above that share of the rate a resampler's filter.
constexpr double kLowestHertz = 60, kHighestShare = 0.475;

}  // namespace

LogMel::LogMel(double rate)
    : step_(step_at(rate)),
      bits_(std::countr_zero(std::bit_ceil(static_cast<size_t>(kShortestFrame * rate))) - 1) {
  const int length = 2 << bits_;
  for (int i = 0; i < length; ++i)
    cosines_.push_back(
        static_cast<int16_t>(std::lround(16384 * std::cos(2 * std::numbers::pi * i / length))));
  for (int edge = 0; edge < MEL_BANDS + 2; ++edge)
    edges_.push_back(
        static_cast<int32_t>(std::lround(256 * edge_hertz(rate, edge) * length / rate)));
}

double LogMel::edge_hertz(double rate, double edge) {
  constexpr double kKnee = 700;  // The mel scale is the logarithm of this plus the frequency.
  const double low = kKnee + kLowestHertz, high = kKnee + kHighestShare * rate;
  return low * std::pow(high / low, edge / (static_cast<double>(kBands) + 1)) - kKnee;
}

std::vector<float> LogMel::levels(std::span<const int16_t> samples) const {
  const size_t frames = std::max<size_t>(1, samples.size() / step_), length = cosines_.size();
  std::vector<float> all;
  all.reserve(frames * kBands);
  std::vector<int32_t> re(length / 2), im(length / 2);
  std::vector<int16_t> padded;
  for (size_t t = 0; t < frames; ++t) {
    std::span frame = samples.subspan(t * step_);
    if (frame.size() < length) {
      padded.assign(frame.begin(), frame.end());
      padded.resize(length);
      frame = padded;
    }
    std::array<int16_t, kBands> bands{};
    mel_frame(frame.data(), bits_, cosines_.data(), edges_.data(), re.data(), im.data(),
              bands.data());
    all.insert(all.end(), bands.begin(), bands.end());
  }
  return all;
}

void LogMel::write_window(std::span<const float> levels, size_t frames, uint8_t* bytes) {
  const std::vector<int16_t> clip(levels.begin(), levels.end());
  const auto given = static_cast<ptrdiff_t>(levels.size() / kBands),
             wanted = static_cast<ptrdiff_t>(frames);
  const ptrdiff_t first = given == wanted ? 0 : mel_clip_start(clip.data(), given, wanted);
  std::vector<int16_t> window(frames * kBands);
  for (ptrdiff_t t = std::max<ptrdiff_t>(0, -first); t < std::min(wanted, given - first); ++t)
    std::copy_n(&clip[(first + t) * kBands], kBands, &window[t * kBands]);
  mel_window(window.data(), static_cast<int32_t>(frames), bytes);
}

}  // namespace ratoon
