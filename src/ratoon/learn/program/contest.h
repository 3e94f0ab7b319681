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

// What a contest would change. It was judged without the contests that ran beside it, so the
// batch must still accept it.
struct alignas(64) Proposal {
  bool is_change = false, changes_sensor = false;
  Bytes strand;  // Empty if the voter dies.
  double price_change = 0;
  Buffer<int16_t> shortfall_changes;
  std::array<int, kMaxGroupClasses> bias_changes{};
  size_t mutants = 0;

  void transfer(State& state) {
    state(is_change, mutants);
    if (!is_change) return;
    state(changes_sensor, strand, price_change, shortfall_changes);
    state.same_size(bias_changes);
  }
};

// One voter against its own mutants, while every other voter stands still. A mutant that does
// better takes over at once and breeds the next. One object serves a thread for many contests.
class alignas(64) Contest {
 public:
  struct Rules {
    const Batch& batch;
    ClassGroup group;
    Prices prices;
    const Geometry& geometry;
    std::span<const Sensor> donors;
  };

  // An empty `strand` is a vacancy, for which new voters compete.
  void run(const Rules& rules, ByteView strand, Random& random, Proposal& proposal);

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
  void seat(const Voter& voter);
  bool race(Reader& reader, const Ballot& ballot, bool may_drop_out = true);
  void fill_vacancy(Variation& variation);
  void try_weights(Variation& variation, Random& random);
  void try_sensor(Variation& variation);
  void propose(Proposal& proposal);

  const Rules* rules_ = nullptr;
  // The founder is the voter that the contest began with, and the holder is the best so far.
  Reader founder_, holder_, challenger_;
  Ballot founder_ballot_, ballot_;
  Buffer<int16_t> shortfalls_;  // As they would be without the founder.
  std::vector<uint32_t> losses_, challenger_losses_;
  double price_ = 0;
  size_t first_block_ = 0;
  size_t mutants_ = 0;
  bool sensor_changed_ = false;
  std::vector<Instruction> code_;
};

}  // namespace ratoon
