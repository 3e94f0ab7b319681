#include "ratoon/explain/pattern_words.h"

#include "ratoon/explain/table_rule.h"

namespace ratoon::explain {
namespace {

// More cells than this make a sentence that nobody can follow.
constexpr size_t kMostCellsNamed = 4;

struct Trend {
  int32_t offset;
  int sign;  // Whether the reading rises or falls with that cell.
};

// A cell that is read twice keeps its first sign.
std::vector<Trend> trends_of(const Sensor& sensor) {
  std::vector<Trend> trends;
  const auto add = [&](int32_t offset, int sign) {
    if (std::ranges::count(trends, offset, &Trend::offset) == 0) trends.push_back({offset, sign});
  };
  for (const Instruction& in : sensor.body()) {
    if (in.op == Op::kLoad) trends.clear();
    for (Trend& trend : trends) trend.sign *= in.op == Op::kNot ? -1 : 1;
    const int sign =
        is_one_of(in.op, Op::kMinNot, Op::kAverageNot, Op::kSubClamped, Op::kKeepAtMost) ? -1 : 1;
    if (in.source == Source::kCell || in.source == Source::kRise) add(in.a, sign);
    if (in.source == Source::kRise) add(in.b, -sign);
  }
  return trends;
}

std::string listed(std::vector<std::string> items) {
  if (items.size() > kMostCellsNamed) {
    items[kMostCellsNamed - 1] = fmt::format("{} more", items.size() + 1 - kMostCellsNamed);
    items.resize(kMostCellsNamed);
  }
  const std::string last = std::move(items.back());
  items.pop_back();
  return items.empty() ? last : fmt::format("{} and {}", fmt::join(items, ", "), last);
}

TermWords table_words(const Schema& schema, const Sensor& sensor) {
  const TableLanguage language(schema);
  const TableRule rule = language.rule_of(sensor);
  std::vector<std::string> trends;
  for (const auto [offset, sign] : trends_of(sensor)) {
    const size_t input = sensor.start + offset;
    if (std::ranges::count(rule.inputs, input) > 0)
      trends.push_back(language.trend_words(input, sign));
  }
  const std::string when = language.words_of(rule.when);
  if (trends.empty()) return {when, false, false};
  if (rule.when.is_always(true)) return {listed(trends), true, true};
  return {fmt::format("{}; more so if {}", when, listed(trends)), false, true};
}

class PatternWriter {
 public:
  PatternWriter(const Subject& subject, const Term& term)
      : subject_(subject), features_(subject.features), term_(term), sensor_(term.sensor) {}

  std::string write() const {
    std::vector<Trend> trends = trends_of(sensor_);
    if (trends.empty()) return "always";
    std::vector<std::string> cells;
    if (features_.kind == Features::Kind::kColumns) {
      for (const Trend trend : trends) cells.push_back(run_of_columns(trend));
      return listed(cells);
    }
    std::ranges::stable_sort(trends, {}, [&](Trend trend) {
      return features_.kind == Features::Kind::kSignal ? features_.across.of(byte_at(trend, 1, 1))
                                                       : trend.sign < 0;
    });
    const std::string where = fmt::format("{} {}",
                                          sensor_.passes() == 1          ? "at"
                                          : sensor_.pool == Op::kHighest ? "somewhere in"
                                                                         : "often in",
                                          features_.name(extent(trends[0])));
    if (term_.view != 0)
      return fmt::format("{}: a pattern of {} levels and local contrasts", where, trends.size());
    for (const Trend trend : trends) cells.push_back(state(trend) + shift(trends[0], trend));
    return fmt::format("{}: {}", where, listed(cells));
  }

 private:
  // In the pass that is so many halves along each loop.
  size_t byte_at(Trend trend, int outer, int inner) const {
    const auto [first, second] = sensor_.loops;
    return subject_.terms->origin(term_.view,
                                  int64_t{sensor_.start} + trend.offset +
                                      int64_t{(first.count - 1) * outer / 2} * first.stride +
                                      int64_t{(second.count - 1) * inner / 2} * second.stride);
  }

