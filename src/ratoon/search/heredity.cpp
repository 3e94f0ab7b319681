#include "ratoon/search/heredity.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "ratoon/search/optimizer.h"

namespace ratoon {
namespace {

constexpr double kUsualMutationRate = 0.05;
constexpr size_t kFarDiversityGap = 32;

// To adapt the intensity, odd children mutate this much more boldly and even ones this much less.
// It then moves towards the side that has more of the best children.
constexpr double kTrialFactor = 1.5;
constexpr double kJudgedShare = 0.1;
constexpr double kAdaptationRate = 0.4;
constexpr double kMostAdaptation = 1e6;

}  // namespace

void GeneticOptions::declare(OptionTable& table) {
  mating.declare(table);
  table.add("mutation", mutation, {"gaussian", "laplace"}, "The distribution of a mutation.");
  table.add("mutation-rate", mutation_rate, {0.0, 1.0},
            "The chance that a gene mutates. By default 0.05, or one gene for each child if that "
            "is more.");
  table.add("mutation-intensity", mutation_intensity, {0.0, 1e30},
            "The standard deviation of a Gaussian mutation, or the scale of a Laplace one.");
  table.add("mutation-schedule", mutation_schedule, {"constant", "annealed", "adaptive"},
            "Annealed lowers the intensity as the run goes on. Adaptive tries a higher and a lower "
            "one in each generation, and follows the better.");
  table.add("mutation-floor", mutation_floor, {1e-30, 1.0},
            "The least share of the intensity that a schedule leaves.");
  table.add("diversity-measure", diversity_measure,
            {"euclidean", "cosine", "deviation", "variance", "joint"},
            "The measure in the diversity term. Joint joins angle and magnitude.");
  table.add("diversity-coefficient", diversity_coefficient, {0.0, 1e30},
            "The diversity term is this times the measure, and is taken from the loss.");
  table.add("diversity-term", diversity_term, {"own", "shared"},
            "Own is each member's contribution to the measure. Shared is the population's figure, "
            "which is the same for all and so selects nothing.");
  table.add("diversity-partners", diversity_sample.partners, {1, kMaxPopulation},
            "Pairwise measures sample this many pairs for each member.");
  table.add("diversity-genes", diversity_sample.genes, {0, size_t{1} << 32},
            "Diversity is measured on a fresh sample of about this many genes. 0 turns it off.");
}

Heredity::Heredity(const GeneticOptions& options, size_t dimensions, uint64_t seed)
    : options_(&options),
      seed_(seed),
      mutation_rate_(
          options.mutation_rate.value_or(std::max(kUsualMutationRate, 1.0 / dimensions))) {
  options.mating.check(options.population);
  if (options.diversity_coefficient > 0 && options.diversity_sample.genes == 0) {
    throw InputError("a diversity-coefficient needs diversity-genes above 0");
  }
  pedigree_.sources.resize(options.population);
}

Mutation Heredity::mutation_of(size_t member) const {
  const double trial = options_->mutation_schedule != MutationSchedule::kAdaptive ? 1
                       : member % 2 == 1                                          ? kTrialFactor
                                         : 1 / kTrialFactor;
  return {
      options_->mutation == MutationLaw::kLaplace ? Noise::Law::kLaplace : Noise::Law::kGaussian,
      mutation_rate_,
      mutation_intensity() * trial,
      {}};
}

std::optional<Random> Heredity::diversity_stream(bool are_genes_far) const {
  const bool is_due =
      !are_genes_far || options_->selects_on_diversity() || generation_ % kFarDiversityGap == 0;
  if (!is_due || options_->diversity_sample.genes == 0) return std::nullopt;
  return Random(seed_, "diversity", generation_);
}

Heredity Heredity::next(std::span<const double> losses, const Diversity& diversity, double spent,
                        const Indices& chosen_parents) const {
  Heredity next;
  next.options_ = options_;
  next.seed_ = seed_;
  next.mutation_rate_ = mutation_rate_;
  next.intensity_factor_ = next_intensity_factor(losses, spent);
  next.generation_ = generation_ + 1;
  Random random(seed_, "mating", generation_);
  Pedigree& pedigree = next.pedigree_ = plan_generation(
      losses, with_diversity_term(losses, diversity), pedigree_, options_->mating, random);
  for (size_t i = 0, count = options_->mating.parents; i < chosen_parents.size(); ++i) {
    pedigree.sources[pedigree.elites + i / count][i % count] = chosen_parents[i];
  }
  return next;
}

Heredity Heredity::next_by_rank(const Diversity& diversity, double spent) const {
  std::vector<double> ranks(options_->population);
  std::iota(ranks.begin(), ranks.end(), 0.0);
  return next(ranks, diversity, spent);
}

bool Heredity::is_decided_by_rank(std::span<const double> losses) const {
  // A tournament tells a tie from a win, and the others ask who a member is.
  return options_->mating.tournament == 1 && options_->mating.mates != Kinship::kUnrelated &&
         options_->mutation_schedule != MutationSchedule::kAdaptive &&
         !options_->selects_on_diversity() && count_invalid(losses) == 0;
}

void Heredity::name_parents(std::span<const uint32_t> order) {
  for (Indices& sources : pedigree_.sources) {
    for (uint32_t& source : sources) source = order[source];
  }
}

std::vector<double> Heredity::with_diversity_term(std::span<const double> losses,
                                                  const Diversity& diversity) const {
  std::vector<double> result(losses.begin(), losses.end());
  if (!options_->selects_on_diversity()) return result;
  const auto own = diversity.contributions(options_->diversity_measure);
  for (size_t i = 0; i < result.size(); ++i) {
    if (std::isfinite(own[i])) result[i] -= options_->diversity_coefficient * own[i];
  }
  return result;
}

double Heredity::next_intensity_factor(std::span<const double> losses, double spent) const {
  if (options_->mutation_schedule == MutationSchedule::kAnnealed)
    return annealing(spent, options_->mutation_floor);
  if (options_->mutation_schedule == MutationSchedule::kConstant || is_founding())
    return intensity_factor_;
  const size_t judged = members_in_share(kJudgedShare, losses.size() - pedigree_.elites);
  double lead = 0;
  for (size_t seen = 0; const uint32_t index : ranking(losses)) {
    if (index >= pedigree_.elites && seen++ < judged) lead += index % 2 == 1 ? 1 : -1;
  }
  return std::clamp(intensity_factor_ * std::exp(kAdaptationRate * lead / judged),
                    options_->mutation_floor, kMostAdaptation);
}

}  // namespace ratoon
