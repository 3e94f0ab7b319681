#include "ratoon/device/breeder.h"

namespace ratoon {
namespace {

// Room for a segment's mutations, above their mean number. By Bernstein's inequality, fewer than
// one segment in 1e13 has more, and that one goes without its last few.
constexpr double kSpareDeviations = 8, kSpareSteps = 24;

kernel::Mutations mutation_sizes(double rate, size_t genes) {
  const auto length = static_cast<double>(std::min(genes, kMutationSegment));
  const double mean = rate * length, deviation = std::sqrt(mean * (1 - rate));
  const auto kept =
      static_cast<size_t>(std::min(length, mean + kSpareDeviations * deviation + kSpareSteps));
  kernel::Mutations sizes{};
  sizes.genes = genes;
  sizes.segments = divide_rounding_up(genes, kMutationSegment);
  sizes.masks_per_child = divide_rounding_up(genes, kernel::MutationMask::kGenes);
  sizes.kept = divide_rounding_up(kept, kernel::kQuad) * kernel::kQuad;
  return sizes;
}

}  // namespace

Breeder::Breeder(Device& device, const GeneticOptions& options, double mutation_rate, size_t genes,
                 size_t stride, Founder founder)
    : device_(device),
      stride_(stride),
      founder_(std::move(founder)),
      mutations_(mutation_sizes(mutation_rate, genes)),
      births_(device, options.population),
      parents_(device, options.population * std::max<size_t>(options.mating.parents, 1)),
      masks_(device, options.population * mutations_.masks_per_child),
      steps_(device, options.population * mutations_.segments * mutations_.kept) {
  mutations_.births = births_.data();
  mutations_.masks = masks_.data();
  mutations_.steps = steps_.data();
}

void Breeder::prepare(const Heredity& heredity) {
  revise(heredity);
  const Mutation mutation = heredity.mutation_of(0);
  if (mutation.rate == 0) return;
  mutations_.law = mutation.law;
  mutations_.mean_gap = mutation.mean_gap();
  device_.launch(births_.size(), mutations_.segments, kernel::PlaceMutations{mutations_});
  device_.launch(size_t{mutations_.segments} * mutations_.kept / kernel::kQuad, births_.size(),
                 kernel::DrawSteps{mutations_});
}

void Breeder::revise(const Heredity& heredity) {
  const Pedigree& pedigree = heredity.pedigree();
  std::vector<kernel::Birth> births(births_.size());
  sources_.clear();
  for (size_t child = 0; child < births.size(); ++child) {
    const Indices& sources = pedigree.sources[child];
    Random random = heredity.stream_of(child);
    if (sources.empty()) founder_(child, random);
    const BreedingNoise noise(random);
    const Mutation mutation = heredity.mutation_of(child);
    births[child] = {noise.crossing.key(),
                     noise.gaps.key(),
                     noise.steps.key(),
                     static_cast<uint32_t>(sources_.size()),
                     static_cast<uint32_t>(sources.size()),
                     static_cast<float>(mutation.intensity),
                     child >= pedigree.elites && mutation.rate > 0};
    for (const uint32_t source : sources) sources_.push_back(source);
  }
  births_.upload(births);
}

void Breeder::breed(std::span<const uint32_t> order, const float* elders, float* children,
                    const kernel::FirstLayers& copy) {
  for (uint32_t& source : sources_) source = order[source];
  parents_.upload(sources_);
  const size_t tiles = divide_rounding_up(mutations_.genes, kernel::Breed::kTile);
  device_.launch(kernel::Breed::kWidth, tiles * births_.size(),
                 kernel::Breed{mutations_, parents_.data(), elders, children, stride_,
                               static_cast<uint32_t>(births_.size()), copy});
}

}  // namespace ratoon