  // The cells that it passes over, without those to which it runs on past a row's end.
  Features::Place extent(Trend trend) const {
    const size_t middle = byte_at(trend, 1, 1);
    const auto span = [&](Features::Axis axis) {
      int64_t low = axis.of(middle), high = low;
      for (size_t loop = 0; loop < 2; ++loop) {
        const auto [count, stride] = sensor_.loops[loop];
        const size_t next =
            subject_.terms->origin(term_.view, int64_t{sensor_.start} + trend.offset + stride);
        int64_t step = static_cast<int64_t>(axis.of(next)) - axis.of(byte_at(trend, 0, 0));
        if (std::cmp_greater(2 * std::abs(step), axis.extent))
          step += step < 0 ? axis.extent : -axis.extent;
        const auto [back, forth] = std::minmax({-step * ((count - 1) / 2), step * (count / 2)});
        low += back;
        high += forth;
      }
      return std::pair<size_t, size_t>(std::max<int64_t>(low, 0),
                                       std::min<int64_t>(high + 1, axis.extent));
    };
    const auto [top, bottom] = span(features_.down);
    const auto [left, right] = span(features_.across);
    return {top, bottom, left, right};
  }

  std::string run_of_columns(Trend trend) const {
    return fmt::format("{} to {} are {}", features_.name(features_.of_byte[byte_at(trend, 0, 0)]),
                       features_.name(features_.of_byte[byte_at(trend, 2, 2)]),
                       trend.sign > 0 ? "high" : "low");
  }

  std::string state(Trend trend) const {
    const size_t byte = byte_at(trend, 1, 1), layer = features_.depth.of(byte);
    const bool is_high = trend.sign > 0;
    if (features_.kind == Features::Kind::kSound) return is_high ? "it is loud" : "it is quiet";
    if (features_.kind == Features::Kind::kPicture) {
      return fmt::format("{} is {}",
                         features_.depth.extent > 1 ? subject_.groups[layer].name : "it",
                         is_high ? "bright" : "dark");
    }
    const std::string name = features_.channels.size() > 1 ? features_.channels[layer] : "it";
    const std::optional<Planes>& planes = features_.schema.encoding.planes;
    const size_t plane = byte / features_.across.extent;
    const int order = planes ? planes->order(plane) : 0;
    if (order == 0) return name + (is_high ? " is high" : " is low");
    return fmt::format("{} {} over {}", name,
                       order == 1 ? (is_high ? "rises" : "falls") : (is_high ? "dips" : "peaks"),
                       samples(order * planes->scale(plane)));
  }

  std::string samples(int64_t count) const {
    const std::optional<Windowing>& windowing = features_.schema.windowing;
    if (windowing && windowing->rate > 0) return fmt::format("{:.3g} s", count / windowing->rate);
    return fmt::format("{} sample{}", count, count == 1 ? "" : "s");
  }

  std::string shift(Trend from, Trend to) const {
    const auto along = [&](Features::Axis axis) -> int64_t {
      return axis.of(byte_at(to, 1, 1)) - axis.of(byte_at(from, 1, 1));
    };
    const int64_t down = along(features_.down), right = along(features_.across);
    if (features_.kind == Features::Kind::kSignal)
      return right == 0 ? "" : ' ' + samples(right) + " later";
    const auto steps = [](int64_t count, const char* forth, const char* back) {
      return count == 0 ? "" : fmt::format(" {} {}", std::abs(count), count > 0 ? forth : back);
    };
    if (features_.kind == Features::Kind::kSound)
      return steps(down, "bands higher", "bands lower") +
             steps(right, "frames later", "frames earlier");
    return steps(down, "down", "up") + steps(right, "right", "left");
  }

  const Subject& subject_;
  const Features& features_;
  const Term& term_;
  const Sensor& sensor_;
};

}  // namespace

TermWords words_for(const Subject& subject, const Term& term) {
  const bool is_single = subject.features.kind == Features::Kind::kColumns && term.view == 0 &&
                         term.sensor.passes() == 1 && term.sensor.scaling.gain == 0;
  if (is_single) return table_words(subject.model.schema, term.sensor);
  return {PatternWriter(subject, term).write(), true, true};
}

}  // namespace ratoon::explain
