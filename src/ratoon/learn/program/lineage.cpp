#include "ratoon/learn/program/lineage.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ratoon {
namespace {

constexpr size_t kDonors = 128;
constexpr size_t kSpareBatchBytes = size_t{32} << 20;

double diversity_of(std::span<const Sensor> sensors) {
  std::vector<uint64_t> kinds;
  for (const Sensor& sensor : sensors) {
    uint64_t& kind = kinds.emplace_back(static_cast<uint64_t>(sensor.pool));
    for (const Instruction& in : sensor.body()) kind = kind * 131 + static_cast<uint64_t>(in.op);
  }
  std::ranges::sort(kinds);
  return static_cast<double>(std::unique(kinds.begin(), kinds.end()) - kinds.begin()) /
         std::max<double>(sensors.size(), 1);
}

std::vector<Vote> votes_for(const Weights& added, const Weights& removed, ClassGroup group) {
  std::vector<Vote> votes;
  for (size_t i = 0; i < group.count; ++i) {
    if (added[i] == removed[i]) continue;
    votes.push_back(
        {static_cast<uint8_t>(group.first + i), static_cast<int8_t>(added[i] - removed[i])});
  }
  return votes;
}

// Takes back the old strand's votes and casts the new one's. Either may be empty.
void add_vote_changes(ByteView old_strand, const Proposal& proposal, ClassGroup group,
                      std::vector<Poll::Voter>& changes) {
  const auto open = [&](ByteView strand) {
    return strand.empty() ? Voter() : Voter::decode(strand, group);
  };
  const Voter founder = open(old_strand), winner = open(proposal.strand);
  std::vector<Instruction> code;
  const auto add = [&](const Sensor& sensor, const Weights& added, const Weights& removed) {
    if (added == removed) return;
    sensor.write(code);
    changes.emplace_back(LaneCode(), votes_for(added, removed, group)).code.compile(code);
  };
  if (proposal.changes_sensor) add(winner.sensor, winner.weights, {});
  add(founder.sensor, proposal.changes_sensor ? Weights{} : winner.weights, founder.weights);
}

}  // namespace

// Everything grows with the number of contests held so far. A short run then works on a small
// problem and a long run on a large one, without either knowing its budget.
struct Lineage::Schedule {
  explicit Schedule(size_t contests_per_flock) {
    const double root = std::sqrt(static_cast<double>(contests_per_flock));
    voters = 64 + kVotersPerRoot * root;
    examples = 4096 + 16 * contests_per_flock;
    batch_blocks = std::min(8 + 0.5 * root, 192.0);
    contests = std::min(32 + root, 256.0);
    side_by_side = std::min(8 + 0.2 * root, 64.0);
  }

  // How many contests a flock has had by the time that it may be this large.
  static size_t age_with(size_t voter_count) { return std::pow(voter_count / kVotersPerRoot, 2); }

  static constexpr double kVotersPerRoot = 20;

  size_t voters;        // The most that a flock may have.
  size_t examples;      // How many training examples are in play.
  size_t batch_blocks;  // The most that a batch may have.
  size_t contests;      // In one generation.
  size_t side_by_side;  // Contests that do not see each other's results. Threads share these.
};

Lineage::Lineage(const Task& task, Genome genome, const Allowance& allowance, Style style,
                 uint64_t seed, Workers& workers)
    : task_(task),
      style_(std::move(style)),
      seed_(seed),
      workers_(workers),
      genome_(std::move(genome)),
      allowance_(allowance),
      training_(task.training, task.schema, style_.leverage),
      validation_(task.validation, task.schema, style_.leverage),
      batch_(task.training.width),
      contests_(workers.count()),
      contests_held_(genome_.flocks.size() *
                     Schedule::age_with(genome_.voter_count() / genome_.flocks.size())),
      bytes_(genome_.voting_strands().size()) {
  validation_.admit(validation_.block_count(), genome_.voting_strands(), workers);
}

void Lineage::step() {
  const Schedule schedule(contests_held_ / genome_.flocks.size());
  Genome::Flock& flock = genome_.flocks[generation_ % genome_.flocks.size()];
  Random random(seed_, "generation", generation_);
  admit_examples(std::max(schedule.examples * genome_.flocks.size(), style_.fewest_examples));
  batch_.draw(training_, genome_.biases, flock.group,
              std::min(std::max(schedule.batch_blocks, style_.fewest_examples / kLanes),
                       affordable_batch_blocks()),
              random, workers_);
  const std::vector<Sensor> donors = draw_donors(flock, random);
  const Contest::Rules rules{batch_, flock.group, prices(), style_.geometry, donors};

  std::vector<Bytes> entrants = draw_entrants(flock, schedule, random);
  std::vector<Poll::Voter> vote_changes;
  record_ = {.diversity = diversity_of(donors), .duel_loss = batch_.mean_loss()};
  const size_t rounds = divide_rounding_up(entrants.size(), schedule.side_by_side);
  for (size_t round = 0; round < rounds; ++round) {
    const size_t first = round * entrants.size() / rounds,
                 end = (round + 1) * entrants.size() / rounds;
    hold_contests(rules, std::span(entrants).subspan(first, end - first), vote_changes);
  }
  for (Bytes& strand : entrants) {
    if (!strand.empty()) flock.voters.push_back(std::move(strand));
  }

  for (double* count : {&record_.born, &record_.died, &record_.rewired, &record_.reweighted})
    *count /= std::max<double>(entrants.size(), 1);

  const Poll poll(std::move(vote_changes));
  training_.add_votes(poll, flock.group, workers_);
  validation_.add_votes(poll, flock.group, workers_);
  allowance_.adapt_prices();
  ++generation_;
}

