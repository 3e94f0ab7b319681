// The GA on a network's weights, with the hybrid's gradient step as an option.

#include "ratoon/learn/network/population_search.h"
#include "ratoon/network/gradient.h"

namespace ratoon {
namespace {

class GeneticSearch final : public PopulationSearch {
 public:
  explicit GeneticSearch(BatchEvaluator& evaluator)
      : PopulationSearch(evaluator),
        genetic_(
            Space(evaluator.network.weight_count()),
            [&evaluator](std::span<float> weights, Random& random) {
              evaluator.initialize(weights, random);
            },
            evaluator.options.genetic, evaluator.seed, evaluator.workers),
        losses_(genetic_.population()),
        parts_(split_weights(evaluator.network)) {
    const size_t workspaces = evaluator.options.hybrid ? evaluator.workers.count() : 0;
    evaluator.require_room(genetic_.memory() + voters_memory() +
                           workspaces *
                               Gradient::memory(evaluator.network, evaluator.batch().size()));
    while (workspaces_.size() < workspaces)
      workspaces_.push_back({{evaluator.network, evaluator.batch()}, {}});
  }

  void step(size_t generation, double spent) override {
    evaluator_.load_all();
    // Every rank needs the genes that the step leaves, so that work is not shared.
    const size_t elites = genetic_.pedigree().elites;
    if (evaluator_.options.hybrid && generation > 0) {
      evaluator_.workers.for_each(population_ - elites, [&](size_t child, size_t worker) {
        take_gradient_step(genetic_.member(elites + child), worker);
      });
    }
    evaluator_.score_all(losses_, [&](size_t index, size_t worker) {
      return evaluator_.loss(genetic_.member(index), worker);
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

  struct GradientWorkspace {
    Gradient gradient;
    Gradient::Scratch scratch;
  };

  void take_gradient_step(std::span<float> weights, size_t worker) {
    auto& [gradient, scratch] = workspaces_[worker];
    const InputBatch& batch = evaluator_.batch();
    Pass& pass = evaluator_.pass(worker);
    for (size_t block = 0; block < batch.block_count(); ++block) {
      pass.begin(batch.by_example(block), weights.data());
      pass.backpropagate(weights.data(), evaluator_.labels(block));
      gradient.record(block, pass);
    }
    const auto rate = static_cast<float>(evaluator_.options.hybrid_rate / batch.size());
    for (const WeightRows& part : parts_) {
      const std::span<const float> slopes = gradient.of(part, scratch);
      for (size_t i = 0; i < slopes.size(); ++i) weights[part.offset + i] -= rate * slopes[i];
    }
  }

  Genetic<float> genetic_;
  std::vector<double> losses_;
  const std::vector<WeightRows> parts_;
  std::vector<GradientWorkspace> workspaces_;  // One for each worker.
};

}  // namespace

std::unique_ptr<WeightSearch> make_genetic_search(BatchEvaluator& evaluator) {
  return std::make_unique<GeneticSearch>(evaluator);
}

}  // namespace ratoon
