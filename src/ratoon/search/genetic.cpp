#include "ratoon/search/genetic.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "ratoon/base/bytes.h"
#include "ratoon/base/memory.h"
#include "ratoon/search/breeding.h"

namespace ratoon {
namespace {

constexpr size_t kGenomeAlignment = 16;  // In genes, so that each genome starts a cache line.
constexpr double kUsualMutationRate = 0.05;

// To adapt the intensity, odd children mutate this much more boldly and even ones this much less.
// It then moves towards the side that has more of the best children.
constexpr double kTrialFactor = 1.5;
constexpr double kJudgedShare = 0.1;
constexpr double kAdaptationRate = 0.4;
constexpr double kMostAdaptation = 1e6;

// For the children, for those whom they need as parents or who live on, and for the leader.
size_t slot_count(const GeneticOptions& options) {
  const size_t size = options.population;
  return size - options.mating.elite_count(size) + options.mating.most_survivors(size) + 1;
}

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

template <class Real>
Founder<Real> founder_around(const Space& space, std::vector<Real> centre, double radius) {
  space.check_start<Real>(centre, radius);
  return [space, centre = std::move(centre), radius](std::span<Real> genome, Random& random) {
    for (size_t i = 0; i < genome.size(); ++i) {
      const double low = std::max(space.lower(i), centre[i] - radius);
      const double high = std::min(space.upper(i), centre[i] + radius);
      genome[i] = std::lerp(low, high, random.uniform());
    }
  };
}

template <class Real>
Genetic<Real>::Genetic(Space space, Founder<Real> founder, const GeneticOptions& options,
                       uint64_t seed, Workers& workers)
    : Optimizer<Real>(std::move(space)),
      founder_(std::move(founder)),
      options_(options),
      seed_(seed),
      workers_(workers),
      dimensions_(this->space().dimensions()),
      stride_(divide_rounding_up(dimensions_, kGenomeAlignment) * kGenomeAlignment) {
  const size_t size = this->checked_population(options.population);
  options.mating.check(size);
  if (options.diversity_coefficient > 0 && options.diversity_sample.genes == 0) {
    throw InputError("a diversity-coefficient needs diversity-genes above 0");
  }
  require_memory(memory(), fmt::format("a population of {} with {} genes each", size, dimensions_));
  genes_.resize(slot_count(options) * stride_);
  slot_of_.resize(size);
  std::iota(slot_of_.begin(), slot_of_.end(), 0);
  is_bred_.resize(size);
  pedigree_.sources.resize(size);
}

template <class Real>
double Genetic<Real>::memory() const {
  const double per_member = 256.0 + 2 * sizeof(uint32_t) * options_.mating.parents;
  return static_cast<double>(slot_count(options_)) * stride_ * sizeof(Real) +
         options_.population * per_member +
         Diversity::memory(options_.population, dimensions_, options_.diversity_sample);
}

template <class Real>
void Genetic<Real>::ask(size_t index, std::span<Real> point) {
  std::ranges::copy(member(index), point.begin());
}

template <class Real>
std::span<Real> Genetic<Real>::member(size_t index) {
  const std::span<Real> child = genome(slot_of_[index]);
  if (is_bred_[index] != 0) return child;
  Random random(seed_, "breeding", births_, index);
  std::vector<const Real*> parents;
  for (const uint32_t source : pedigree_.sources[index]) {
    parents.push_back(genome(former_slot_of_[source]).data());
  }
  if (parents.empty()) {
    founder_(child, random);
    parents.push_back(child.data());
  }
  if (births_ > 0) {
    if (operators.cross && parents.size() > 1) {
      operators.cross(parents, child);
      parents = {child.data()};
    }
    Mutation mutation{
        options_.mutation == MutationLaw::kLaplace ? Noise::Law::kLaplace : Noise::Law::kGaussian,
        options_.mutation_rate.value_or(std::max(kUsualMutationRate, 1.0 / dimensions_)),
        mutation_intensity(), this->space().integer_flags()};
    if (options_.mutation_schedule == MutationSchedule::kAdaptive) {
      mutation.intensity *= index % 2 == 1 ? kTrialFactor : 1 / kTrialFactor;
    }
    if (operators.mutate) mutation.rate = 0;
    breed(parents, mutation, random, child);
    if (operators.mutate) operators.mutate(child);
  }
  this->space().confine(child);
  is_bred_[index] = 1;
  return child;
}

template <class Real>
std::vector<const Real*> Genetic<Real>::breed_everyone() {
  if (std::ranges::count(is_bred_, 0) > 0) {
    workers_.for_each(population(), [&](size_t index, size_t /*worker*/) { member(index); });
  }
  std::vector<const Real*> members(population());
  for (size_t i = 0; i < members.size(); ++i) members[i] = member(i).data();
  return members;
}

template <class Real>
std::vector<Real> Genetic<Real>::mean() {
  constexpr size_t kPart = 2048;
  const std::vector<const Real*> members = breed_everyone();
  std::vector<Real> result(dimensions_);
  workers_.for_each(divide_rounding_up(dimensions_, kPart), [&](size_t part, size_t /*worker*/) {
    const size_t first = part * kPart, count = std::min(kPart, dimensions_ - first);
    // Differences from one member are small, so their sum loses few digits.
    const Real* origin = members.front() + first;
    std::array<Real, kPart> sums{};
    for (const Real* genes : members) {
      for (size_t i = 0; i < count; ++i) sums[i] += genes[first + i] - origin[i];
    }
    for (size_t i = 0; i < count; ++i) result[first + i] = origin[i] + sums[i] / members.size();
  });
  return result;
}

template <class Real>
std::span<const Real> Genetic<Real>::leader() {
  return leader_slot_ ? genome(*leader_slot_) : member(0);
}

template <class Real>
void Genetic<Real>::advance(std::span<const double> losses, double spent) {
  const std::vector<const Real*> members = breed_everyone();
  if (options_.diversity_sample.genes > 0) {
    Random random(seed_, "diversity", births_);
    diversity_ = {std::span(members), dimensions_, options_.diversity_sample, random, workers_};
  }
  const Indices order = ranking(losses);
  leader_slot_ = slot_of_[order.front()];
  if (options_.mutation_schedule == MutationSchedule::kAnnealed) {
    intensity_factor_ = annealing(spent, options_.mutation_floor);
  } else if (options_.mutation_schedule == MutationSchedule::kAdaptive && births_ > 0) {
    adapt_intensity(order);
  }
  Random random(seed_, "mating", births_++);
  pedigree_ =
      plan_generation(losses, with_diversity_term(losses), pedigree_, options_.mating, random);
  for (size_t i = 0, count = options_.mating.parents; i < chosen_parents_.size(); ++i) {
    pedigree_.sources[pedigree_.elites + i / count][i % count] = chosen_parents_[i];
  }
  chosen_parents_.clear();
  assign_slots();
}

template <class Real>
void Genetic<Real>::choose_parents(Indices parents) {
  if (options_.mating.most_survivors(population()) < population() ||
      parents.size() != parents_needed() ||
      std::ranges::any_of(parents, [&](uint32_t member) { return member >= population(); })) {
    throw InputError("selection must give {} indices below {}", parents_needed(), population());
  }
  chosen_parents_ = std::move(parents);
}

// Only the slots that are in use are kept. Children that are not yet bred follow from their
// parents.
template <class Real>
void Genetic<Real>::transfer_search(State& state) {
  state.same_size(slot_of_);
  state.same_size(is_bred_);
  state.same_size(pedigree_.sources);
  state(former_slot_of_, leader_slot_, pedigree_.elites, diversity_, intensity_factor_, births_);
  std::set<uint32_t> slots;
  if (leader_slot_) slots.insert(*leader_slot_);
  for (size_t index = 0; index < population(); ++index) {
    if (is_bred_[index] != 0) slots.insert(slot_of_[index]);
    for (const uint32_t source : pedigree_.sources[index]) slots.insert(former_slot_of_.at(source));
  }
  for (const uint32_t slot : slots) {
    State::require(slot < genes_.size() / stride_);
    std::span<Real> genes = genome(slot);
    state.same_size(genes);
  }
}

template <class Real>
std::vector<double> Genetic<Real>::with_diversity_term(std::span<const double> losses) const {
  std::vector<double> result(losses.begin(), losses.end());
  // A shared term would change the order by rounding alone.
  if (options_.diversity_coefficient == 0 || options_.diversity_term == DiversityTerm::kShared) {
    return result;
  }
  const auto own = diversity_.contributions(options_.diversity_measure);
  for (size_t i = 0; i < result.size(); ++i) {
    if (std::isfinite(own[i])) result[i] -= options_.diversity_coefficient * own[i];
  }
  return result;
}

template <class Real>
void Genetic<Real>::adapt_intensity(std::span<const uint32_t> order) {
  const size_t judged = members_in_share(kJudgedShare, population() - pedigree_.elites);
  double lead = 0;
  for (size_t seen = 0; const uint32_t index : order) {
    if (index >= pedigree_.elites && seen++ < judged) lead += index % 2 == 1 ? 1 : -1;
  }
  intensity_factor_ = std::clamp(intensity_factor_ * std::exp(kAdaptationRate * lead / judged),
                                 options_.mutation_floor, kMostAdaptation);
}

template <class Real>
void Genetic<Real>::assign_slots() {
  former_slot_of_ = slot_of_;
  std::vector<bool> is_needed(genes_.size() / stride_);
  is_needed[*leader_slot_] = true;
  for (const Indices& sources : pedigree_.sources) {
    for (const uint32_t source : sources) is_needed[former_slot_of_[source]] = true;
  }
  for (size_t index = 0, slot = 0; index < population(); ++index) {
    is_bred_[index] = index < pedigree_.elites;
    if (index < pedigree_.elites) {
      slot_of_[index] = former_slot_of_[pedigree_.sources[index].front()];
      continue;
    }
    while (is_needed[slot]) ++slot;
    slot_of_[index] = slot++;
  }
}

template Founder<float> founder_around(const Space&, std::vector<float>, double);
template Founder<double> founder_around(const Space&, std::vector<double>, double);
template class Genetic<float>;
template class Genetic<double>;

}  // namespace ratoon
