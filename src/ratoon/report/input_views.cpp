#include <cmath>
#include <numeric>

#include "ratoon/data/recordings/log_mel.h"
#include "ratoon/report/model_views.h"

namespace ratoon {
namespace {

constexpr size_t kLongestSide = 96, kLongestLine = 256, kMostLines = 12, kMostBars = 8;
// A bar shorter than this share of the longest could not be seen.
constexpr double kShortestBar = 0.03;

// The value at an input byte.
using ValueAt = std::function<double(size_t)>;

// Large pictures are shrunk by taking the mean of each patch. Signed values are summed over
// colours.
Json picture_view(const Features& features, const ValueAt& value_at, bool is_signed) {
  const Features::Axis down = features.down, across = features.across, depth = features.depth;
  const bool is_sound = features.kind == Features::Kind::kSound;
  const size_t colours = depth.extent == 3 && !is_signed ? 3 : 1;
  const size_t step = divide_rounding_up(std::max(down.extent, across.extent), kLongestSide);
  const size_t step_down = is_sound ? 1 : step;
  const size_t height = divide_rounding_up(down.extent, step_down),
               width = divide_rounding_up(across.extent, step);
  std::vector<double> means(height * width * colours), counts(means.size());
  for (size_t byte = 0; byte < down.extent * across.extent * depth.extent; ++byte) {
    // A spectrogram has its lowest band at the bottom.
    const size_t row = is_sound ? height - 1 - down.of(byte) : down.of(byte) / step_down;
    const size_t at = (row * width + across.of(byte) / step) * colours + depth.of(byte) % colours;
    means[at] += value_at(byte);
    ++counts[at];
  }
  double largest = 1e-30;
  for (size_t i = 0; i < means.size(); ++i)
    largest = std::max(largest, std::abs(means[i] /= counts[i]));
  constexpr double kDimmest = 32;  // A picture of zeros and ones would be black.
  const double brightest = !is_sound && largest < kDimmest ? largest : 255;
  std::string hex;
  for (const double mean : means) {
    const double level = is_signed ? 128 + 127 * mean / largest : 255 * mean / brightest;
    hex += fmt::format("{:02x}", std::lround(level) & 255);
  }
  Json view = {{"height", height}, {"width", width}, {"signed", is_signed}, {"pixels", hex}};
  if (const std::optional<Windowing>& windowing = features.schema.windowing;
      windowing && is_sound) {
    const auto hertz = [&](size_t edge) {
      return std::lround(LogMel::edge_hertz(windowing->rate, edge));
    };
    view["hertz"] = {hertz(0), hertz(LogMel::kBands + 1)};
    view["seconds"] = rounded(windowing->window / windowing->rate, 3);
  }
  return view;
}

// A long line keeps the lowest and highest value of each stretch, so that no peak is lost.
Json line_view(std::span<const double> values) {
  Json line = Json::array();
  const size_t step =
      values.size() <= kLongestLine ? 1 : divide_rounding_up(2 * values.size(), kLongestLine);
  for (size_t first = 0; first < values.size(); first += step) {
    const auto part = values.subspan(first, std::min(step, values.size() - first));
    const auto [lowest, highest] = std::ranges::minmax_element(part);
    line.push_back(rounded(*std::min(lowest, highest), 6));
    if (step > 1) line.push_back(rounded(*std::max(lowest, highest), 6));
  }
  return line;
}

// Of a signal with planes, only the plane of values is read.
Json signal_view(const Features& features, const ValueAt& value_at, bool is_signed) {
  const Features::Axis across = features.across, depth = features.depth;
  Json view = {{"signed", is_signed}, {"samples", across.extent}, {"channels", depth.extent}};
  if (const std::optional<Windowing>& windowing = features.schema.windowing;
      windowing && windowing->rate > 0) {
    view["seconds"] = rounded(across.extent / windowing->rate, 3);
  }
  std::vector<double> values(across.extent);
  for (size_t channel = 0; channel < std::min(depth.extent, kMostLines); ++channel) {
    for (size_t time = 0; time < values.size(); ++time)
      values[time] = value_at(channel * depth.stride + time * across.stride);
    view["lines"].push_back(
        {depth.extent > 1 ? features.channels[channel] : "", line_view(values)});
  }
  return view;
}

// The byte's number in the data, in its own units.
std::optional<ValueAt> raw_values(const Features& features, const Table& table, size_t row) {
  const Encoding& encoding = features.schema.encoding;
  if (encoding.empty()) return std::nullopt;
  const std::vector<std::optional<size_t>> places = encoding.places_in(table);
  if (std::ranges::any_of(encoding.inputs, [&](const Input& in) { return !places[in.column]; }))
    return std::nullopt;
  return [&features, &encoding, &table, places, row](size_t byte) {
    const size_t input = encoding.planes ? encoding.planes->signal.place(features.across.of(byte),
                                                                         features.depth.of(byte))
                                         : byte;
    return table.columns[places[encoding.inputs[input].column].value_or(0)].number(row);
  };
}

Json bars_view(const Schema& schema, std::span<const float> values) {
  const std::vector<double> all(values.begin(), values.end());
  // A network takes a byte for each category.
  const Encoding encoding =
      values.size() == schema.width() ? schema.encoding : schema.encoding.unpacked();
  Json bars = Json::array();
  const std::vector<size_t> order = largest_first(all, kMostBars);
  for (const size_t i : order) {
    if (!(std::abs(all[i]) > kShortestBar * std::abs(all[order[0]]))) break;
    bars.push_back(
        {encoding.empty() ? encoding.name(i) : encoding.name(encoding.inputs[i]), rounded(all[i])});
  }
  return {{"bars", std::move(bars)}};
}

}  // namespace

std::vector<size_t> largest_first(std::span<const double> values, size_t count) {
  std::vector<size_t> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t i) {
    return std::isnan(values[i]) ? 0 : std::abs(values[i]);
  });
  order.resize(std::min(count, order.size()));
  return order;
}

Json example_view(const Features& features, const Answered& answered, size_t index) {
  const ValueAt byte_at = [&](size_t byte) { return answered.examples.inputs[index][byte]; };
  if (features.kind != Features::Kind::kSignal) return picture_view(features, byte_at, false);
  const size_t row = answered.examples.rows[index];
  return signal_view(features, raw_values(features, answered.data.table, row).value_or(byte_at),
                     false);
}

Json signed_view(const Features& features, std::span<const float> values) {
  const ValueAt value_at = [&](size_t byte) { return values[byte]; };
  switch (features.kind) {
    case Features::Kind::kColumns: return bars_view(features.schema, values);
    case Features::Kind::kSignal: return signal_view(features, value_at, true);
    default: return picture_view(features, value_at, true);
  }
}

}  // namespace ratoon
