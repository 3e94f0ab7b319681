// The GA with its population on a device. The host sees losses, and sends back who mates with whom.

#include <bit>
#include <numeric>

#include "ratoon/device/breeder.h"
#include "ratoon/learn/network/device_evaluator.h"
#include "ratoon/learn/network/population_search.h"

namespace ratoon {
namespace {

constexpr size_t kMembersChecked = 32;

// The host takes as long to measure a large population's diversity as the device takes for dozens
// of generations. Where only the history shows it, it is measured on at most this many members, and
// at most this often while the number of generations doubles.
constexpr size_t kMembersMeasured = 256, kMeasuresPerDoubling = 16;

class DeviceGenetic final : public PopulationSearch {
 public:
  explicit DeviceGenetic(BatchEvaluator& evaluator)
      : PopulationSearch(evaluator),
        gpu_(evaluator, population_),
        members_(*gpu_.device, population_ * gpu_.stride),
        elders_(*gpu_.device, members_.size()),
        sample_(*gpu_.device, measured_members() * sampled_genes()),
        mean_(*gpu_.device, gpu_.genes),
        heredity_(evaluator.options.genetic, gpu_.genes, evaluator.seed),
        breeder_(*gpu_.device, evaluator.options.genetic, heredity_.mutation_of(0).rate, gpu_.genes,
                 gpu_.stride, [this](size_t child, Random& random) {
                   // The elders have had their children, and the next ones take their place.
                   elders_.upload(initial_weights(random), child * gpu_.stride);
                 }) {
    evaluator.require_room(voters_memory());
    gpu_.device->launch(members_.size(), 1, kernel::Fill{members_.data(), 0, 0});
    gpu_.device->launch(elders_.size(), 1, kernel::Fill{elders_.data(), 0, 0});
    for (size_t index = 0; index < population_; ++index) {
      Random random = heredity_.stream_of(index);
      members_.upload(initial_weights(random), index * gpu_.stride);
    }
    gpu_.pass.copy_first_layers(members_.data(), gpu_.stride);
    leader_ = member(0);
  }

  // The host plans the children by their parents' ranks while the device scores. Usually, all that
  // the device then waits for is a sort.
  void step(size_t generation, double spent) override {
    gpu_.begin(evaluator_, generation);
    measure_diversity(generation);
    std::optional<Heredity> next;
    const std::vector<double> losses = gpu_.pass.score(
        members_.data(), gpu_.stride, heredity_.mutation_intensity(),
        [&] { breeder_.prepare(next.emplace(heredity_.next_by_rank(diversity_, spent))); });
    if (generation == 0) check_losses(losses);
    const Indices order = ranking(losses);
    if (heredity_.is_decided_by_rank(losses)) {
      breed_children(order);
      next->name_parents(order);
    } else {
      breeder_.revise(next.emplace(heredity_.next(losses, diversity_, spent)));
      Indices everyone(population_);
      std::iota(everyone.begin(), everyone.end(), 0);
      breed_children(everyone);
    }
    heredity_ = std::move(*next);
    leading_elder_ = order.front();
    note(losses);
    if (generation == 0) check_children();
  }

 private:
  Buffer<float> member(size_t index) override {
    return members_.download(index * gpu_.stride, gpu_.genes);
  }
  const Heredity& heredity() const override { return heredity_; }
  const Diversity& diversity() const override { return diversity_; }

  Buffer<float> leader() override {
    if (const std::optional<size_t> elder = std::exchange(leading_elder_, std::nullopt))
      leader_ = elders_.download(*elder * gpu_.stride, gpu_.genes);
    return leader_;
  }

  Buffer<float> mean() override {
    gpu_.device->launch(gpu_.genes, 1,
                        kernel::Sum{members_.data(), 0, population_, gpu_.stride,
                                    1 / static_cast<float>(population_), mean_.data(), 0});
    return mean_.download();
  }

  void transfer_search(State& state) override {
    leader();
    state.same_size(leader_);
    state(members_, heredity_, diversity_);
    if (state.is_loading()) gpu_.pass.copy_first_layers(members_.data(), gpu_.stride);
  }

