#pragma once

#include "ratoon/learn/program/geometry.h"
#include "ratoon/learn/program/individual.h"

namespace ratoon {

// Blind variation of voters. Nothing here sees an example, a label or a loss.
class Variation {
 public:
  // `donors` are sensors of the population, which new ones may copy.
  Variation(const Geometry& geometry, std::span<const Sensor> donors, Random& random)
      : geometry_(geometry), donors_(donors), random_(random) {}

  Sensor new_sensor();
  void mutate(Sensor& sensor);

  // Changes the weight of one or a few classes, by a step that suits the weights' size.
  void nudge(Weights& weights, size_t class_count);
  // Makes all weights larger or smaller.
  void scale(Weights& weights);
  // Gives one class a new weight.
  void redraw(Weights& weights, size_t class_count);

 private:
  int step(int radius);
  int stride();
  int any_position();
  int offset(const Sensor& sensor);
  Op pool();
  Instruction instruction(const Sensor& sensor);
  bool pick_category(Instruction& in);
  void move_start(Sensor& sensor, int64_t distance) const;
  void change_operand(Sensor& sensor);
  void change_operation(Sensor& sensor);
  void change_count(Sensor& sensor);
  void add_loops(Sensor& sensor);

  const Geometry& geometry_;
  std::span<const Sensor> donors_;
  Random& random_;
};

}  // namespace ratoon
