// The GA on a network's weights, with the hybrid's gradient step as an option.

#include "ratoon/learn/network/population_search.h"
#include "ratoon/network/gradient.h"

namespace ratoon {
namespace {

class GeneticSearch final : public PopulationSearch {
 public:
  explicit GeneticSearch(Trial& trial)
      : PopulationSearch(trial),
        genetic_(
            Space(trial.network.weight_count()),
            [&trial](std::span<float> weights, Random& random) { trial.found(weights, random); },
            trial.options.genetic, trial.seed, trial.workers),
        losses_(genetic_.population()),
        parts_(split_weights(trial.network)) {
    const size_t tutors = trial.options.hybrid ? trial.workers.count() : 0;
    trial.require_room(genetic_.memory() + voters_memory() +
                       tutors * Gradient::memory(trial.network, trial.batch().size()));
    while (tutors_.size() < tutors) tutors_.push_back({{trial.network, trial.batch()}, {}});
  }

  void step(size_t generation, double spent) override {
    trial_.load_all();
    // Every rank needs the genes that the step leaves, so that work is not shared.
    const size_t elites = genetic_.pedigree().elites;
    if (trial_.options.hybrid && generation > 0) {
      trial_.workers.for_each(population_ - elites, [&](size_t child, size_t worker) {
        take_gradient_step(genetic_.member(elites + child), worker);
      });
    }
    trial_.score_all(losses_, [&](size_t index, size_t worker) {
      return trial_.loss(genetic_.member(index), worker);
    });
    note(losses_);
    genetic_.tell(losses_, spent);
  }

 private:
  Buffer<float> member(size_t index) override { return copy_of(genetic_.member(index)); }
  Buffer<float> mean() override { return copy_of(genetic_.mean()); }
  Buffer<float> leader() override { return copy_of(genetic_.leader()); }
  const Heredity& heredity() const override { return genetic_.heredity(); }
  const Diversity& diversity() const override { return genetic_.diversity(); }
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
