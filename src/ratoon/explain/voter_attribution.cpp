// When some inputs change, only the voters that read them run again. A table's shares come from
// such changes too: the walk from the typical row to the given one, a column at a time. Over both
// directions of that walk, a voter on two columns gives each its Shapley value.

#include <numeric>

#include "ratoon/explain/attribution.h"
#include "ratoon/explain/kernels.h"
#include "ratoon/network/multiply.h"

namespace ratoon::explain {
namespace {

// Up to this many terms each walk both ways. Of more, half walk each way, which evens out.
constexpr size_t kMostWalkedTwice = 256;
// The changes of this many readings fit the first cache, and are weighed in one matrix product.
constexpr size_t kReadersAtOnce = 24;

// Some terms that read one group of inputs.
struct Readers {
  std::vector<uint32_t> terms;
  size_t first_output, outputs;  // None of them votes outside these.
  std::vector<float> weights;    // For each term, and then each of those outputs.
};

// One thread's memory.
struct Bench {
  LaneBlocks given, donors;
  Buffer<uint8_t> block, readings;
  Buffer<float> differences, product, points;
};

class VoterAttribution final : public Attribution {
 public:
  explicit VoterAttribution(const Subject& subject)
      : Attribution(subject),
        terms_(*subject.terms),
        width_(subject.typical_row.size()),
        walks_twice_(terms_.all.size() <= kMostWalkedTwice) {
    if (terms_.suit_lanes()) find_readers();
  }

  bool is_local() const override { return terms_.suit_lanes(); }

  std::vector<float> base(Workers& workers) const override {
    return walks() ? Attribution::base(workers) : terms_.constants;
  }

  void share(Rows rows, Workers& workers, const Receiver& receive) const override {
    if (!walks()) return share_pooled(subject_, rows, workers, receive);
    const size_t columns = subject_.groups.size(), per_column = subject_.outputs() * kLanes;
    const uint8_t* const typical_row = subject_.typical_row.data();
    LaneBlocks typical(width_, 1);
    typical.fill(0, {&typical_row, 1});
    Bytes typical_readings(terms_.all.size());
    for (size_t term = 0; term < terms_.all.size(); ++term) {
      alignas(64) uint8_t readings[kLanes];
      terms_.codes[term].run(typical[0], readings);
      typical_readings[term] = readings[0];
    }
    for_each_block(rows, workers, [&](size_t block, Bench& bench) {
      assign_zeros(bench.points, columns * per_column);
      for (const bool backwards : {false, true}) {
        std::copy_n(typical[0].bytes, bench.block.size(), bench.block.begin());
        for (size_t term = 0; term < terms_.all.size(); ++term) {
          if (walks_twice_ || side_of(term) == backwards)
            std::fill_n(&bench.readings[term * kLanes], kLanes, typical_readings[term]);
        }
        for (size_t step = 0; step < columns; ++step) {
          const size_t column = backwards ? columns - 1 - step : step;
          Trial{column}.apply(subject_, bench.given[0].bytes, bench.block.data());
          add_changes(readers_[column][backwards && !walks_twice_], walks_twice_ ? 0.5 : 1, true,
                      bench, &bench.points[column * per_column]);
        }
      }
      receive(block * kLanes, lanes_of(rows, block).size(), bench.points.data(), kLanes);
    });
  }

  std::vector<float> changes(Rows rows, Rows donors, std::span<const Trial> trials,
                             Workers& workers) const override {
    if (!is_local()) return Attribution::changes(rows, donors, trials, workers);
    const size_t outputs = subject_.outputs();
    std::vector<float> all(trials.size() * outputs * rows.size());
    for_each_block(rows, workers, [&](size_t block, Bench& bench) {
      bench.donors.resize(1);
      bench.donors.fill(0, lanes_of(donors, block));
      std::copy_n(bench.given[0].bytes, bench.block.size(), bench.block.begin());
      for (size_t term = 0; term < terms_.all.size(); ++term)
        terms_.codes[term].run(bench.given[0], &bench.readings[term * kLanes]);
      for (size_t i = 0; i < trials.size(); ++i) {
        assign_zeros(bench.points, outputs * kLanes);
        trials[i].apply(subject_, bench.donors[0].bytes, bench.block.data());
        for (const std::vector<Readers>& side : readers_[trials[i].group])
          add_changes(side, 1, false, bench, bench.points.data());
        Trial{trials[i].group}.apply(subject_, bench.given[0].bytes, bench.block.data());
        for (size_t output = 0; output < outputs; ++output) {
          std::copy_n(&bench.points[output * kLanes], lanes_of(rows, block).size(),
                      &all[(i * outputs + output) * rows.size() + block * kLanes]);
        }
      }
    });
    return all;
  }

 private:
  bool walks() const { return subject_.features.kind == Features::Kind::kColumns; }
  bool side_of(size_t term) const { return !walks_twice_ && term % 2 == 1; }

