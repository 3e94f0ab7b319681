// The GA with its population on a device. The host sees losses, and sends back who mates with whom.

#include "ratoon/learn/network/device_trial.h"
#include "ratoon/learn/network/population_search.h"

namespace ratoon {
namespace {

constexpr size_t kMembersChecked = 32;

class DeviceGenetic final : public PopulationSearch {
 public:
  explicit DeviceGenetic(Trial& trial)
      : PopulationSearch(trial),
        on_(trial, population_),
        members_(*on_.device, population_ * on_.stride),
        elders_(*on_.device, members_.size()),
        sample_(*on_.device, std::max(on_.genes, population_ * sampled_genes())),
        births_(*on_.device, population_),
        parents_(*on_.device,
                 population_ * std::max<size_t>(trial.options.genetic.mating.parents, 1)),
        heredity_(trial.options.genetic, on_.genes, trial.seed) {
    trial.require_room(voters_memory());
    on_.device->launch(members_.size(), 1, kernel::Fill{members_.data(), 0, 0});
    on_.device->launch(elders_.size(), 1, kernel::Fill{elders_.data(), 0, 0});
    breed_all();
    leader_ = member(0);
  }

  void step(size_t generation, double spent) override {
    on_.begin(trial_, generation);
    const std::vector<double> losses = on_.pass.score(members_.data(), on_.stride);
    if (generation == 0) check_losses(losses);
    note(losses);
    if (std::optional<Random> random = heredity_.diversity_stream(true)) measure_diversity(*random);
    leader_ = member(ranking(losses).front());
    heredity_ = heredity_.next(losses, diversity_, spent);
    std::swap(members_, elders_);
    breed_all();
    if (generation == 0) check_children();
  }

 private:
  Buffer<float> member(size_t index) override {
    return members_.download(index * on_.stride, on_.genes);
  }
  Buffer<float> leader() override { return leader_; }
  const Heredity& heredity() const override { return heredity_; }
  const Diversity& diversity() const override { return diversity_; }

  Buffer<float> mean() override {
    on_.device->launch(on_.genes, 1,
                       kernel::Sum{members_.data(), 0, population_, on_.stride,
                                   1 / static_cast<float>(population_), sample_.data(), 0});
    return sample_.download(0, on_.genes);
  }

  void transfer_search(State& state) override {
    state.same_size(leader_);
    state(members_, heredity_, diversity_);
  }

  size_t sampled_genes() const {
    return std::min(trial_.options.genetic.diversity_sample.genes, on_.genes);
  }

  void measure_diversity(Random& random) {
    const size_t genes = sampled_genes();
    on_.device->launch(genes, population_,
                       kernel::Sample{members_.data(), on_.stride, on_.genes, genes,
                                      random.below(on_.genes), sample_.data()});
    const Buffer<float> sample = sample_.download(0, population_ * genes);
    std::vector<const float*> rows(population_);
    for (size_t i = 0; i < population_; ++i) rows[i] = &sample[i * genes];
    diversity_ = {std::span<const float* const>(rows), genes,
                  trial_.options.genetic.diversity_sample, random, trial_.workers};
    diversity_.stretch_distances(
        std::sqrt(static_cast<double>(on_.genes) / static_cast<double>(genes)));
  }

  Buffer<float> found(Random& random) const {
    Buffer<float> weights(on_.genes);
    trial_.found(weights, random);
    return weights;
  }

  void breed_all() {
    const Pedigree& pedigree = heredity_.pedigree();
    std::vector<kernel::Birth> births;
    Indices parents;
    for (size_t index = 0; index < population_; ++index) {
      const Indices& sources = pedigree.sources[index];
      Random random = heredity_.stream_of(index);
      if (sources.empty()) members_.upload(found(random), index * on_.stride);
      const BreedingNoise noise(random);
      births.push_back(
          {noise.crossing.key(), noise.gaps.key(), noise.steps.key(),
           static_cast<uint32_t>(parents.size()), static_cast<uint32_t>(sources.size()),
           static_cast<float>(heredity_.mutation_of(index).intensity), index >= pedigree.elites});
      parents.insert(parents.end(), sources.begin(), sources.end());
    }
    if (heredity_.is_founding()) return;
    births_.upload(births);
    parents_.upload(parents);
    const size_t width = divide_rounding_up(on_.genes, 32 * kernel::kHelping) * 32;
    on_.device->launch(width, population_,
                       kernel::Cross{births_.data(), parents_.data(), elders_.data(),
                                     members_.data(), on_.genes, on_.stride, width});
    if (const Mutation mutation = heredity_.mutation_of(0); mutation.rate > 0) {
      on_.device->launch(population_, divide_rounding_up(on_.genes, kMutationSegment),
                         kernel::Mutate{births_.data(), mutation.law, mutation.mean_gap(),
                                        members_.data(), on_.genes, on_.stride});
    }
  }

  // Rounding can tip a step, a pick or the place of a mutation, so a few may differ by more.
  void check_losses(std::span<const double> losses) {
    trial_.load_all();
    std::vector<float> on_cpu, on_device;
    for (size_t index = 0; index < population_;
         index += divide_rounding_up(population_, kMembersChecked)) {
      on_cpu.push_back(trial_.loss(member(index), 0));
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
        parents.push_back(elders_.download(source * on_.stride, on_.genes));
      if (parents.empty()) parents.push_back(found(random));
      std::vector<const float*> genomes(parents.size());
      std::ranges::transform(parents, genomes.begin(),
                             [](const auto& genes) { return genes.data(); });
      on_cpu.resize(on_cpu.size() + on_.genes);
      breed(genomes, heredity_.mutation_of(index), random, std::span(on_cpu).last(on_.genes));
      std::ranges::copy(member(index), std::back_inserter(on_device));
    }
    const Mutation mutation = heredity_.mutation_of(0);
    require_agreement("genes", on_cpu, on_device, 1e-3 * mutation.intensity,
                      2 + mutation.rate * on_cpu.size() / 4);
  }

  DeviceTrial on_;
  DeviceArray<float> members_, elders_, sample_;
  DeviceArray<kernel::Birth> births_;
  DeviceArray<uint32_t> parents_;
  Heredity heredity_;
  Diversity diversity_;
  Buffer<float> leader_;
};

}  // namespace

std::unique_ptr<WeightSearch> make_device_genetic_search(Trial& trial) {
  return std::make_unique<DeviceGenetic>(trial);
}

}  // namespace ratoon
