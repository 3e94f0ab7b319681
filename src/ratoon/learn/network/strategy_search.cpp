// Three evolution strategies. Each estimates a gradient from mirrored forward passes and follows it
// with Adam. They differ in what they perturb.

#include "ratoon/learn/network/node_perturbation.h"
#include "ratoon/learn/network/weight_search.h"
#include "ratoon/network/gradient.h"
#include "ratoon/search/strategy.h"

namespace ratoon {
namespace {

// Every weight, by the search library's strategy.
class FullSearch final : public WeightSearch {
 public:
  explicit FullSearch(BatchEvaluator& evaluator)
      : evaluator_(evaluator),
        strategy_(Space(evaluator.network.weight_count()), evaluator.first_centre(),
                  {.population = *evaluator.options.population,
                   .sigma = *evaluator.options.sigma,
                   .learning_rate = evaluator.options.learning_rate,
                   .weight_decay = *evaluator.options.weight_decay,
                   .rate_floor = kRateFloor,
                   .sigma_floor = 1},
                  evaluator.seed, evaluator.workers),
        losses_(strategy_.population()),
        members_(evaluator.workers.count(), Buffer<float>(evaluator.network.weight_count())) {}

  void step(size_t /*generation*/, double spent) override {
    evaluator_.load_all();
    evaluator_.score_all(losses_, [&](size_t member, size_t worker) {
      strategy_.ask(member, members_[worker]);
      return evaluator_.loss(members_[worker], worker);
    });
    note(losses_);
    strategy_.tell(losses_, spent);
  }

  void offer(const std::function<void(Buffer<float>)>& consider) override {
    consider(copy_of(strategy_.centre()));
  }

  std::vector<Buffer<float>> members(size_t /*most*/) override {
    return {copy_of(strategy_.centre())};
  }

 private:
  void transfer_search(State& state) override { state(strategy_); }

  BatchEvaluator& evaluator_;
  Strategy<float> strategy_;
  std::vector<double> losses_;
  std::vector<Buffer<float>> members_;  // One for each worker.
};

// The two below perturb around the rounded weights, and move the real ones behind them.
class StructuredSearch : public WeightSearch {
 public:
  void offer(const std::function<void(Buffer<float>)>& consider) final { consider(weights_); }
  std::vector<Buffer<float>> members(size_t /*most*/) final { return {weights_}; }

 protected:
  explicit StructuredSearch(BatchEvaluator& evaluator)
      : evaluator_(evaluator),
        pairs_(*evaluator.options.population / 2),
        sigma_(*evaluator.options.sigma),
        weights_(copy_of(evaluator.first_centre())),
        parts_(split_weights(evaluator.network)),
        adam_(weights_.size()),
        scratch_(evaluator.workers.count()) {}

  const float* centre() { return evaluator_.rounded(weights_, rounded_); }

  template <class Estimate>
  void descend(double spent, Estimate estimate) {
    const NetworkOptions& options = evaluator_.options;
    adam_.begin_step(*options.learning_rate * annealing(spent, kRateFloor), *options.weight_decay);
    evaluator_.workers.for_each(parts_.size(), [&](size_t part, size_t worker) {
      adam_.descend(parts_[part].offset, estimate(parts_[part], scratch_[worker]), weights_);
    });
  }

  BatchEvaluator& evaluator_;
  const size_t pairs_;
  const float sigma_;

 private:
  void transfer_search(State& state) final {
    state.same_size(weights_);
    state(adam_);
  }

  Buffer<float> weights_, rounded_;
  const std::vector<WeightRows> parts_;
  Adam<float> adam_;
  std::vector<Gradient::Scratch> scratch_;
};

// Each unit's sum, differently on each example. One pair of passes then gives a loss difference for
// every example in place of one for the batch, and there are far fewer units than weights.
class UnitSearch final : public StructuredSearch {
 public:
  explicit UnitSearch(BatchEvaluator& evaluator)
      : StructuredSearch(evaluator),
        gradient_(evaluator.network, evaluator.batch()),
        verdicts_(evaluator.batch().size()),
        invalid_(evaluator.batch().block_count()),
        perturbations_(evaluator.workers.count(),
                       {evaluator.network, evaluator.options.fitness, pairs_, sigma_}) {}

  void step(size_t generation, double spent) override {
    const float* weights = centre();
    const Fitness fitness = evaluator_.options.fitness;
    const auto probe = [&](size_t block, size_t worker) {
      Pass& pass = evaluator_.pass(worker);
      Random random = evaluator_.nudge_stream(generation, block);
      const int32_t* labels = evaluator_.labels(block);
      evaluator_.load(block);
      pass.begin(evaluator_.batch().by_example(block), weights);
      invalid_[block] = perturbations_[worker].estimate(pass, weights, labels, random);
      gradient_.record(block, pass);
      const size_t first = block * kBlockExamples;
      pass.judge(fitness, labels, &verdicts_.losses[first], &verdicts_.picks[first]);
    };
    evaluator_.workers.share_out(invalid_.size(), probe, [&](size_t block, State& state) {
      if (state.is_loading()) evaluator_.load(block);
      state(invalid_[block]);
      state.same_size(std::span(&verdicts_.losses[block * kBlockExamples], kBlockExamples));
      gradient_.transfer(block, state);
    });
    batch_loss_ = verdicts_.loss(fitness, {});
    invalid_losses_ += std::ranges::max(invalid_);
    descend(spent, [&](const WeightRows& part, Gradient::Scratch& scratch) {
      return gradient_.of(part, scratch);
    });
  }

