#pragma once

#include "ratoon/learn/program/maps/plane_stack.h"
#include "ratoon/learn/program/program_learner.h"

namespace ratoon {

// How many maps a program may have: what memory, the machine and the user's limits allow. A map
// counts as it would with every weight in use, so no change of weights can pass a limit.
class MapCapacity {
 public:
  MapCapacity(const Task& task, const ProgramOptions& options, const PlaneStack& stack,
              size_t cells, bool is_small);

  // Whatever their size.
  size_t most_maps() const { return most_maps_; }

  struct Cost {
    double bytes = 0, steps = 0;
  };
  Cost cost_of(const Sensor& map) const;
  // Of the limit that it uses most of. Without limits, all maps have the same.
  double share_of_limits(Cost cost) const;
  // Whether `count` maps of that total cost fit.
  bool admits(Cost total, size_t count) const;

 private:
  const PlaneStack& stack_;
  size_t tallies_, width_, most_maps_;
  Cost room_{INFINITY, INFINITY};  // Beside the planes and the last strands.
};

}  // namespace ratoon
