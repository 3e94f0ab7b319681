#include "ratoon/learn/program/contest.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace ratoon {
namespace {

constexpr int kNewSensors = 30;
constexpr int kBallotsPerNewSensor = 6;
constexpr int kRounds = 2;
constexpr int kSensorMutantsPerRound = 20;

int rounded_mean(int64_t sum, size_t count) {
  return static_cast<int>(std::lround(static_cast<double>(sum) / static_cast<double>(count)));
}

// Near enough to the encoded size and the steps, and far quicker to find.
double price_within_limits(const Prices& prices, const Sensor& sensor, const Weights& weights) {
  const auto votes = static_cast<double>(weights.size() - std::ranges::count(weights, 0));
  double bytes = 5 + votes + (sensor.slots[0].op != Op::kMin);
  for (const Sensor::Loop& loop : sensor.loops) bytes += loop.count > 1 ? 3.5 : 0;
  for (const Instruction& in : sensor.body()) {
    for (const int32_t operand : {in.a, in.b}) bytes += (operand != 0) + (std::abs(operand) > 63);
    bytes += 1;
  }
  return prices.byte * bytes + prices.step * (3 + votes + sensor.passes() * (sensor.length + 1.0));
}

}  // namespace

double Prices::of(const Sensor& sensor, const Weights& weights) const {
  int squares = 0;
  for (const int8_t weight : weights) squares += weight * weight;
  if (squares == 0) return 0;
  const double limited = byte + step > 0 ? price_within_limits(*this, sensor, weights) : 0;
  return limited + instruction * static_cast<double>(sensor.length) +
         pass * (std::max(sensor.passes(), fewest_passes) - 1) + squared_weight * squares;
}

size_t Contest::block_at(size_t turn) const {
  const size_t block = first_block_ + turn;
  return block < losses_.size() ? block : block - losses_.size();
}

void Contest::prepare(Reader& reader) {
  reader.sensor.write(code_);
  reader.runs = reader.code.compile(code_);
  reader.readings.resize(losses_.size() * kLanes);
  reader.blocks_read = 0;
}

void Contest::read_up_to(Reader& reader, size_t blocks) {
  for (; reader.blocks_read < blocks; ++reader.blocks_read) {
    const size_t block = block_at(reader.blocks_read);
    reader.code.run(rules_->batch.inputs(block), &reader.readings[block * kLanes]);
  }
}

// Votes are centred on the mean reading, and the biases make up the difference. A mutant is then
// judged by how it tells examples apart, not by how it happens to shift them all.
void Contest::seat(const Voter& voter) {
  const Batch& batch = rules_->batch;
  founder_.sensor = voter.sensor;
  prepare(founder_);
  read_up_to(founder_, batch.blocks());
  int64_t sum = 0;
  for (size_t block = 0; block < batch.blocks(); ++block)
    sum += sum_of_readings(founder_.at(block));
  ballot_ = founder_ballot_ = {voter.weights, rounded_mean(sum, founder_.readings.size())};
  for (size_t block = 0; block < batch.blocks(); ++block) {
    int16_t* without = &shortfalls_[block * kLanes];
    cast_votes(batch.classes(block), founder_.at(block), ballot_, -1, batch.shortfalls(block),
               without);
    losses_[block] = loss_after_votes(batch.classes(block), founder_.at(block), ballot_, without);
  }
  holder_ = founder_;
  price_ = rules_->prices.of(voter.sensor, voter.weights);
  sensor_changed_ = false;
}

// Scores a mutant block by block against the holder, and drops it if it is not ahead after 1, 2,
// 4 or more blocks. Most are gone after the first.
bool Contest::race(Reader& reader, const Ballot& ballot, bool may_drop_out) {
  ++mutants_;
  if (!reader.runs) return false;
  const size_t blocks = losses_.size();
  const double price = rules_->prices.of(reader.sensor, ballot.weights);
  const double price_per_block = (price - price_) / static_cast<double>(blocks);
  double deficit = 0;
  for (size_t turn = 0; turn < blocks; ++turn) {
    const size_t block = block_at(turn);
    read_up_to(reader, turn + 1);
    const uint32_t loss = loss_after_votes(rules_->batch.classes(block), reader.at(block), ballot,
                                           &shortfalls_[block * kLanes]);
    challenger_losses_[block] = loss;
    deficit += static_cast<double>(int64_t{loss} - losses_[block]) + price_per_block;
    if (may_drop_out && deficit >= 0 && std::has_single_bit(turn + 1)) return false;
  }
  if (deficit >= 0) return false;
  losses_.swap(challenger_losses_);
  ballot_ = ballot;
  price_ = price;
  // The winner got lucky on the first blocks, which would count against its own mutants.
  first_block_ = block_at(std::min<size_t>(blocks, 2));
  if (&reader != &holder_) {
    std::swap(holder_, reader);
    sensor_changed_ = true;
  }
  return true;
}

