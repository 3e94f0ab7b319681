#pragma once

// All that a genetic algorithm decides without looking at a gene, wherever its genomes are kept.

#include "ratoon/search/breeding.h"
#include "ratoon/search/diversity.h"
#include "ratoon/search/mating.h"

namespace ratoon {

enum class MutationLaw { kGaussian, kLaplace };
enum class MutationSchedule { kConstant, kAnnealed, kAdaptive };
enum class DiversityTerm { kOwn, kShared };

struct GeneticOptions {
  size_t population = 200;
  MatingOptions mating;
  MutationLaw mutation = MutationLaw::kGaussian;
  std::optional<double> mutation_rate;
  double mutation_intensity = 0.05;
  MutationSchedule mutation_schedule = MutationSchedule::kAdaptive;
  double mutation_floor = 1e-12;
  Measure diversity_measure = Measure::kEuclidean;
  double diversity_coefficient = 0;
  DiversityTerm diversity_term = DiversityTerm::kOwn;
  DiversitySample diversity_sample;

  // A shared term would change the order by rounding alone.
  bool selects_on_diversity() const {
    return diversity_coefficient > 0 && diversity_term == DiversityTerm::kOwn;
  }

  // All but the population, which every optimizer has.
  void declare(OptionTable& table);
};

// How one generation's members come about.
class Heredity {
 public:
  // That of the founders. The options must outlive it. Throws InputError if they conflict.
  Heredity(const GeneticOptions& options, size_t dimensions, uint64_t seed);

  const Pedigree& pedigree() const { return pedigree_; }
  bool is_founding() const { return generation_ == 0; }
  Random stream_of(size_t member) const { return {seed_, "breeding", generation_, member}; }
  Mutation mutation_of(size_t member) const;
  double mutation_intensity() const { return options_->mutation_intensity * intensity_factor_; }

  // The stream with which to measure this generation's diversity, if it is to be measured. Where
  // the genes are far away, it is measured only now and then unless selection needs it.
  std::optional<Random> diversity_stream(bool are_genes_far) const;

  // That of the children of members with these losses. `chosen_parents` may be empty, or has a row
  // for each child that replaces our selection.
  Heredity next(std::span<const double> losses, const Diversity& diversity, double spent,
                const Indices& chosen_parents = {}) const;

  // The same before the losses are known, with ranks in place of the parents' indices. If
  // is_decided_by_rank(losses), then name_parents(ranking(losses)) makes it what next() gives.
  Heredity next_by_rank(const Diversity& diversity, double spent) const;
  bool is_decided_by_rank(std::span<const double> losses) const;
  void name_parents(std::span<const uint32_t> order);

  void transfer(State& state) {
    state.same_size(pedigree_.sources);
    state(pedigree_.elites, intensity_factor_, generation_);
  }

 private:
  Heredity() = default;
  std::vector<double> with_diversity_term(std::span<const double> losses,
                                          const Diversity& diversity) const;
  double next_intensity_factor(std::span<const double> losses, double spent) const;

  const GeneticOptions* options_ = nullptr;
  uint64_t seed_ = 0;
  double mutation_rate_ = 0, intensity_factor_ = 1;
  size_t generation_ = 0;
  Pedigree pedigree_;
};

}  // namespace ratoon
