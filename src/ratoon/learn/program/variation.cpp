#include "ratoon/learn/program/variation.h"

#include <algorithm>
#include <cmath>

#include "ratoon/base/category_codes.h"

namespace ratoon {
namespace {

// Each is drawn as often as it stands here.
constexpr Instruction kOperations[] = {{Op::kMin, Source::kCell},
                                       {Op::kMin, Source::kCell},
                                       {Op::kMin, Source::kCell},
                                       {Op::kSubClamped, Source::kCell},
                                       {Op::kSubClamped, Source::kCell},
                                       {Op::kSubClamped, Source::kCell},
                                       {Op::kMax, Source::kCell},
                                       {Op::kAddClamped, Source::kCell},
                                       {Op::kAverage, Source::kCell},
                                       {Op::kMinNot, Source::kCell},
                                       {Op::kDouble},
                                       {Op::kNot},
                                       {Op::kMin, Source::kRise},
                                       {Op::kSubClamped, Source::kRise},
                                       {Op::kKeepAtLeast, Source::kCell},
                                       {Op::kKeepAtMost, Source::kCell}};

// A few new sensors get no loops, for labels that hang on single bytes.
constexpr size_t kLooplessOneIn = 16;
// A column with one telling category mostly has more, so a test of one seldom leaves its column.
constexpr size_t kOtherColumnOneIn = 8;

bool has_threshold(const Instruction& in) {
  return is_one_of(in.op, Op::kKeepAtLeast, Op::kKeepAtMost, Op::kKeepEqual);
}

int32_t as_offset(int64_t value) { return std::clamp<int64_t>(value, kMinSigned, kMaxSigned); }

int8_t as_weight(double value) {
  return static_cast<int8_t>(std::clamp<double>(value, -kMaxWeight, kMaxWeight));
}

}  // namespace

// A short way along each axis.
int Variation::step(int radius) {
  if (geometry_.axes.empty()) return random_.between(-radius, radius);
  if (geometry_.grain > 1) radius *= random_.between(1, geometry_.grain);
  int64_t distance = 0;
  for (const int axis : geometry_.axes)
    distance += int64_t{axis} * random_.between(-radius, radius);
  return static_cast<int>(distance % geometry_.width);
}

int Variation::stride() {
  const bool anywhere = geometry_.axes.empty() && random_.one_in(2);
  return anywhere ? random_.between(1, geometry_.width) : std::max(1, std::abs(step(2)));
}

int Variation::any_position() {
  return geometry_.is_table() ? random_.pick(geometry_.places)
                              : random_.between(0, geometry_.width - 1);
}

// Mostly near the sensor's start or a cell that it already reads; sometimes anywhere.
int Variation::offset(const Sensor& sensor) {
  const size_t rarity =
      geometry_.axes.empty() ? 1 : 4 * std::min(sensor.passes(), geometry_.passes);
  if (random_.one_in(rarity)) return as_offset(any_position() - sensor.start);
  if (sensor.length == 0 || random_.one_in(2)) return step(2);
  const int32_t cell = sensor.slots[random_.below(sensor.length)].a;
  return as_offset(cell + step(random_.between(1, 2)));
}

Op Variation::pool() {
  if (!donors_.empty() && random_.one_in(2)) return random_.pick(donors_).pool;
  return random_.one_in(2) ? Op::kHighest : Op::kTotal;
}

// Codes have no order, so an instruction that reads one becomes a test for any one category.
bool Variation::pick_category(Instruction& in) {
  const Bytes& counts = geometry_.category_counts;
  const bool reads_cell = in.source == Source::kCell || in.source == Source::kRise;
  if (!reads_cell || static_cast<size_t>(in.a) >= counts.size() || counts[in.a] == 1) return false;
  const size_t count = counts[in.a];
  in = {Op::kKeepEqual, Source::kCell, in.a, category_code(random_.below(count), count)};
  return true;
}

Instruction Variation::instruction(const Sensor& sensor) {
  Instruction in;
  do {
    // Borrowing makes the operations that do well on this data more common.
    const bool borrows = !donors_.empty() && random_.one_in(2);
    const auto choices = borrows ? random_.pick(donors_).body() : kOperations;
    in = random_.pick(choices);
    if (!borrows && geometry_.is_table() && random_.uniform() < geometry_.threshold_share) {
      in = {random_.one_in(2) ? Op::kKeepAtLeast : Op::kKeepAtMost, Source::kCell};
    }
    // Thresholds suit single columns. Under a loop they fit noise.
  } while (has_threshold(in) && sensor.passes() > 2);
  if (in.source == Source::kCell || in.source == Source::kRise) in.a = offset(sensor);
  if (in.source == Source::kRise) {
    in.b = geometry_.axes.empty() ? offset(sensor) : as_offset(in.a + step(random_.between(1, 2)));
  }
  if (has_threshold(in)) in.b = random_.between(0, 255);
  pick_category(in);
  return in;
}

void Variation::move_start(Sensor& sensor, int64_t distance) const {
  sensor.start = std::clamp<int64_t>(sensor.start + distance, 0, geometry_.width - 1);
}

void Variation::change_operand(Sensor& sensor) {
  Instruction& in = sensor.slots[random_.below(sensor.length)];
  const auto nudge_byte = [&](int32_t& value) {
    const int sign = random_.sign();
    value = std::clamp(value + sign * random_.between(1, 1 << random_.below(7)), 0, 255);
  };
  if (in.source == Source::kNone) {
    in = instruction(sensor);
  } else if (in.op == Op::kKeepEqual) {
    if (random_.one_in(kOtherColumnOneIn) || !pick_category(in)) in = instruction(sensor);
  } else if (in.source == Source::kConstant) {
    nudge_byte(in.a);
  } else if (has_threshold(in) && !random_.one_in(3)) {
    nudge_byte(in.b);
  } else {
    int32_t& cell = in.source == Source::kRise && random_.one_in(2) ? in.b : in.a;
    const bool afresh = geometry_.axes.empty() || random_.one_in(4);
    cell = afresh ? offset(sensor) : as_offset(cell + step(random_.between(1, 2)));
  }
}

void Variation::change_operation(Sensor& sensor) {
  Instruction& old = sensor.slots[random_.below(sensor.length)];
  Instruction changed = instruction(sensor);
  if (changed.source == old.source) changed.a = old.a;
  old = changed;
}

// Loops never shrink below the size with which they are born. Wide pooling generalises far better
// than narrow, but the training loss alone would not keep it.
void Variation::change_count(Sensor& sensor) {
  Sensor::Loop& loop = random_.pick(sensor.loops);
  const int change = random_.sign();
  const int passes = sensor.passes() / loop.count * (loop.count + change);
  if (passes == 0 || passes > Individual::kMaxPasses ||
      (change < 0 && loop.count == geometry_.passes))
    return;
  if (loop.count == 1) loop.stride = stride();
  loop.count += change;
  if (random_.one_in(2)) move_start(sensor, -change * int64_t{loop.stride});
}

void Variation::add_loops(Sensor& sensor) {
  const size_t axes = geometry_.axes.size(), first = random_.below(axes);
  const int grain = random_.between(1, geometry_.grain);
  for (size_t i = 0; i < std::min(axes, sensor.loops.size()); ++i) {
    const int64_t stride = int64_t{grain} * geometry_.axes[(first + i) % axes] % geometry_.width;
    sensor.loops[i] = {geometry_.passes, static_cast<int32_t>(stride)};
    move_start(sensor, -stride * (geometry_.passes / 2));
  }
}

Sensor Variation::new_sensor() {
  Sensor sensor;
  if (!donors_.empty() && !random_.one_in(4)) {
    sensor = random_.pick(donors_);
    if (!geometry_.category_counts.empty() && !random_.one_in(kOtherColumnOneIn) &&
        pick_category(sensor.body()[random_.below(sensor.body().size())])) {
      return sensor;
    }
    if (!geometry_.is_table() && random_.one_in(2)) move_start(sensor, step(3));
    mutate(sensor);
    return sensor;
  }
  if (!geometry_.is_table()) sensor.start = any_position();
  sensor.pool = pool();
  if (!geometry_.axes.empty() && !random_.one_in(kLooplessOneIn)) add_loops(sensor);
  for (int left = random_.between(geometry_.new_length.low, geometry_.new_length.high); left > 0;
       --left) {
    sensor.append(instruction(sensor));
    // One category has too few rows for a further condition.
    if (sensor.body().back().op == Op::kKeepEqual) break;
  }
  return sensor;
}

void Variation::mutate(Sensor& sensor) {
  do {
    // The last four are for loops and the cursor, of which a table has no use.
    switch (random_.below(geometry_.is_table() ? 8 : 12)) {
      case 0:
      case 1:
      case 2:
        if (sensor.length < Sensor::kMaxBody) {
          const Instruction added = instruction(sensor);
          sensor.insert(random_.below(sensor.length + 1), added);
        }
        break;
      case 3:
        if (sensor.length > 1) sensor.erase(random_.below(sensor.length));
        break;
      case 4:
      case 5:
      case 6: change_operand(sensor); break;
      case 7: change_operation(sensor); break;
      case 8: move_start(sensor, step(random_.between(1, 2))); break;
      case 9:
      case 10: change_count(sensor); break;
      default: sensor.pool = sensor.pool == Op::kHighest ? Op::kTotal : Op::kHighest;
    }
  } while (random_.one_in(4));
}

void Variation::nudge(Weights& weights, size_t class_count) {
  const auto [lowest, highest] = std::ranges::minmax(weights);
  const int largest_step = std::max(2, (highest - lowest) / 4);
  do {
    int8_t& weight = weights[random_.below(class_count)];
    const int sign = random_.sign();
    weight = as_weight(weight + sign * random_.between(1, largest_step));
  } while (random_.one_in(4));
}

void Variation::scale(Weights& weights) {
  const double factor = random_.one_in(2) ? 4.0 / 3 : 3.0 / 4;
  for (int8_t& weight : weights) {
    if (weight != 0) weight = as_weight(std::floor(weight * factor + random_.uniform()));
  }
}

void Variation::redraw(Weights& weights, size_t class_count) {
  int8_t& weight = weights[random_.below(class_count)];
  const int sign = random_.sign();
  weight = as_weight(sign * random_.between(1, 1 << random_.between(1, 4)));
}

}  // namespace ratoon