  size_t sampled_genes() const {
    return std::min(evaluator_.options.genetic.diversity_sample.genes, gpu_.genes);
  }

  size_t member_gap() const {
    return selects_on_diversity() ? 1 : divide_rounding_up(population_, kMembersMeasured);
  }
  size_t measured_members() const { return divide_rounding_up(population_, member_gap()); }
  bool selects_on_diversity() const { return evaluator_.options.genetic.selects_on_diversity(); }

  void measure_diversity(size_t generation) {
    std::optional<Random> random = heredity_.diversity_stream(true);
    const size_t gap = std::max<size_t>(std::bit_floor(generation) / kMeasuresPerDoubling, 1);
    if (!random || (!selects_on_diversity() && generation % gap != 0)) return;
    const size_t genes = sampled_genes();
    std::vector<const float*> rows(measured_members());
    gpu_.device->launch(genes, rows.size(),
                        kernel::Sample{members_.data(), member_gap() * gpu_.stride, gpu_.genes,
                                       genes, random->below(gpu_.genes), sample_.data()});
    const Buffer<float> sample = sample_.download();
    for (size_t i = 0; i < rows.size(); ++i) rows[i] = &sample[i * genes];
    diversity_ = {std::span<const float* const>(rows), genes,
                  evaluator_.options.genetic.diversity_sample, *random, evaluator_.workers};
    diversity_.stretch_distances(
        std::sqrt(static_cast<double>(gpu_.genes) / static_cast<double>(genes)));
  }

  Buffer<float> initial_weights(Random& random) const {
    Buffer<float> weights(gpu_.genes);
    evaluator_.initialize(weights, random);
    return weights;
  }

  void breed_children(std::span<const uint32_t> order) {
    std::swap(members_, elders_);
    breeder_.breed(order, elders_.data(), members_.data(), gpu_.pass.first_layers());
  }

  // Rounding can tip a step, a pick or the place of a mutation, so a few may differ by more.
  void check_losses(std::span<const double> losses) {
    evaluator_.load_all();
    std::vector<float> on_cpu, on_device;
    for (size_t index = 0; index < population_;
         index += divide_rounding_up(population_, kMembersChecked)) {
      on_cpu.push_back(evaluator_.loss(member(index), 0));
      on_device.push_back(losses[index]);
    }
    require_agreement("losses", on_cpu, on_device, 1e-4, on_cpu.size() / 4.0);
  }

  void check_children() {
    const Pedigree& pedigree = heredity_.pedigree();
    std::vector<float> on_cpu, on_device;
    const size_t gap = divide_rounding_up(population_ - pedigree.elites, kMembersChecked);
    for (size_t index = pedigree.elites; index < population_; index += gap) {
      Random random = heredity_.stream_of(index);
      std::vector<Buffer<float>> parents;
      for (const uint32_t source : pedigree.sources[index])
        parents.push_back(elders_.download(source * gpu_.stride, gpu_.genes));
      if (parents.empty()) parents.push_back(initial_weights(random));
      std::vector<const float*> genomes(parents.size());
      std::ranges::transform(parents, genomes.begin(),
                             [](const auto& genes) { return genes.data(); });
      on_cpu.resize(on_cpu.size() + gpu_.genes);
      breed(genomes, heredity_.mutation_of(index), random, std::span(on_cpu).last(gpu_.genes));
      std::ranges::copy(member(index), std::back_inserter(on_device));
    }
    const Mutation mutation = heredity_.mutation_of(0);
    require_agreement("genes", on_cpu, on_device, 1e-3 * mutation.intensity,
                      2 + mutation.rate * on_cpu.size() / 4);
  }

  DeviceEvaluator gpu_;
  DeviceArray<float> members_, elders_, sample_, mean_;
  Heredity heredity_;
  Breeder breeder_;
  Diversity diversity_;
  Buffer<float> leader_;
  std::optional<size_t> leading_elder_;  // While it is set, leader_ has yet to be fetched.
};

}  // namespace

std::unique_ptr<WeightSearch> make_device_genetic_search(BatchEvaluator& evaluator) {
  return std::make_unique<DeviceGenetic>(evaluator);
}

}  // namespace ratoon
