#include "ratoon/data/encode/planes.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "ratoon/base/memory.h"

namespace ratoon {
namespace {

#include "ratoon/data/encode/plane_formulas.h"

// Differences did as well with 32 levels as with 256, in an eighth of the flash. Plain values keep
// all, for a regression.
constexpr int kValueBits = 8, kDifferenceBits = 5;
// The widest difference spans at most this share of the signal.
constexpr size_t kLengthOverScale = 6;
// Values of one plane from which its cuts are taken.
constexpr size_t kSampledValues = 1 << 14;
// Values up to this many doublings above nearly all of the training data's keep their differences.
constexpr int kHeadroomBits = 5;
// A float has too few digits left for a signal that is this much smaller than its distance from 0.
constexpr double kFaintestInFloats = 1.0 / 4096;
// Single precision can hold any factor up to this power of 2.
constexpr int kMostFloatExponent = 100, kMostExponent = 1000;
constexpr size_t kRowsPerRead = 16;

// Reads some consecutive rows, and gives their channels as integers.
class ChannelReader {
 public:
  ChannelReader(const Planes& planes, std::span<const Column* const> samples)
      : planes_(planes), samples_(samples), in_doubles_(planes.needs_doubles()) {}

  void read(size_t channel, size_t first_row, size_t rows) {
    const size_t length = planes_.signal.length;
    const auto [origin, exponent] = planes_.channels[channel];
    const double factor = std::ldexp(1.0, exponent);
    integers_.resize(rows * length);
    std::array<double, kRowsPerRead> values;
    for (size_t t = 0; t < length; ++t) {
      samples_[planes_.signal.place(t, channel)]->read(first_row, std::span(values).first(rows));
      for (size_t row = 0; row < rows; ++row) {
        const double value = in_doubles_ ? values[row] : static_cast<float>(values[row]);
        const double scaled =
            std::clamp<double>((value - origin) * factor, -Planes::kLargest, Planes::kLargest);
        integers_[row * length + t] = std::isnan(value) ? INT32_MIN : static_cast<int32_t>(scaled);
      }
    }
  }

  // Calls use(plane within the channel, values) for those that `wanted` takes, up to `last`.
  template <class Wanted, class Use>
  void for_each_plane(size_t row, size_t last, Wanted wanted, Use use) {
    const auto length = static_cast<int32_t>(planes_.signal.length);
    smooth_.assign(&integers_[row * length], &integers_[row * length] + length);
    values_.resize(length);
    fill_gaps(smooth_.data(), length);
    if (wanted(0)) use(0, smooth_);
    for (size_t plane = 1; plane <= last; plane += 2) {
      const int32_t scale = planes_.scale(plane);
      if (wanted(plane)) use(plane, derive<1>(scale));
      if (wanted(plane + 1)) use(plane + 1, derive<2>(scale));
      derive<0>(scale);
      smooth_.swap(values_);
    }
  }

 private:
  template <int kOrder>
  const std::vector<int32_t>& derive(int32_t scale) {
    const auto length = static_cast<int32_t>(values_.size());
    const int32_t* const x = smooth_.data();
    int32_t* const out = values_.data();
    for (int32_t t = 0; t < length; ++t) out[t] = plane_value(x, length, t, scale, kOrder);
    return values_;
  }

