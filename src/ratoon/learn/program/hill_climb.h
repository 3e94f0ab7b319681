#pragma once

#include "ratoon/learn/program/batch.h"
#include "ratoon/learn/program/variation.h"

namespace ratoon {

// What a voter must earn to stay, in the batch's loss. It holds back size and overfitting.
struct Prices {
  double instruction, pass, squared_weight;
  double byte, step;  // Only where the program has a limit.
  int fewest_passes;  // Fewer cost the same, or sensors without loops would crowd out the rest.

  double of(const Sensor& sensor, const Weights& weights) const;
};

// What a climb would change. It was judged without the climbs that ran beside it, so the
// batch must still accept it.
struct alignas(64) Proposal {
  bool is_change = false, changes_sensor = false;
  Bytes strand;  // Empty if the voter dies.
  double price_change = 0;
  Buffer<int16_t> violation_changes;
  std::array<int, kMaxGroupClasses> bias_changes{};
  size_t mutants = 0;

  void transfer(State& state) {
    state(is_change, mutants);
    if (!is_change) return;
    state(changes_sensor, strand, price_change, violation_changes);
    state.same_size(bias_changes);
  }
};

// One voter against its own mutants, while every other voter stands still. A mutant that does
// better takes over at once and breeds the next. One object serves a thread for many climbs.
class alignas(64) HillClimb {
 public:
  struct Context {
    const Batch& batch;
    ClassGroup group;
    Prices prices;
    const Geometry& geometry;
    std::span<const Sensor> donors;
  };

  // An empty `strand` is a vacancy, for which new voters compete.
  void run(const Context& context, ByteView strand, Random& random, Proposal& proposal);

 private:
  // A sensor with its readings, which are worked out block by block as they are needed.
  struct Reader {
    Sensor sensor;
    LaneCode code;
    bool runs = true;  // Only a mutant of a user's strand can reach too far for lanes.
    Buffer<uint8_t> readings;
    size_t blocks_read = 0;  // Counted from first_block_.

    const uint8_t* at(size_t block) const { return &readings[block * kLanes]; }
  };

  void prepare(Reader& reader);
  void read_up_to(Reader& reader, size_t blocks);
  size_t block_at(size_t turn) const;
  void start_with(const Individual& voter);
  bool race(Reader& reader, const CentredWeights& votes, bool may_drop_out = true);
  void fill_vacancy(Variation& variation);
  void try_weights(Variation& variation, Random& random);
  void try_sensor(Variation& variation);
  void propose(Proposal& proposal);

  const Context* context_ = nullptr;
  // The parent is the voter that the climb began with, and the incumbent is the best so far.
  Reader parent_, incumbent_, mutant_;
  CentredWeights parent_votes_, votes_;
  Buffer<int16_t> violations_;  // As they would be without the parent.
  std::vector<uint32_t> losses_, mutant_losses_;
  double price_ = 0;
  size_t first_block_ = 0;
  size_t mutants_ = 0;
  bool sensor_changed_ = false;
  std::vector<Instruction> code_;
};

}  // namespace ratoon
