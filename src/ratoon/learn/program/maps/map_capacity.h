#pragma once

#include "ratoon/learn/program/chip_budget.h"
#include "ratoon/learn/program/maps/plane_stack.h"
#include "ratoon/learn/program/program_learner.h"

namespace ratoon {

// A map's strands at their longest: with every weight in use, and a factor.
Bytes heaviest_strands(const Sensor& map, const PlaneStack& stack, const Schema& schema,
                       size_t number = 0);

// How many maps a program may have: what memory, the machine and the user's limits allow. A map
// counts as its heaviest strands, so no change of weights can pass a limit.
class MapCapacity {
 public:
  // `chip` may be null, and must outlive it.
  MapCapacity(const Task& task, const ProgramOptions& options, const PlaneStack& stack,
              const ChipBudget* chip, bool selects);

  // Whatever their size.
  size_t most_maps() const { return most_maps_; }

  struct Cost {
    double bytes = 0, steps = 0;
    VoterUsage usage{};

    void add(const Cost& other);
  };
  Cost cost_of(const Sensor& map) const;
  // Of the limit that it uses most of. Without limits, all maps have the same.
  double share_of_limits(const Cost& cost) const;
  // Whether `count` maps of that total cost fit.
  bool admits(const Cost& total, size_t count) const;

 private:
  const PlaneStack& stack_;
  const Schema& schema_;
  const ChipBudget* chip_;
  size_t most_maps_;
  // Beside the planes and the last strands.
  double spare_bytes_ = INFINITY, spare_steps_ = INFINITY, spare_flash_ = INFINITY,
         spare_instructions_ = INFINITY;
  VoterUsage planes_usage_;
};

}  // namespace ratoon
