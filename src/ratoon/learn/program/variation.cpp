#include "ratoon/learn/program/variation.h"

#include <algorithm>
#include <cmath>

#include "ratoon/learn/program/tune.h"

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

bool has_threshold(const Instruction& in) {
  return in.op >= Op::kKeepAtLeast && in.op <= Op::kKeepEqual;
}

int32_t as_offset(int64_t value) { return std::clamp<int64_t>(value, kMinSigned, kMaxSigned); }

int8_t as_weight(double value) {
  return static_cast<int8_t>(
      std::clamp<double>(value, -TUNE(WMAX, kMaxWeight), TUNE(WMAX, kMaxWeight)));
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

// Mostly near the sensor's start or a cell that it already reads; sometimes anywhere.
int Variation::offset(const Sensor& sensor) {
  const size_t rarity =
      geometry_.axes.empty() ? 1 : std::max<size_t>(2, geometry_.passes * TUNE(FAR, 4));
  if (random_.one_in(rarity))
    return as_offset(random_.between(0, geometry_.width - 1) - sensor.start);
  if (sensor.length == 0 || random_.one_in(2)) return step(TUNE(GEO, 2));
  return as_offset(sensor.slots[random_.below(sensor.length)].a + step(random_.between(1, 2)));
}

Op Variation::pool() {
  if (!donors_.empty() && random_.uniform() < TUNE(POOLB, 0.5)) return random_.pick(donors_).pool;
  return random_.one_in(2) ? Op::kHighest : Op::kTotal;
}

Instruction Variation::instruction(const Sensor& sensor) {
  // Borrowing makes the operations that do well on this data more common.
  Instruction in = kOperations[random_.below(TUNE(NOPS, 16))];
  if (!donors_.empty() && random_.uniform() < TUNE(BORROW, 0.5)) {
    const auto body = random_.pick(donors_).body();
    in = random_.pick(body);
  }
  if (in.source == Source::kCell || in.source == Source::kRise) in.a = offset(sensor);
  if (in.source == Source::kRise) {
    in.b = geometry_.axes.empty() ? offset(sensor) : as_offset(in.a + step(random_.between(1, 2)));
  }
  if (has_threshold(in)) in.b = random_.between(0, 255);
  return in;
}

void Variation::move_start(Sensor& sensor, int64_t distance) const {
  sensor.start = std::clamp<int64_t>(sensor.start + distance, 0, geometry_.width - 1);
}

void Variation::change_operand(Sensor& sensor) {
  Instruction& in = sensor.slots[random_.below(sensor.length)];
  const auto nudge_byte = [&](int32_t& value) {
    value = std::clamp(value + random_.sign() * random_.between(1, 1 << random_.below(7)), 0, 255);
  };
  if (in.source == Source::kNone) {
    in = instruction(sensor);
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
  if (passes == 0 || passes > Sensor::kMaxPasses || (change < 0 && loop.count == geometry_.passes))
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

// One-point crossover of the body with a donor's.
void Variation::cross(Sensor& sensor) {
  const auto other = random_.pick(donors_).body();
  sensor.length = random_.between(1, static_cast<int>(sensor.length));
  for (const Instruction& in : other.subspan(random_.below(other.size()))) {
    if (sensor.length < Sensor::kMaxBody) sensor.insert(sensor.length, in);
  }
}

Sensor Variation::new_sensor() {
  Sensor sensor;
  if (!donors_.empty() && !random_.one_in(TUNE(FRESH, 4))) {
    sensor = random_.pick(donors_);
    if (random_.one_in(2)) move_start(sensor, step(TUNE(SHIFT, 3)));
    mutate(sensor);
    return sensor;
  }
  sensor.start = random_.between(0, geometry_.width - 1);
  sensor.pool = pool();
  if (!geometry_.axes.empty() && !(random_.uniform() < TUNE(FREE, 0))) add_loops(sensor);
  for (int left = random_.between(TUNE(N0, 2), TUNE(N1, 3)); left > 0; --left) {
    sensor.insert(sensor.length, instruction(sensor));
  }
  return sensor;
}

void Variation::mutate(Sensor& sensor) {
  do {
    if (!donors_.empty() && random_.uniform() < TUNE(XO, 0)) {
      cross(sensor);
      continue;
    }
    switch (random_.below(12)) {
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
      case 5: change_operand(sensor); break;
      case 6: change_operation(sensor); break;
      case 7: move_start(sensor, step(random_.between(1, 2))); break;
      case 8:
      case 9: change_count(sensor); break;
      case 10: {
        if (!TUNE(STRIDE, 0)) {
          change_operand(sensor);
          break;
        }
        Sensor::Loop& loop = random_.pick(sensor.loops);
        loop.stride = stride();
        break;
      }
      default: sensor.pool = sensor.pool == Op::kHighest ? Op::kTotal : Op::kHighest;
    }
  } while (random_.one_in(4));
}

void Variation::nudge(Weights& weights, size_t class_count) {
  const auto [lowest, highest] = std::ranges::minmax(weights);
  const int largest_step = std::max<int>(TUNE(WS, 2), (highest - lowest) / TUNE(WDIV, 4));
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
  weight = as_weight(sign * random_.between(1, 1 << random_.between(1, TUNE(W0, 4))));
}

}  // namespace ratoon
