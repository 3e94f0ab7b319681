#include "ratoon/learn/network/network_learner.h"

#include <cmath>

#include "ratoon/learn/network/weight_search.h"

namespace ratoon {
namespace {

// Without a budget, steps have shrunk to a half after this many generations, to a third after twice
// as many, and so on.
constexpr size_t kHalvingAge = 2000;

class NetworkLearner final : public Learner {
 public:
  NetworkLearner(const Task& task, const NetworkOptions& options, Workers& workers)
      : trial_(task, options.settled(), workers),
        validation_(task.validation),
        units_(task.schema.units),
        validation_labels_(kernel_labels(validation_, units_)),
        search_(options.optimizer == NetworkOptimizer::kGenetic ? make_genetic_search(trial_)
                                                                : make_strategy_search(trial_)),
        candidate_{trial_.network, trial_.coding, options.weights, {}} {}

  void step(std::optional<double> spent) override {
    trial_.draw(generation_);
    const auto age = static_cast<double>(generation_);
    search_->step(generation_++, spent.value_or(age / (age + kHalvingAge)));
  }

  Score validate() override {
    std::optional<Score> best;
    Buffer<float> chosen;
    search_->offer([&](Buffer<float> weights) {
      const Score score = score_as_candidate(std::move(weights));
      if (best && !(score.loss < best->loss) && std::isfinite(best->loss)) return;
      best = score;
      chosen.swap(candidate_.weights);
    });
    candidate_.weights.swap(chosen);
    return *best;
  }

  Evolved candidate() const override { return candidate_; }
  size_t evaluations() const override { return generation_ * *trial_.options.population; }
  size_t invalid_losses() const override { return search_->invalid_losses(); }
  size_t patience() const override { return kHalvingAge; }

  std::vector<Figure> figures() const override {
    std::vector<Figure> figures = {{"batch_loss", search_->batch_loss()},
                                   {"invalid_losses", static_cast<double>(invalid_losses())}};
    for (const Figure& figure : search_->figures()) figures.push_back(figure);
    return figures;
  }

 private:
  Score score_as_candidate(Buffer<float> weights) {
    const size_t size = trial_.network.weight_count();
    for (size_t first = 0; first < weights.size(); first += size) {
      const std::span<float> member(&weights[first], size);
      round_weights(trial_.network, candidate_.weight_type, member, member);
    }
    candidate_.weights = std::move(weights);
    const Fitness fitness = trial_.options.fitness;
    const Verdicts verdicts =
        candidate_.judge(validation_.inputs, validation_labels_, fitness, trial_.workers);
    const double loss = verdicts.loss(fitness, validation_labels_);
    if (!validation_.targets.empty()) return regression_score(2 * loss, validation_, units_);
    return {loss, verdicts.accuracy(validation_labels_)};
  }

  Trial trial_;
  const Examples& validation_;
  const TargetUnits units_;
  const Buffer<int32_t> validation_labels_;
  const std::unique_ptr<WeightSearch> search_;
  NetworkModel candidate_;
  size_t generation_ = 0;
};

}  // namespace

std::unique_ptr<Learner> make_network_learner(const Task& task, const NetworkOptions& options,
                                              Workers& workers) {
  return std::make_unique<NetworkLearner>(task, options, workers);
}

}  // namespace ratoon
