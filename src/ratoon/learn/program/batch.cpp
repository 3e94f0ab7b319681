#include "ratoon/learn/program/batch.h"

#include <algorithm>
#include <numeric>

namespace ratoon {
namespace {

// A pair is close if the lead is below this many margins. It is more than one, so that a mutant
// cannot gain unseen at the cost of pairs that are only just won. If that leaves too few to judge
// mutants by, the next bound is tried.
constexpr double kCloseLeads[] = {1.15, 1.5, 2.5, 1e6};
constexpr size_t kFewestPairs = 4 * kLanes;

// Leaves room in 16 bits for the votes that are cast and taken back.
constexpr int kViolationLimit = 8 * kMargin;

}  // namespace

void Batch::find_close_pairs(const CachedScores& scores, std::span<const int64_t> biases,
                             ClassGroup group, Workers& workers) {
  close_.resize(scores.blocks_in_play());
  close_before_.resize(close_.size() + 1);
  for (const double margins : kCloseLeads) {
    const auto close_lead = static_cast<int64_t>(margins * kMargin * scores.points_per_unit());
    workers.for_each(close_.size(), [&](size_t block, size_t /*worker*/) {
      const int32_t* tallies = scores.tallies(block);
      const auto labels = scores.labels(block);
      std::vector<Pair>& pairs = close_[block];
      pairs.clear();
      if (scores.is_regression()) {
        for (size_t lane = 0; lane < labels.size(); ++lane)
          pairs.push_back({static_cast<uint8_t>(lane), 0});
        return;
      }
      std::array<Pair, kMaxClasses> found;
      for (size_t lane = 0; lane < labels.size(); ++lane) {
        const size_t own = labels[lane];
        const int64_t bar = tallies[own * kLanes + lane] + biases[own] - close_lead;
        const ClassGroup rivals = group.contains(own) ? ClassGroup{0, biases.size()} : group;
        size_t count = 0;
        for (size_t rival = rivals.first; rival < rivals.first + rivals.count; ++rival) {
          found[count] = {static_cast<uint8_t>(lane), static_cast<uint8_t>(rival)};
          count += (tallies[rival * kLanes + lane] + biases[rival] > bar) & (rival != own);
        }
        pairs.insert(pairs.end(), found.begin(), found.begin() + count);
      }
    });
    std::transform_inclusive_scan(close_.begin(), close_.end(), close_before_.begin() + 1,
                                  std::plus(), [](const auto& pairs) { return pairs.size(); });
    close_pairs_ = close_before_.back();
    if (close_pairs_ >= kFewestPairs || scores.is_regression()) break;
  }
}

void Batch::draw(const CachedScores& scores, std::span<const int64_t> biases, ClassGroup group,
                 size_t max_blocks, Random& random, Workers& workers) {
  find_close_pairs(scores, biases, group, workers);
  const size_t per_block = scores.is_regression() ? kLanes / 2 : kLanes;
  size_ = std::min(close_pairs_, max_blocks * per_block);
  classes_.resize(divide_rounding_up(size_, per_block));
  if (blocks() > inputs_.size()) {
    inputs_.resize(0);  // So that growing copies nothing.
    inputs_.resize(std::max(blocks(), std::min(2 * blocks(), max_blocks)));
  }
  violations_.assign(blocks() * kLanes, -kViolationLimit);  // Spare lanes never have a loss.
  proposed_.resize(violations_.size());

  // Pair i is a random one from the i-th of `size_` equal stretches of the close pairs. Blocks take
  // the pairs in turn, so that each block is a fair sample.
  const double stretch = static_cast<double>(close_pairs_) / static_cast<double>(size_);
  const uint64_t key = random.bits();
  std::vector<int64_t> losses(blocks());
  workers.for_each(blocks(), [&](size_t block, size_t /*worker*/) {
    Random choice(key, "duels", block);
    const auto within_group = [&](size_t label) {
      return static_cast<uint8_t>(group.contains(label) ? label - group.first : kOutsideGroup);
    };
    std::array<const uint8_t*, kLanes> examples;
    classes_[block] = {.own = {}, .rival = {}, .vote_shift = scores.vote_shift()};
    size_t lane = 0, source = 0;
    int64_t loss = 0;
    for (size_t i = block; i < size_; i += blocks()) {
      const auto index =
          std::min(static_cast<size_t>((i + choice.uniform()) * stretch), close_pairs_ - 1);
      while (close_before_[source + 1] <= index) ++source;
      const Pair pair = close_[source][index - close_before_[source]];
      const size_t own = scores.labels(source)[pair.lane];
      const auto tally = [&](size_t label) {
        return scores.tallies(source)[label * kLanes + pair.lane] + biases[label];
      };
      const auto add_lane = [&](int64_t violation, uint8_t gainer, uint8_t loser) {
        const auto limited =
            static_cast<int16_t>(std::clamp<int64_t>(violation, -kViolationLimit, kViolationLimit));
        violations_[block * kLanes + lane] = limited;
        loss += pair_loss(limited);
        classes_[block].own[lane] = gainer;
        classes_[block].rival[lane] = loser;
        examples[lane++] = scores.examples().inputs[source * kLanes + pair.lane];
      };
      if (scores.is_regression()) {
        const int64_t error =
            (scores.goal(source, pair.lane) - tally(0)) / scores.points_per_unit();
        add_lane(error, 0, kOutsideGroup);
        add_lane(-error, kOutsideGroup, 0);
      } else {
        add_lane(kMargin - (tally(own) - tally(pair.rival)) / scores.points_per_unit(),
                 within_group(own), within_group(pair.rival));
      }
    }
    losses[block] = loss;
    inputs_.fill(block, std::span(examples).first(lane));
  });
  loss_ = std::reduce(losses.begin(), losses.end());
}

bool Batch::accept_if_better(const Buffer<int16_t>& changes, double price) {
  const int64_t loss = loss_after_changes(violations_, changes.data(), proposed_.data());
  if (static_cast<double>(loss - loss_) + price >= 0) return false;
  loss_ = loss;
  violations_.swap(proposed_);
  return true;
}

}  // namespace ratoon
