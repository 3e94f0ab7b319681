// The GA on a network's weights, with the hybrid's gradient step as an option.

#include "ratoon/learn/network/weight_search.h"
#include "ratoon/network/gradient.h"

namespace ratoon {
namespace {

// One mini-batch ranks members only roughly, so validation looks at a few.
constexpr size_t kMostElitesOffered = 4;

class GeneticSearch final : public WeightSearch {
 public:
  explicit GeneticSearch(Trial& trial)
      : trial_(trial),
        genetic_(
            Space(trial.network.weight_count()),
            [&trial](std::span<float> weights, Random& random) { trial.found(weights, random); },
            trial.options.genetic, trial.seed, trial.workers),
        losses_(genetic_.population()),
        parts_(split_weights(trial.network)) {
    const double population_bytes = 4.0 * genetic_.population() * trial.network.weight_count();
    const bool votes = trial.options.predictor == Predictor::kVote;
    if (votes && population_bytes > kMaxModelBytes * 0.99) {
      throw InputError("a model of all {} members would take {:.1f} GB; the limit is {:.1f} GB",
                       genetic_.population(), population_bytes / 1e9, kMaxModelBytes / 1e9);
    }
    const size_t tutors = trial.options.hybrid ? trial.workers.count() : 0;
    trial.require_room(genetic_.memory() + (votes ? 4 : 0) * population_bytes +
                       tutors * Gradient::memory(trial.network, trial.batch().size()));
    while (tutors_.size() < tutors) tutors_.push_back({{trial.network, trial.batch()}, {}});
  }

  void step(size_t generation, double spent) override {
    trial_.load_all();
    trial_.workers.for_each(losses_.size(), [&](size_t index, size_t worker) {
      const std::span<float> weights = genetic_.member(index);
      const bool is_child = generation > 0 && index >= genetic_.pedigree().elites;
      if (trial_.options.hybrid && is_child) take_gradient_step(weights, worker);
      losses_[index] = trial_.loss(weights, worker);
    });
    note(losses_);
    genetic_.tell(losses_, spent);
  }

  void offer(const std::function<void(Buffer<float>)>& consider) override {
    const Predictor predictor = trial_.options.predictor;
    if (predictor == Predictor::kVote) return consider(copy_of(genetic_.ask_all()));
    if (predictor != Predictor::kBest) consider(copy_of(genetic_.mean()));
    if (predictor == Predictor::kMean) return;
    consider(copy_of(genetic_.leader()));
    for (size_t i = 1; i < std::min(kMostElitesOffered, genetic_.pedigree().elites); ++i) {
      consider(copy_of(genetic_.member(i)));
    }
  }

  std::vector<Figure> figures() const override {
    const Diversity& diversity = genetic_.diversity();
    return {{"mutation_intensity", genetic_.mutation_intensity()},
            {"diversity_euclidean", diversity.overall(Measure::kEuclidean)},
            {"diversity_cosine", diversity.overall(Measure::kCosine)},
            {"diversity_deviation", diversity.overall(Measure::kDeviation)},
            {"diversity_variance", diversity.overall(Measure::kVariance)},
            {"diversity_joint", diversity.overall(Measure::kJoint)}};
  }

  std::vector<std::span<const float>> members(size_t most) override {
    std::vector<std::span<const float>> some(std::min(most, genetic_.population()));
    for (size_t i = 0; i < some.size(); ++i)
      some[i] = genetic_.member(i * genetic_.population() / some.size());
    return some;
  }

 private:
  void transfer_search(State& state) override { state(genetic_); }

  struct Tutor {
    Gradient gradient;
    Gradient::Scratch scratch;
  };

  void take_gradient_step(std::span<float> weights, size_t worker) {
    auto& [gradient, scratch] = tutors_[worker];
    const InputBatch& batch = trial_.batch();
    Pass& pass = trial_.pass(worker);
    for (size_t block = 0; block < batch.block_count(); ++block) {
      pass.begin(batch.by_example(block), weights.data());
      pass.backpropagate(weights.data(), trial_.labels(block));
      gradient.record(block, pass);
    }
    const auto rate = static_cast<float>(trial_.options.hybrid_rate / batch.size());
    for (const WeightRows& part : parts_) {
      const std::span<const float> slopes = gradient.of(part, scratch);
      for (size_t i = 0; i < slopes.size(); ++i) weights[part.offset + i] -= rate * slopes[i];
    }
  }

  Trial& trial_;
  Genetic<float> genetic_;
  std::vector<double> losses_;
  const std::vector<WeightRows> parts_;
  std::vector<Tutor> tutors_;  // One for each worker.
};

}  // namespace

std::unique_ptr<WeightSearch> make_genetic_search(Trial& trial) {
  return std::make_unique<GeneticSearch>(trial);
}

}  // namespace ratoon
