#include "ratoon/report/influence.h"

#include <cmath>
#include <numeric>
#include <utility>

#include "ratoon/machine/voter_batch.h"

namespace ratoon {
namespace {

// How much a short voter's reading varies. Maps scale theirs to a like spread, so they count as 1.
double spread_of(const Voter& voter, const LaneBlocks& sample) {
  const std::optional<VoterBatch::Member> member = VoterBatch::Member::of(voter);
  if (!member || sample.size() == 0) return 1;
  alignas(64) std::array<uint8_t, kLanes> readings;
  member->code.run(sample[0], readings.data());
  const double mean = std::accumulate(readings.begin(), readings.end(), 0.0) / kLanes;
  return std::sqrt(std::max(
      0.0, std::inner_product(readings.begin(), readings.end(), readings.begin(), 0.0) / kLanes -
               mean * mean));
}

// Only differences between classes count.
std::vector<double> centred_weights(const Stage& stage, size_t outputs) {
  std::vector<double> weights(outputs);
  for (const Vote vote : stage.votes) {
    if (vote.tally < outputs) weights[vote.tally] += vote.weight;
  }
  const double mean = outputs > 1 ? std::accumulate(weights.begin(), weights.end(), 0.0) /
                                        static_cast<double>(outputs)
                                  : 0;
  for (double& weight : weights) weight -= mean;
  return weights;
}

// Shares the favour of each cell of a stage's grid among the cells that it reads.
void pass_back(const Stage& stage, std::span<const double> favour, std::vector<double>& source) {
  if (std::ranges::none_of(favour, std::identity())) return;
  size_t reads = 0;
  stage.for_each_read([&](int32_t /*position*/) { ++reads; });
  const size_t per_cell = reads / favour.size();
  stage.for_each_read([&, read = size_t{0}](int32_t position) mutable {
    const double share = favour[read++ / per_cell] / static_cast<double>(per_cell);
    if (static_cast<size_t>(position) < source.size()) source[position] += share;
  });
}

}  // namespace

Influence find_influence(const Program& program, size_t width, size_t outputs, size_t classes_shown,
                         const Examples& examples) {
  const size_t count = program.strand_count();
  std::vector<std::optional<Voter>> voters;
  voters.reserve(count);
  for (size_t i = 0; i < count; ++i) voters.push_back(Voter::parse(program.strand(i)));
  const bool has_short_voters = std::ranges::any_of(
      voters, [](const auto& voter) { return voter && VoterBatch::Member::of(*voter); });
  LaneBlocks sample(width, has_short_voters && examples.size() > 0 ? 1 : 0);
  std::vector<const uint8_t*> spread_out;
  for (size_t i = 0; i < kLanes && sample.size() > 0; ++i)
    spread_out.push_back(examples.inputs[i * examples.size() / kLanes]);
  if (sample.size() > 0) sample.fill(0, spread_out);

  // A product's readers come after it, so going backwards carries all favour to the input.
  using Favours = std::vector<std::vector<double>>;
  Influence influence{std::vector<double>(count),
                      Favours(classes_shown, std::vector<double>(width))};
  std::vector<Favours> of_products(count);
  for (size_t i = 0; i < count; ++i)
    of_products[i].assign(classes_shown,
                          std::vector<double>(voters[i] ? voters[i]->product_bytes() : 0));
  for (size_t index = count; index-- > 0;) {
    if (!voters[index]) continue;
    const Voter& voter = *voters[index];
    const auto producer =
        voter.motif ? nearest_strand(program.tags_before(index), *voter.motif) : std::nullopt;
    if (voter.motif && !producer) continue;
    Favours& source = producer ? of_products[*producer] : influence.of_inputs;
    const double spread = spread_of(voter, sample);
    size_t emitted = 0;
    for (const Stage& stage : voter.stages) {
      const std::vector<double> weights = centred_weights(stage, outputs);
      influence.of_strands[index] = std::hypot(
          influence.of_strands[index],
          spread *
              std::sqrt(std::inner_product(weights.begin(), weights.end(), weights.begin(), 0.0)));
      for (size_t c = 0; c < classes_shown; ++c) {
        const auto cells = std::span(of_products[index][c]).subspan(emitted, stage.product_bytes());
        std::vector<double> favour(cells.begin(), cells.end());
        favour.resize(std::max<size_t>(favour.size(), 1));
        favour.back() += spread * (outputs > 2 ? std::max(0.0, weights[c]) : std::abs(weights[c]));
        pass_back(stage, favour, source[c]);
      }
      emitted += stage.product_bytes();
    }
    // A map that nothing else hears is shown in place of its voter, whose code says little.
    if (producer && voter.product_bytes() == 0)
      influence.of_strands[*producer] += std::exchange(influence.of_strands[index], 0);
  }
  return influence;
}

}  // namespace ratoon