  const Planes& planes_;
  std::span<const Column* const> samples_;
  bool in_doubles_;
  std::vector<int32_t> integers_, smooth_, values_;
};

template <int kBits>
void write_levels(std::span<const int32_t> values, const int32_t* cuts, uint8_t* __restrict out) {
  for (const int32_t value : values) *out++ = plane_level(value, cuts, kBits);
}

Planes::Channel fit_channel(std::vector<double> values) {
  std::erase_if(values, [](double value) { return !std::isfinite(value); });
  if (values.empty()) return {};
  std::ranges::sort(values);
  // A glitch must not use up the digits.
  const size_t rare = values.size() / 1000;
  double low = values[rare], high = values[values.size() - 1 - rare];
  if (low == high) std::tie(low, high) = std::pair(values.front(), values.back());
  Planes::Channel channel;
  if (high - low < kFaintestInFloats * std::abs(low) && high > low) channel.origin = low;
  const double size = std::max(std::abs(low - channel.origin), std::abs(high - channel.origin));
  const int room = std::ilogb(Planes::kLargest) - kHeadroomBits - 1;
  if (size > 0)
    channel.exponent = std::clamp(room - std::ilogb(size), -kMostExponent, kMostExponent);
  return channel;
}

// Bins of equal counts, but finer towards both ends, and with a last cut well past each, so that
// rare extremes stay distinct from ordinary values.
std::vector<int32_t> fit_cuts(std::vector<int32_t> values, int bits, bool is_symmetric) {
  // A signal that is played backwards then has this plane inverted.
  for (size_t i = 0, count = values.size(); i < count && is_symmetric; ++i)
    values.push_back(-values[i]);
  std::ranges::sort(values);
  const auto quantile = [&](double share) {
    return values[std::lround(share * (values.size() - 1.0))];
  };
  constexpr double kTailShares[] = {1.0 / 3, 1.0 / 10, 1.0 / 60};  // Of an ordinary bin.
  const int bins = (1 << bits) - 2 * std::ssize(kTailShares) - 2;
  std::vector<int32_t> cuts;
  for (int bin = 1; bin < bins; ++bin) cuts.push_back(quantile(static_cast<double>(bin) / bins));
  for (const double share : kTailShares) {
    cuts.push_back(quantile(share / bins));
    cuts.push_back(quantile(1 - share / bins));
  }
  const int32_t low = quantile(1.0 / 100), high = quantile(1 - 1.0 / 100);
  cuts.insert(cuts.end(), {low - (high - low), high + (high - low)});
  std::ranges::sort(cuts);
  return cuts;
}

}  // namespace

int Planes::bits(size_t plane) const { return order(plane) == 0 ? kValueBits : kDifferenceBits; }

bool Planes::needs_doubles() const {
  return std::ranges::any_of(channels, [](Channel channel) {
    return channel.origin != 0 || std::abs(channel.exponent) > kMostFloatExponent;
  });
}

Buffer<uint8_t> Planes::apply(std::span<const Column* const> samples, size_t rows,
                              Workers& workers) const {
  const size_t width = count() * signal.length;
  require_memory(static_cast<double>(rows) * static_cast<double>(width), "the signals' planes");
  Buffer<uint8_t> bytes(rows * width);
  std::vector<ChannelReader> readers(workers.count(), ChannelReader(*this, samples));
  workers.for_each(divide_rounding_up(rows, kRowsPerRead), [&](size_t block, size_t worker) {
    const size_t first_row = block * kRowsPerRead,
                 block_rows = std::min(kRowsPerRead, rows - first_row);
    std::fill_n(&bytes[first_row * width], block_rows * width, 0);
    for (size_t channel = 0; channel < signal.channels; ++channel) {
      const size_t first = channel * per_channel();
      size_t end = per_channel();
      while (end > 0 && !is_read[first + end - 1]) --end;
      if (end == 0) continue;
      readers[worker].read(channel, first_row, block_rows);
      for (size_t row = 0; row < block_rows; ++row) {
        readers[worker].for_each_plane(
            row, end - 1, [&](size_t plane) { return is_read[first + plane]; },
            [&](size_t plane, std::span<const int32_t> values) {
              uint8_t* out = &bytes[(first_row + row) * width + (first + plane) * signal.length];
              const int32_t* own = cuts[first + plane].data();
              plane == 0 ? write_levels<kValueBits>(values, own, out)
                         : write_levels<kDifferenceBits>(values, own, out);
            });
      }
    }
  });
  return bytes;
}

void Planes::for_each_channel(std::span<const Column* const> samples, size_t rows, Workers& workers,
                              const ChannelUse& use) const {
  std::vector<ChannelReader> readers(workers.count(), ChannelReader(*this, samples));
  workers.for_each(divide_rounding_up(rows, kRowsPerRead), [&](size_t block, size_t worker) {
    const size_t first = block * kRowsPerRead, count = std::min(kRowsPerRead, rows - first);
    for (size_t channel = 0; channel < signal.channels; ++channel) {
      readers[worker].read(channel, first, count);
      for (size_t row = 0; row < count; ++row) {
        readers[worker].for_each_plane(
            row, 0, [](size_t /*plane*/) { return true; },
            [&](size_t /*plane*/, std::span<const int32_t> x) { use(first + row, channel, x); });
      }
    }
  });
}

std::optional<Planes> learn_planes(const Shape& shape, std::span<const Column* const> samples,
                                   std::span<const uint32_t> rows, Workers& workers,
                                   std::optional<SignalShape> known) {
  // Wide examples have enough values in fewer rows. Less its first value, a float keeps the digits.
  const size_t most_rows =
      std::clamp(kMaxExampleBytes / samples.size(), size_t{16}, kSignalSampleRows);
  const size_t sampled = std::min(rows.size(), most_rows);
  std::vector<double> values(sampled * samples.size());
  std::vector<float> sample(values.size());
  for (size_t i = 0; i < samples.size(); ++i) {
    const double first = samples[i]->number(rows[0]), origin = std::isfinite(first) ? first : 0;
    for (size_t row = 0, at = i; row < sampled; ++row, at += samples.size())
      sample[at] = static_cast<float>((values[at] = samples[i]->number(rows[row])) - origin);
  }
  const std::optional<SignalShape> signal = known ? known : find_signal_shape(shape, sample);
  if (!signal) return std::nullopt;

  Planes planes{*signal, 0, std::vector<Planes::Channel>(signal->channels), {}, {}};
  const size_t length = signal->length,
               widest = std::min<size_t>(length / kLengthOverScale, kWidestScale);
  while (size_t{1} << planes.octaves <= widest &&
         (planes.per_channel() + 2) * samples.size() <= kMaxExampleBytes)
    ++planes.octaves;
  planes.cuts.resize(planes.count());
  planes.is_read.assign(planes.count(), true);
  const size_t step = sampled * length / kSampledValues | 1;
  workers.for_each(signal->channels, [&](size_t channel, size_t /*worker*/) {
    std::vector<double> own;
    for (size_t i = 0; i < sampled * length; i += step)
      own.push_back(values[i / length * samples.size() + signal->place(i % length, channel)]);
    planes.channels[channel] = fit_channel(std::move(own));
  });
  workers.for_each(signal->channels, [&](size_t channel, size_t /*worker*/) {
    ChannelReader reader(planes, samples);
    std::vector<std::vector<int32_t>> pooled(planes.per_channel());
    for (size_t row = 0; row < sampled; ++row) {
      reader.read(channel, rows[row], 1);
      reader.for_each_plane(
          0, planes.per_channel() - 1, [](size_t /*plane*/) { return true; },
          [&](size_t plane, std::span<const int32_t> plane_values) {
            for (size_t t = row % std::min(step, length); t < length; t += step) {
              // Padding would crowd the cuts around 0.
              const double value = values[row * samples.size() + signal->place(t, channel)];
              if (!std::isnan(value) || pooled[plane].empty())
                pooled[plane].push_back(plane_values[t]);
            }
          });
    }
    for (size_t plane = 0; plane < pooled.size(); ++plane) {
      planes.cuts[channel * pooled.size() + plane] =
          fit_cuts(std::move(pooled[plane]), planes.bits(plane), planes.order(plane) == 1);
    }
  });
  return planes;
}

void to_json(nlohmann::json& json, const Planes& planes) {
  json = {{"length", planes.signal.length},
          {"channels_first", planes.signal.channels_first},
          {"octaves", planes.octaves},
          {"cuts", planes.cuts},
          {"read", planes.is_read}};
  for (const auto& [origin, exponent] : planes.channels)
    json["channels"].push_back({origin, exponent});
}

void from_json(const nlohmann::json& json, Planes& planes) {
  planes.signal = {json.at("length"), json.at("channels").size(), json.at("channels_first")};
  json.at("octaves").get_to(planes.octaves);
  json.at("cuts").get_to(planes.cuts);
  json.at("read").get_to(planes.is_read);
  bool fits = planes.octaves <= std::bit_width(unsigned{kWidestScale}) &&
              planes.signal.length > 0 && planes.signal.length <= kMaxExampleBytes &&
              planes.signal.channels > 0 &&
              planes.count() * planes.signal.length <= kMaxExampleBytes &&
              planes.cuts.size() == planes.count() && planes.is_read.size() == planes.count();
  for (const nlohmann::json& entry : json["channels"]) {
    const Planes::Channel& channel = planes.channels.emplace_back(entry.at(0), entry.at(1));
    fits = fits && channel.exponent >= -kMostExponent && channel.exponent <= kMostExponent;
  }
  for (size_t plane = 0; fits && plane < planes.count(); ++plane)
    fits = planes.cuts[plane].size() + 1 == size_t{1} << planes.bits(plane);
  if (!fits) throw InputError("damaged: its planes are impossible");
}

}  // namespace ratoon