void Contest::fill_vacancy(Variation& variation) {
  for (int birth = 0; birth < kNewSensors; ++birth) {
    challenger_.sensor = variation.new_sensor();
    prepare(challenger_);
    read_up_to(challenger_, 1);
    Ballot ballot{{}, rounded_mean(sum_of_readings(challenger_.at(block_at(0))), kLanes)};
    // Readings cost far more than votes, so each sensor gets several ballots.
    Reader* reader = &challenger_;
    for (int attempt = 0; attempt < kBallotsPerNewSensor; ++attempt) {
      Ballot trial = ballot;
      variation.redraw(trial.weights, rules_->group.count);
      if (!race(*reader, trial)) continue;
      reader = &holder_;
      ballot = trial;
    }
  }
}

void Contest::try_weights(Variation& variation, Random& random) {
  Ballot ballot = ballot_;
  switch (random.below(16)) {
    case 0: ballot.centre = std::clamp(ballot.centre + random.between(-8, 8), 0, 255); break;
    case 1: variation.scale(ballot.weights); break;
    default: variation.nudge(ballot.weights, rules_->group.count);
  }
  race(holder_, ballot);
}

void Contest::try_sensor(Variation& variation) {
  challenger_.sensor = holder_.sensor;
  variation.mutate(challenger_.sensor);
  prepare(challenger_);
  read_up_to(challenger_, 1);
  const size_t block = block_at(0);
  const int rise = sum_of_readings(challenger_.at(block)) - sum_of_readings(holder_.at(block));
  race(challenger_,
       {ballot_.weights, std::clamp(ballot_.centre + rounded_mean(rise, kLanes), 0, 255)});
}

void Contest::propose(Proposal& proposal) {
  const Batch& batch = rules_->batch;
  const ClassGroup group = rules_->group;
  const Voter winner{holder_.sensor, ballot_.weights};
  proposal.strand = winner.abstains() ? Bytes() : winner.encode(group);
  proposal.price_change = price_ - rules_->prices.of(founder_.sensor, founder_ballot_.weights);

  proposal.shortfall_changes.assign(shortfalls_.size(), 0);
  for (size_t block = 0; block < batch.blocks(); ++block) {
    int16_t* changes = &proposal.shortfall_changes[block * kLanes];
    cast_votes(batch.classes(block), founder_.at(block), founder_ballot_, -1, changes, changes);
    cast_votes(batch.classes(block), holder_.at(block), ballot_, 1, changes, changes);
  }
  for (size_t i = 0; i < group.count; ++i) {
    proposal.bias_changes[i] =
        founder_ballot_.weights[i] * founder_ballot_.centre - ballot_.weights[i] * ballot_.centre;
  }
}

void Contest::run(const Rules& rules, ByteView strand, Random& random, Proposal& proposal) {
  rules_ = &rules;
  const size_t blocks = rules.batch.blocks();
  shortfalls_.resize(blocks * kLanes);
  losses_.resize(blocks);
  challenger_losses_.resize(blocks);
  first_block_ = random.below(blocks);
  mutants_ = 0;
  seat(strand.empty() ? Voter() : Voter::decode(strand, rules.group));

  Variation variation(rules.geometry, rules.donors, random);
  const auto is_vacant = [&] { return ballot_.weights == Weights{}; };
  if (!is_vacant()) race(holder_, {}, false);  // Does the voter still earn its price?
  if (is_vacant()) fill_vacancy(variation);
  for (int round = 0; round < kRounds && !is_vacant(); ++round) {
    for (size_t i = 0; i < rules.group.count * 3 / 2; ++i) try_weights(variation, random);
    for (int i = 0; i < kSensorMutantsPerRound; ++i) try_sensor(variation);
  }

  proposal.mutants = mutants_;
  proposal.changes_sensor = sensor_changed_;
  proposal.is_change = sensor_changed_ || ballot_.weights != founder_ballot_.weights ||
                       (!is_vacant() && ballot_.centre != founder_ballot_.centre);
  if (proposal.is_change) propose(proposal);
}

}  // namespace ratoon
