// The evolution strategies that perturb units or every weight, on a device.

#include "ratoon/learn/network/device_evaluator.h"
#include "ratoon/search/strategy.h"

namespace ratoon {
namespace {

class DeviceStrategy final : public WeightSearch {
 public:
  explicit DeviceStrategy(BatchEvaluator& evaluator)
      : evaluator_(evaluator),
        pairs_(*evaluator.options.population / 2),
        perturbs_units_(evaluator.options.perturbation == Perturbation::kUnits),
        gpu_(evaluator, 2 * pairs_ + (perturbs_units_ ? 1 : 0)),
        centre_(*gpu_.device, gpu_.genes),
        gradient_(*gpu_.device, gpu_.genes),
        means_(*gpu_.device, gpu_.genes),
        squares_(*gpu_.device, gpu_.genes),
        members_(*gpu_.device, perturbs_units_ ? 0 : 2 * pairs_ * gpu_.stride),
        pair_weights_(*gpu_.device, pairs_),
        keys_(*gpu_.device, pairs_ * evaluator.batch().block_count()) {
    centre_.upload(evaluator.first_centre());
    for (float* average : {means_.data(), squares_.data()})
      gpu_.device->launch(gpu_.genes, 1, kernel::Fill{average, 0, 0});
  }

  void step(size_t generation, double spent) override {
    gpu_.begin(evaluator_, generation);
    perturbs_units_ ? probe_units(generation) : probe_weights(generation);
    const NetworkOptions& options = evaluator_.options;
    const AdamPace pace =
        AdamPace::of_step(generation + 1, *options.learning_rate * annealing(spent, kRateFloor),
                          *options.weight_decay);
    gpu_.device->launch(
        gpu_.genes, 1,
        kernel::Descend{pace, gradient_.data(), means_.data(), squares_.data(), centre_.data()});
    if (generation == 0) check_first_step(spent);
  }

  void offer(const std::function<void(Buffer<float>)>& consider) override {
    consider(centre_.download());
  }
  std::vector<Buffer<float>> members(size_t /*most*/) override { return {centre_.download()}; }

 private:
  void transfer_search(State& state) override { state(centre_, means_, squares_); }
  float sigma() const { return static_cast<float>(*evaluator_.options.sigma); }

  void probe_units(size_t generation) {
    std::vector<uint64_t> keys;
    for (size_t block = 0; block < evaluator_.batch().block_count(); ++block) {
      Random random = evaluator_.nudge_stream(generation, block);
      for (size_t pair = 0; pair < pairs_; ++pair) keys.push_back(Noise(random).key());
    }
    keys_.upload(keys);
    const std::vector<double> losses =
        gpu_.pass.probe(centre_.data(), keys_.data(), sigma(), gradient_.data());
    batch_loss_ = losses.back();
    invalid_losses_ += count_invalid(std::span(losses).first(2 * pairs_));
  }

  void probe_weights(size_t generation) {
    std::vector<uint64_t> keys(pairs_);
    std::ranges::transform(pair_noise(evaluator_.seed, generation, pairs_), keys.begin(),
                           &Noise::key);
    keys_.upload(keys);
    gpu_.device->launch(
        gpu_.genes, pairs_,
        kernel::Perturb{centre_.data(), keys_.data(), sigma(), members_.data(), gpu_.stride});
    gpu_.pass.copy_first_layers(members_.data(), gpu_.stride);
    const std::vector<double> losses = gpu_.pass.score(members_.data(), gpu_.stride, sigma());
    note(losses);
    const std::vector<double> weights = pair_weights(losses);
    pair_weights_.upload(std::vector<float>(weights.begin(), weights.end()));
    gpu_.device->launch(
        gpu_.genes, 1, kernel::Weigh{keys_.data(), pair_weights_.data(), pairs_, gradient_.data()});
  }

  // Adam's first step moves each weight by the rate, one way or the other. Rounding can turn a few
  // of them round, where a fault would turn half.
  void check_first_step(double spent) {
    const std::unique_ptr<WeightSearch> on_cpu = make_strategy_search(evaluator_);
    on_cpu->step(0, spent);
    const Buffer<float> wanted = on_cpu->members(1).front();
    const std::vector<float> start = evaluator_.first_centre();
    const double tolerance = *evaluator_.options.learning_rate / 10;
    double moved = 0;
    for (size_t i = 0; i < start.size(); ++i)
      moved += std::abs(wanted[i] - start[i]) > tolerance ? 1 : 0;
    require_agreement("weights", wanted, centre_.download(), tolerance, 2 + moved / 5);
  }

  BatchEvaluator& evaluator_;
  const size_t pairs_;
  const bool perturbs_units_;
  DeviceEvaluator gpu_;
  DeviceArray<float> centre_, gradient_, means_, squares_, members_, pair_weights_;
  DeviceArray<uint64_t> keys_;
};

}  // namespace

std::unique_ptr<WeightSearch> make_device_strategy_search(BatchEvaluator& evaluator) {
  return std::make_unique<DeviceStrategy>(evaluator);
}

}  // namespace ratoon
