#include "ratoon/learn/program/batch.h"

#include <algorithm>
#include <numeric>

namespace ratoon {
namespace {

// A duel is close if the lead is below this many margins. It is more than one, so that a mutant
// cannot gain unseen at the cost of duels that are only just won. If that leaves too few to judge
// mutants by, the next bound is tried.
constexpr double kCloseLeads[] = {1.15, 1.5, 2.5, 1e6};
constexpr size_t kFewestDuels = 4 * kLanes;

// Leaves room in 16 bits for the votes that are cast and taken back.
constexpr int kShortfallLimit = 8 * kMargin;

}  // namespace

void Batch::find_close_duels(const Standings& standings, std::span<const int64_t> biases,
                             ClassGroup group, Workers& workers) {
  close_.resize(standings.blocks_in_play());
  close_before_.resize(close_.size() + 1);
  for (const double margins : kCloseLeads) {
    const auto close_lead = static_cast<int64_t>(margins * kMargin * standings.points_per_unit());
    workers.for_each(close_.size(), [&](size_t block, size_t /*worker*/) {
      const int32_t* tallies = standings.tallies(block);
      const auto labels = standings.labels(block);
      std::vector<Duel>& duels = close_[block];
      duels.clear();
      if (standings.is_regression()) {
        for (size_t lane = 0; lane < labels.size(); ++lane)
          duels.push_back({static_cast<uint8_t>(lane), 0});
        return;
      }
      std::array<Duel, kMaxClasses> found;
      for (size_t lane = 0; lane < labels.size(); ++lane) {
        const size_t own = labels[lane];
        const int64_t bar = tallies[own * kLanes + lane] + biases[own] - close_lead;
        const ClassGroup rivals = group.contains(own) ? ClassGroup{0, biases.size()} : group;
        size_t count = 0;
        for (size_t rival = rivals.first; rival < rivals.first + rivals.count; ++rival) {
          found[count] = {static_cast<uint8_t>(lane), static_cast<uint8_t>(rival)};
          count += (tallies[rival * kLanes + lane] + biases[rival] > bar) & (rival != own);
        }
        duels.insert(duels.end(), found.begin(), found.begin() + count);
      }
    });
    std::transform_inclusive_scan(close_.begin(), close_.end(), close_before_.begin() + 1,
                                  std::plus(), [](const auto& duels) { return duels.size(); });
    close_duels_ = close_before_.back();
    if (close_duels_ >= kFewestDuels || standings.is_regression()) break;
  }
}

void Batch::draw(const Standings& standings, std::span<const int64_t> biases, ClassGroup group,
                 size_t max_blocks, Random& random, Workers& workers) {
  find_close_duels(standings, biases, group, workers);
  const size_t per_block = standings.is_regression() ? kLanes / 2 : kLanes;
  size_ = std::min(close_duels_, max_blocks * per_block);
  classes_.resize(divide_rounding_up(size_, per_block));
  if (blocks() > inputs_.size()) {
    inputs_.resize(0);  // So that growing copies nothing.
    inputs_.resize(std::max(blocks(), std::min(2 * blocks(), max_blocks)));
  }
  shortfalls_.assign(blocks() * kLanes, -kShortfallLimit);  // Spare lanes never have a loss.
  trial_.resize(shortfalls_.size());

  // Duel i is a random one from the i-th of `size_` equal stretches of the close duels. Blocks take
  // the duels in turn, so that each block is a fair sample.
  const double stretch = static_cast<double>(close_duels_) / static_cast<double>(size_);
  const uint64_t key = random.bits();
  std::vector<int64_t> losses(blocks());
  workers.for_each(blocks(), [&](size_t block, size_t /*worker*/) {
    Random choice(key, "duels", block);
    const auto within_group = [&](size_t label) {
      return static_cast<uint8_t>(group.contains(label) ? label - group.first : kOutsideGroup);
    };
    std::array<const uint8_t*, kLanes> examples;
    classes_[block] = {.own = {}, .rival = {}, .leverage = standings.leverage()};
    size_t lane = 0, source = 0;
    int64_t loss = 0;
    for (size_t i = block; i < size_; i += blocks()) {
      const auto index =
          std::min(static_cast<size_t>((i + choice.uniform()) * stretch), close_duels_ - 1);
      while (close_before_[source + 1] <= index) ++source;
      const Duel duel = close_[source][index - close_before_[source]];
      const size_t own = standings.labels(source)[duel.lane];
      const auto tally = [&](size_t label) {
        return standings.tallies(source)[label * kLanes + duel.lane] + biases[label];
      };
      const auto add_lane = [&](int64_t shortfall, uint8_t gainer, uint8_t loser) {
        const auto limited =
            static_cast<int16_t>(std::clamp<int64_t>(shortfall, -kShortfallLimit, kShortfallLimit));
        shortfalls_[block * kLanes + lane] = limited;
        loss += duel_loss(limited);
        classes_[block].own[lane] = gainer;
        classes_[block].rival[lane] = loser;
        examples[lane++] = standings.examples().inputs[source * kLanes + duel.lane];
      };
      if (standings.is_regression()) {
        const int64_t error =
            (standings.goal(source, duel.lane) - tally(0)) / standings.points_per_unit();
        add_lane(error, 0, kOutsideGroup);
        add_lane(-error, kOutsideGroup, 0);
      } else {
        add_lane(kMargin - (tally(own) - tally(duel.rival)) / standings.points_per_unit(),
                 within_group(own), within_group(duel.rival));
      }
    }
    losses[block] = loss;
    inputs_.fill(block, std::span(examples).first(lane));
  });
  loss_ = std::reduce(losses.begin(), losses.end());
}

bool Batch::accept_if_better(const Buffer<int16_t>& changes, double price) {
  const int64_t loss = loss_after_changes(shortfalls_, changes.data(), trial_.data());
  if (static_cast<double>(loss - loss_) + price >= 0) return false;
  loss_ = loss;
  shortfalls_.swap(trial_);
  return true;
}

}  // namespace ratoon
