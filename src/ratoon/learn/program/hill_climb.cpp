#include "ratoon/learn/program/hill_climb.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "ratoon/learn/program/tuning.h"

namespace ratoon {
namespace {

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

size_t HillClimb::block_at(size_t turn) const {
  const size_t block = first_block_ + turn;
  return block < losses_.size() ? block : block - losses_.size();
}

void HillClimb::prepare(Reader& reader) {
  reader.sensor.write(code_);
  reader.runs = reader.code.compile(code_);
  reader.readings.resize(losses_.size() * kLanes);
  reader.blocks_read = 0;
}

void HillClimb::read_up_to(Reader& reader, size_t blocks) {
  for (; reader.blocks_read < blocks; ++reader.blocks_read) {
    const size_t block = block_at(reader.blocks_read);
    reader.code.run(context_->batch.inputs(block), &reader.readings[block * kLanes]);
  }
}

// Votes are centred on the mean reading, and the biases make up the difference. A mutant is then
// judged by how it tells examples apart, not by how it happens to shift them all.
void HillClimb::start_with(const Individual& voter) {
  const Batch& batch = context_->batch;
  parent_.sensor = voter.sensor;
  prepare(parent_);
  read_up_to(parent_, batch.blocks());
  int64_t sum = 0;
  for (size_t block = 0; block < batch.blocks(); ++block) sum += sum_of_readings(parent_.at(block));
  votes_ = parent_votes_ = {voter.weights, rounded_mean(sum, parent_.readings.size())};
  for (size_t block = 0; block < batch.blocks(); ++block) {
    int16_t* without = &violations_[block * kLanes];
    cast_votes(batch.classes(block), parent_.at(block), votes_, -1, batch.violations(block),
               without);
    losses_[block] = loss_after_votes(batch.classes(block), parent_.at(block), votes_, without);
  }
  incumbent_ = parent_;
  price_ = context_->prices.of(voter.sensor, voter.weights);
  sensor_changed_ = false;
}

// Scores a mutant block by block against the incumbent, and drops it if it is not ahead after 1, 2,
// 4 or more blocks. Most are gone after the first.
bool HillClimb::race(Reader& reader, const CentredWeights& votes, bool may_drop_out) {
  ++mutants_;
  if (!reader.runs) return false;
  const size_t blocks = losses_.size();
  const double price = context_->prices.of(reader.sensor, votes.weights);
  const double price_per_block = (price - price_) / static_cast<double>(blocks);
  double deficit = 0;
  for (size_t turn = 0; turn < blocks; ++turn) {
    const size_t block = block_at(turn);
    read_up_to(reader, turn + 1);
    const uint32_t loss = loss_after_votes(context_->batch.classes(block), reader.at(block), votes,
                                           &violations_[block * kLanes]);
    mutant_losses_[block] = loss;
    deficit += static_cast<double>(int64_t{loss} - losses_[block]) + price_per_block;
    if (may_drop_out && deficit >= 0 && std::has_single_bit(turn + 1)) return false;
  }
  if (deficit >= 0) return false;
  losses_.swap(mutant_losses_);
  votes_ = votes;
  price_ = price;
  // The winner got lucky on the first blocks, which would count against its own mutants.
  first_block_ = block_at(std::min<size_t>(blocks, 2));
  if (&reader != &incumbent_) {
    std::swap(incumbent_, reader);
    sensor_changed_ = true;
  }
  return true;
}

void HillClimb::fill_vacancy(Variation& variation) {
  for (int birth = 0; birth < tuning::kNewSensors; ++birth) {
    mutant_.sensor = variation.new_sensor();
    prepare(mutant_);
    read_up_to(mutant_, 1);
    CentredWeights votes{{}, rounded_mean(sum_of_readings(mutant_.at(block_at(0))), kLanes)};
    Reader* reader = &mutant_;
    for (int attempt = 0; attempt < tuning::kWeightsPerNewSensor; ++attempt) {
      CentredWeights drawn = votes;
      variation.redraw(drawn.weights, context_->group.count);
      if (!race(*reader, drawn)) continue;
      reader = &incumbent_;
      votes = drawn;
    }
  }
}

void HillClimb::try_weights(Variation& variation, Random& random) {
  CentredWeights votes = votes_;
  switch (random.below(16)) {
    case 0: votes.centre = std::clamp(votes.centre + random.between(-8, 8), 0, 255); break;
    case 1: variation.scale(votes.weights); break;
    default: variation.nudge(votes.weights, context_->group.count);
  }
  race(incumbent_, votes);
}

void HillClimb::try_sensor(Variation& variation) {
  mutant_.sensor = incumbent_.sensor;
  variation.mutate(mutant_.sensor);
  prepare(mutant_);
  read_up_to(mutant_, 1);
  const size_t block = block_at(0);
  const int rise = sum_of_readings(mutant_.at(block)) - sum_of_readings(incumbent_.at(block));
  race(mutant_, {votes_.weights, std::clamp(votes_.centre + rounded_mean(rise, kLanes), 0, 255)});
}

void HillClimb::propose(Proposal& proposal) {
  const Batch& batch = context_->batch;
  const ClassGroup group = context_->group;
  const Individual winner{incumbent_.sensor, votes_.weights};
  proposal.strand = winner.abstains() ? Bytes() : winner.encode(group);
  proposal.price_change = price_ - context_->prices.of(parent_.sensor, parent_votes_.weights);

  proposal.violation_changes.assign(violations_.size(), 0);
  for (size_t block = 0; block < batch.blocks(); ++block) {
    int16_t* changes = &proposal.violation_changes[block * kLanes];
    cast_votes(batch.classes(block), parent_.at(block), parent_votes_, -1, changes, changes);
    cast_votes(batch.classes(block), incumbent_.at(block), votes_, 1, changes, changes);
  }
  for (size_t i = 0; i < group.count; ++i) {
    proposal.bias_changes[i] =
        parent_votes_.weights[i] * parent_votes_.centre - votes_.weights[i] * votes_.centre;
  }
}

void HillClimb::run(const Context& context, ByteView strand, Random& random, Proposal& proposal) {
  context_ = &context;
  const size_t blocks = context.batch.blocks();
  violations_.resize(blocks * kLanes);
  losses_.resize(blocks);
  mutant_losses_.resize(blocks);
  first_block_ = random.below(blocks);
  mutants_ = 0;
  start_with(strand.empty() ? Individual() : Individual::decode(strand, context.group));

  Variation variation(context.geometry, context.donors, random);
  const auto is_vacant = [&] { return votes_.weights == Weights{}; };
  if (!is_vacant()) race(incumbent_, {}, false);  // Does the voter still earn its price?
  if (is_vacant()) fill_vacancy(variation);
  for (int round = 0; round < tuning::kRounds && !is_vacant(); ++round) {
    const auto weight_mutants =
        static_cast<size_t>(context.group.count * tuning::kWeightMutantsPerClass);
    for (size_t i = 0; i < weight_mutants; ++i) try_weights(variation, random);
    for (int i = 0; i < tuning::kSensorMutantsPerRound; ++i) try_sensor(variation);
  }

  proposal.mutants = mutants_;
  proposal.changes_sensor = sensor_changed_;
  proposal.is_change = sensor_changed_ || votes_.weights != parent_votes_.weights ||
                       (!is_vacant() && votes_.centre != parent_votes_.centre);
  if (proposal.is_change) propose(proposal);
}

}  // namespace ratoon