 private:
  Gradient gradient_;
  Verdicts verdicts_;
  std::vector<size_t> invalid_;                  // For each block.
  std::vector<NodePerturbation> perturbations_;  // One for each worker.
};

// Each layer, by the product of a column and a row. The first layer's sums are then found once for
// the whole population, and each member adds one product to each.
class LowRankSearch final : public StructuredSearch {
 public:
  explicit LowRankSearch(BatchEvaluator& evaluator)
      : StructuredSearch(evaluator), layers_(evaluator.network.layers()) {
    const size_t examples = evaluator.batch().block_count() * kBlockExamples;
    const size_t factors = layers_.front().rows() + 3 * evaluator.network.unit_count();
    evaluator.require_room(4.0 * pairs_ *
                           (factors + examples + evaluator.workers.count() * kBlockExamples));
    for (const Layer& layer : layers_) {
      columns_.emplace_back(layer.rows() * pairs_);
      rows_.emplace_back(pairs_ * layer.outputs);
    }
    sums_.resize(examples * layers_.front().outputs);
    projections_.resize(examples * pairs_);
    losses_.resize(2 * pairs_);
    members_.assign(evaluator.workers.count(), Buffer<float>(evaluator.network.weight_count()));
  }

  void step(size_t generation, double spent) override {
    const float* weights = centre();
    draw_factors(generation);
    const size_t units = layers_.front().outputs;
    evaluator_.workers.for_each(evaluator_.batch().block_count(), [&](size_t block, size_t worker) {
      evaluator_.load(block);
      const LeftMatrix examples = evaluator_.batch().by_example(block);
      Pass& pass = evaluator_.pass(worker);
      pass.project(examples, weights, units, &sums_[block * units * kBlockExamples]);
      pass.project(examples, columns_[0].data(), pairs_,
                   &projections_[block * pairs_ * kBlockExamples]);
    });
    evaluator_.score_all(losses_, [&](size_t member, size_t worker) {
      return score(weights, member / 2, member % 2 == 0 ? sigma_ : -sigma_, worker);
    });
    note(losses_);

    const std::vector<double> shares = pair_weights(losses_);
    for (size_t i = 0; i < layers_.size(); ++i) {
      for (float* value = rows_[i].data(); const double share : shares) {
        for (size_t left = layers_[i].outputs; left > 0; --left) *value++ *= share;
      }
    }
    descend(spent, [&](const WeightRows& part, Gradient::Scratch& scratch) {
      scratch.slopes.resize(part.size);
      multiply({&columns_[part.layer][part.first_row * pairs_], part.rows, pairs_, pairs_, 1},
               rows_[part.layer].data(), layers_[part.layer].outputs, scratch.slopes.data());
      return std::span<const float>(scratch.slopes);
    });
  }

 private:
  void draw_factors(size_t generation) {
    constexpr size_t kPart = 8192;
    Random random(evaluator_.seed, "factors", generation);
    for (auto* factors : {&columns_, &rows_}) {
      for (const std::span<float> values : *factors) {
        const Noise noise(random);
        evaluator_.workers.for_each(divide_rounding_up(values.size(), kPart), [&](size_t part,
                                                                                  size_t) {
          const std::span<float> rest = values.subspan(part * kPart);
          noise.draw(Noise::Law::kGaussian, part * kPart, rest.first(std::min(kPart, rest.size())));
        });
      }
    }
  }

  // to = from + sigma * column * row, for a matrix whose rows have `width` values.
  static void add_product(const float* from, float sigma, const float* column, size_t stride,
                          size_t height, const float* row, size_t width, float* to) {
    for (size_t y = 0; y < height; ++y, from += width, to += width) {
      const float factor = sigma * column[y * stride];
      for (size_t x = 0; x < width; ++x) to[x] = from[x] + factor * row[x];
    }
  }

  double score(const float* weights, size_t pair, float sigma, size_t worker) {
    float* member = members_[worker].data();  // Its first layer is never written or read.
    for (size_t i = 1; i < layers_.size(); ++i) {
      const Layer& layer = layers_[i];
      add_product(weights + layer.offset, sigma, &columns_[i][pair], pairs_, layer.rows(),
                  &rows_[i][pair * layer.outputs], layer.outputs, member + layer.offset);
    }
    const size_t units = layers_.front().outputs;
    const auto make_pass = [&](size_t block, Pass& pass) {
      add_product(&sums_[block * units * kBlockExamples], sigma, &rows_[0][pair * units], 1, units,
                  &projections_[(block * pairs_ + pair) * kBlockExamples], kBlockExamples,
                  pass.first_sums());
      pass.finish(member);
    };
    return evaluator_.loss(make_pass, worker);
  }

  const std::vector<Layer>& layers_;
  // For each layer, every pair's column as one matrix, and every pair's row as another.
  std::vector<Buffer<float>> columns_, rows_;
  // For each block, the first layer's plain sums, and the examples times each pair's column.
  Buffer<float> sums_, projections_;
  std::vector<double> losses_;
  std::vector<Buffer<float>> members_;  // One for each worker.
};

}  // namespace

std::unique_ptr<WeightSearch> make_strategy_search(BatchEvaluator& evaluator) {
  switch (evaluator.options.perturbation) {
    case Perturbation::kFull: return std::make_unique<FullSearch>(evaluator);
    case Perturbation::kLowRank: return std::make_unique<LowRankSearch>(evaluator);
    default: return std::make_unique<UnitSearch>(evaluator);
  }
}

}  // namespace ratoon
