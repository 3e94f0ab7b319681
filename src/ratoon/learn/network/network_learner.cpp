#include "ratoon/learn/network/network_learner.h"

#include <cmath>

#include "ratoon/learn/network/weight_search.h"

namespace ratoon {
namespace {

// Without a budget, steps have shrunk to a half after this many generations, to a third after twice
// as many, and so on.
constexpr size_t kHalvingAge = 2000;

// Seconds on two cores with AVX2, of one weight on one example. Where members share their weights,
// a generation costs about as much as this many passes.
constexpr double kWeightWork = 1.1e-11;
constexpr size_t kSharedPasses = 5;

constexpr size_t kSketchedMembers = 16, kMostVoters = 200, kVoterBytes = size_t{256} << 20;

// A count sketch: each weight is added to one place, with a random sign.
Sketch sketch_of(std::span<const float> weights) {
  Sketch sketch{};
  Random random(0, "sketch");
  for (size_t first = 0; first < weights.size(); first += sketch.size()) {
    const size_t turn = random.below(sketch.size());
    const uint32_t signs = random.bits();
    for (size_t i = 0; i < std::min(sketch.size(), weights.size() - first); ++i) {
      sketch[(i + turn) % sketch.size()] +=
          weights[first + i] * static_cast<float>(static_cast<int>(signs >> i & 1) * 2 - 1);
    }
  }
  return sketch;
}

std::unique_ptr<WeightSearch> make_search(BatchEvaluator& evaluator) {
  const bool is_genetic = evaluator.options.optimizer == NetworkOptimizer::kGenetic;
  if (evaluator.options.device == DeviceKind::kCpu)
    return is_genetic ? make_genetic_search(evaluator) : make_strategy_search(evaluator);
  if (evaluator.workers.ranks().count() > 1)
    throw InputError("a run on a GPU takes one process, not several ranks");
  return is_genetic ? make_device_genetic_search(evaluator)
                    : make_device_strategy_search(evaluator);
}

class NetworkLearner final : public Learner {
 public:
  NetworkLearner(const Task& task, const NetworkOptions& options, Workers& workers)
      : evaluator_(task, options.settled(), workers),
        validation_(task.validation),
        units_(task.schema.units),
        validation_labels_(kernel_labels(validation_, units_)),
        examples_per_loss_(examples_per_loss(task)),
        search_(make_search(evaluator_)),
        candidate_{evaluator_.network, evaluator_.coding, options.weights, {}} {}

  void step(std::optional<double> spent) override {
    evaluator_.draw(generation_);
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
  size_t evaluations() const override { return generation_ * *evaluator_.options.population; }
  size_t invalid_losses() const override { return search_->invalid_losses(); }
  StoppingRule stopping_rule() const override {
    return {.patience = kHalvingAge,
            .work = work_of_generation() * static_cast<double>(generation_),
            .examples_per_loss = examples_per_loss_};
  }

  std::vector<Figure> figures() const override {
    std::vector<Figure> figures = {{"batch_loss", search_->batch_loss()},
                                   {"invalid_losses", static_cast<double>(invalid_losses())}};
    for (const Figure& figure : search_->figures()) figures.push_back(figure);
    return figures;
  }

  void transfer(State& state) override { state(generation_, *search_); }

  std::vector<Sketch> sketches() const override {
    std::vector<Sketch> all;
    for (const std::span<const float> weights : search_->members(kSketchedMembers))
      all.push_back(sketch_of(weights));
    return all;
  }

  // Does a population's vote beat its best member?
  std::vector<Figure> final_figures() override {
    const size_t classes = evaluator_.network.classes();
    const size_t affordable = kVoterBytes / sizeof(float) / evaluator_.network.weight_count();
    const auto members = search_->members(std::min(kMostVoters, affordable));
    if (members.size() < 2 || classes < 2) return {};
    std::vector<uint32_t> votes(validation_.size() * classes);
    Buffer<float> mean(evaluator_.network.weight_count(), 0);
    double best = 0;
    for (const std::span<const float> weights : members) {
      const Verdicts verdicts = judge(copy_of(weights));
      for (size_t i = 0; i < validation_.size(); ++i) ++votes[i * classes + verdicts.picks[i]];
      for (size_t i = 0; i < mean.size(); ++i)
        mean[i] += weights[i] / static_cast<float>(members.size());
      best = std::max(best, verdicts.accuracy(validation_labels_));
    }
    double right = 0;
    for (size_t i = 0; i < validation_.size(); ++i) {
      const std::span row(&votes[i * classes], classes);
      right += std::ranges::max_element(row) - row.begin() == validation_.labels[i];
    }
    return {{"best_member_accuracy", best},
            {"mean_weights_accuracy", judge(std::move(mean)).accuracy(validation_labels_)},
            {"vote_accuracy", right / static_cast<double>(validation_.size())}};
  }

 private:
  // A GPU's time is not priced, since it follows the card far more than the count.
  double work_of_generation() const {
    const NetworkOptions& options = evaluator_.options;
    if (options.device != DeviceKind::kCpu) return 0;
    const bool shares_weights = options.optimizer == NetworkOptimizer::kStrategy &&
                                options.perturbation != Perturbation::kFull;
    return kWeightWork * evaluator_.network.weight_count() * evaluator_.batch().size() *
           (shares_weights ? kSharedPasses : *options.population);
  }

  // Makes them the candidate's.
  Verdicts judge(Buffer<float> weights) {
    const size_t size = evaluator_.network.weight_count();
    for (size_t first = 0; first < weights.size(); first += size) {
      const std::span<float> member(&weights[first], size);
      round_weights(evaluator_.network, candidate_.weight_type, member, member);
    }
    candidate_.weights = std::move(weights);
    return candidate_.judge(validation_.inputs, validation_labels_, evaluator_.options.fitness,
                            evaluator_.workers);
  }

  Score score_as_candidate(Buffer<float> weights) {
    const Verdicts verdicts = judge(std::move(weights));
    const double loss = verdicts.loss(evaluator_.options.fitness, validation_labels_);
    if (!validation_.targets.empty()) return regression_score(2 * loss, validation_, units_);
    return {loss, verdicts.accuracy(validation_labels_)};
  }

  BatchEvaluator evaluator_;
  const Examples& validation_;
  const TargetUnits units_;
  const Buffer<int32_t> validation_labels_;
  const double examples_per_loss_;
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