  void find_readers() {
    // A byte is in at most two groups: its place, and its channel or colour.
    std::vector<std::array<uint32_t, 2>> groups_of(width_, {UINT32_MAX, UINT32_MAX});
    for (uint32_t group = 0; group < subject_.groups.size(); ++group) {
      for (const size_t byte : subject_.groups[group].bytes)
        groups_of[byte][groups_of[byte][0] != UINT32_MAX] = group;
    }
    // Terms that vote for the same classes then come together.
    std::vector<uint32_t> order(terms_.all.size());
    std::iota(order.begin(), order.end(), 0);
    std::vector<uint8_t> keys;
    keys.reserve(terms_.all.size());
    for (const Term& term : terms_.all)
      keys.push_back(term.votes[0].tally + term.votes.back().tally);
    if (subject_.outputs() > kTileRows)
      std::ranges::stable_sort(order, {}, [&](uint32_t term) { return keys[term]; });

    std::vector<std::array<std::vector<uint32_t>, 2>> lists(subject_.groups.size());
    for (const uint32_t term : order) {
      const LaneCode& code = terms_.codes[term];
      for (const int32_t cursor : code.positions(code.sweeps().back())) {
        for_each_offset(terms_.all[term].sensor, [&](int32_t offset) {
          const auto byte = static_cast<size_t>(int64_t{cursor} + offset);
          for (size_t i = 0; byte < width_ && i < 2 && groups_of[byte][i] != UINT32_MAX; ++i) {
            std::vector<uint32_t>& list = lists[groups_of[byte][i]][side_of(term)];
            if (list.empty() || list.back() != term) list.push_back(term);
          }
        });
      }
    }
    for (const auto& [forwards, backwards] : lists)
      readers_.push_back({in_batches(forwards), in_batches(backwards)});
  }

  std::vector<Readers> in_batches(std::span<const uint32_t> terms) const {
    std::vector<Readers> batches;
    for (size_t batch = 0; batch * kReadersAtOnce < terms.size(); ++batch) {
      const std::span<const uint32_t> own = lanes_of(terms, batch, kReadersAtOnce);
      size_t first = kTallyCount, last = 0;
      for (const size_t term : own) {
        for (const Vote vote : terms_.all[term].votes) {
          first = std::min<size_t>(first, vote.tally);
          last = std::max<size_t>(last, vote.tally);
        }
      }
      const size_t outputs = last + 1 - first;
      std::vector<float> weights(own.size() * outputs);
      for (size_t i = 0; i < own.size(); ++i) {
        for (const Vote vote : terms_.all[own[i]].votes)
          weights[i * outputs + vote.tally - first] += vote.weight;
      }
      batches.push_back({{own.begin(), own.end()}, first, outputs, std::move(weights)});
    }
    return batches;
  }

  // Calls use(block, bench) once the bench has been given that block of the rows.
  void for_each_block(Rows rows, Workers& workers,
                      const std::function<void(size_t, Bench&)>& use) const {
    std::vector<std::optional<Bench>> benches(workers.count());
    workers.for_each(divide_rounding_up(rows.size(), kLanes), [&](size_t block, size_t worker) {
      std::optional<Bench>& bench = benches[worker];
      if (!bench) {
        bench = Bench{LaneBlocks(width_, 1),
                      LaneBlocks(width_),
                      Buffer<uint8_t>((width_ + 1) * kLanes),
                      Buffer<uint8_t>(terms_.all.size() * kLanes),
                      Buffer<float>(kReadersAtOnce * kLanes),
                      Buffer<float>(subject_.outputs() * kLanes),
                      {}};
      }
      bench->given.fill(0, lanes_of(rows, block));
      use(block, *bench);
    });
  }

  // Adds `factor` times the change in their votes since the bench's readings, which it may keep up
  // to date.
  void add_changes(std::span<const Readers> batches, float factor, bool updates, Bench& bench,
                   float* points) const {
    const LaneBlock block{bench.block.data(), static_cast<uint32_t>(width_)};
    alignas(64) uint8_t now[kLanes];
    for (const Readers& readers : batches) {
      for (size_t i = 0; const size_t term : readers.terms) {
        uint8_t* const before = &bench.readings[term * kLanes];
        terms_.codes[term].run(block, now);
        subtract_bytes(now, before, kLanes, &bench.differences[i++ * kLanes]);
        if (updates) std::copy_n(now, kLanes, before);
      }
      multiply({readers.weights.data(), readers.outputs, readers.terms.size(), 1, readers.outputs},
               bench.differences.data(), kLanes, bench.product.data());
      add_scaled(bench.product.data(), factor, readers.outputs * kLanes,
                 points + readers.first_output * kLanes);
    }
  }

  const Terms& terms_;
  const size_t width_;
  const bool walks_twice_;
  std::vector<std::array<std::vector<Readers>, 2>> readers_;  // For each group and side.
};

}  // namespace

std::unique_ptr<Attribution> voter_attribution(const Subject& subject) {
  return std::make_unique<VoterAttribution>(subject);
}

}  // namespace ratoon::explain