// Tallies are exact sums, so they are counted again instead of being stored.
void Lineage::transfer(State& state) {
  size_t blocks = training_.blocks_in_play();
  state(genome_, allowance_, blocks, generation_, contests_held_, mutants_, bytes_);
  state(record_.born, record_.died, record_.rewired, record_.reweighted, record_.diversity,
        record_.duel_loss);
  if (!state.is_loading()) return;
  State::require(blocks <= training_.block_count());
  const Bytes voters = genome_.voting_strands();
  training_.admit(blocks, voters, workers_);
  validation_.clear();
  validation_.admit(validation_.block_count(), voters, workers_);
}

// New examples need the whole program run on them, so they come in large helpings.
void Lineage::admit_examples(size_t wanted) {
  const size_t blocks = divide_rounding_up(wanted, kLanes), in_play = training_.blocks_in_play();
  if (in_play == training_.block_count() || 2 * blocks < 3 * in_play) return;
  training_.admit(std::min(blocks, training_.block_count()), genome_.voting_strands(), workers_);
}

// Keeps a batch of large examples from taking much more memory than the data does.
size_t Lineage::affordable_batch_blocks() const {
  const size_t examples = task_.training.size() / 2 + kSpareBatchBytes / task_.training.width;
  return std::max<size_t>(1, examples / kLanes);
}

// In squared margins over all close duels. The more loss is left in a duel, the more a mutant
// can gain by luck, so the higher the prices. On very few examples no voter could earn them, so
// there they shrink with the data.
Prices Lineage::prices() const {
  const double scarcity = std::min(1.0, static_cast<double>(task_.training.size()) / 1000);
  const double unit = scarcity * batch_.coverage() * kMargin * kMargin;
  const double instruction = style_.instruction_price * unit * (0.003 + 0.12 * batch_.mean_loss());
  return {.instruction = instruction,
          .pass = instruction / 10,
          .squared_weight = style_.weight_price * unit * (0.002 + 0.01 * batch_.mean_loss()),
          .byte = batch_.coverage() * kMargin * kMargin * allowance_.byte_price(),
          .step = batch_.coverage() * kMargin * kMargin * allowance_.step_price(),
          .fewest_passes = style_.geometry.passes_in_all()};
}

std::vector<Sensor> Lineage::draw_donors(const Genome::Flock& flock, Random& random) {
  std::vector<Sensor> donors(std::min(flock.voters.size(), kDonors));
  for (Sensor& donor : donors) donor = Voter::decode(random.pick(flock.voters), flock.group).sensor;
  return donors;
}

// Takes the voters whose turn it is out of the flock, and adds vacancies while it may grow.
std::vector<Bytes> Lineage::draw_entrants(Genome::Flock& flock, const Schedule& schedule,
                                          Random& random) const {
  const size_t size = flock.voters.size();
  const size_t most = std::min(schedule.voters, Genome::kMaxVoters / genome_.flocks.size());
  const size_t places = schedule.contests - std::min(size, 2 * schedule.contests / 3);
  const size_t vacancies = std::min(places, most - std::min(most, size));
  std::vector<Bytes> entrants(vacancies);
  while (entrants.size() < schedule.contests && !flock.voters.empty()) {
    entrants.push_back(std::move(flock.voters.front()));
    flock.voters.pop_front();
  }
  random.shuffle(entrants);
  return entrants;
}

void Lineage::hold_contests(const Contest::Rules& rules, std::span<Bytes> strands,
                            std::vector<Poll::Voter>& vote_changes) {
  proposals_.resize(std::max(proposals_.size(), strands.size()));
  // Vacancies cost least, and long strands most. In this order, threads and ranks end together.
  std::vector<size_t> order(strands.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t i) { return strands[i].size(); });
  workers_.share_out(
      strands.size(),
      [&](size_t turn, size_t worker) {
        const size_t i = order[turn];
        Random random(seed_, "contest", generation_, contests_held_ + i);
        contests_[worker].run(rules, strands[i], random, proposals_[i]);
      },
      [&](size_t turn, State& state) { state(proposals_[order[turn]]); });
  contests_held_ += strands.size();
  for (size_t i = 0; i < strands.size(); ++i) {
    Proposal& proposal = proposals_[i];
    mutants_ += proposal.mutants;
    if (!proposal.is_change || !allowance_.admits(strands[i], proposal.strand) ||
        !batch_.accept_if_better(proposal.shortfall_changes, proposal.price_change))
      continue;
    ++(strands[i].empty()        ? record_.born
       : proposal.strand.empty() ? record_.died
       : proposal.changes_sensor ? record_.rewired
                                 : record_.reweighted);
    bytes_ +=
        proposal.strand.size() - strands[i].size() + strands[i].empty() - proposal.strand.empty();
    allowance_.record(strands[i], proposal.strand);
    add_vote_changes(strands[i], proposal, rules.group, vote_changes);
    strands[i].swap(proposal.strand);
    for (size_t c = 0; c < rules.group.count; ++c) {
      genome_.biases[rules.group.first + c] += proposal.bias_changes[c];
    }
  }
}

}  // namespace ratoon
