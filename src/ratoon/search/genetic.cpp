#include "ratoon/search/genetic.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <utility>

#include "ratoon/base/bytes.h"
#include "ratoon/base/memory.h"

namespace ratoon {
namespace {

constexpr size_t kGenomeAlignment = 16;  // In genes, so that each genome starts a cache line.

// For the children, for those whom they need as parents or who live on, and for the leader.
size_t slot_count(const GeneticOptions& options) {
  const size_t size = options.population;
  return size - options.mating.elite_count(size) + options.mating.most_survivors(size) + 1;
}

size_t stride_of(size_t dimensions) {
  return divide_rounding_up(dimensions, kGenomeAlignment) * kGenomeAlignment;
}

template <class Real>
double memory_of(const GeneticOptions& options, size_t dimensions) {
  const double per_member = 256.0 + 2 * sizeof(uint32_t) * options.mating.parents;
  return static_cast<double>(slot_count(options)) * stride_of(dimensions) * sizeof(Real) +
         options.population * per_member +
         Diversity::memory(options.population, dimensions, options.diversity_sample);
}

}  // namespace

template <class Real>
Founder<Real> founder_around(const Space& space, std::vector<Real> centre, double radius) {
  space.check_start<Real>(centre, radius);
  return [space, centre = std::move(centre), radius](std::span<Real> genome, Random& random) {
    for (size_t i = 0; i < genome.size(); ++i) {
      const double reach = radius * space.step_share(i);
      const double low = std::max(space.lower(i), centre[i] - reach);
      const double high = std::min(space.upper(i), centre[i] + reach);
      genome[i] = std::lerp(low, high, random.uniform());
    }
  };
}

template <class Real>
Genetic<Real>::Genetic(Space space, Founder<Real> founder, const GeneticOptions& options,
                       uint64_t seed, Workers& workers)
    : Optimizer<Real>(std::move(space)),
      founder_(std::move(founder)),
      workers_(workers),
      dimensions_(this->space().dimensions()),
      stride_(stride_of(dimensions_)),
      options_(checked(options, dimensions_)),
      heredity_(options_, dimensions_, seed),
      genes_(slot_count(options) * stride_),
      slot_of_(options.population),
      is_bred_(options.population) {
  std::iota(slot_of_.begin(), slot_of_.end(), 0);
}

template <class Real>
GeneticOptions Genetic<Real>::checked(const GeneticOptions& options, size_t dimensions) {
  const size_t size = Optimizer<Real>::checked_population(options.population);
  require_memory(memory_of<Real>(options, dimensions),
                 fmt::format("a population of {} with {} genes each", size, dimensions));
  return options;
}

template <class Real>
double Genetic<Real>::memory() const {
  return memory_of<Real>(options_, dimensions_);
}

template <class Real>
void Genetic<Real>::ask(size_t index, std::span<Real> point) {
  std::ranges::copy(member(index), point.begin());
}

template <class Real>
std::span<Real> Genetic<Real>::member(size_t index) {
  const std::span<Real> child = genome(slot_of_[index]);
  if (is_bred_[index] != 0) return child;
  Random random = heredity_.stream_of(index);
  std::vector<const Real*> parents;
  for (const uint32_t source : pedigree().sources[index]) {
    parents.push_back(genome(former_slot_of_[source]).data());
  }
  if (parents.empty()) {
    founder_(child, random);
    parents.push_back(child.data());
  }
  if (!heredity_.is_founding()) {
    if (operators.cross && parents.size() > 1) {
      operators.cross(parents, child);
      parents = {child.data()};
    }
    Mutation mutation = heredity_.mutation_of(index);
    mutation.is_integer = this->space().integer_flags();
    mutation.shares = this->space().step_shares();
    if (operators.mutate) mutation.rate = 0;
    breed(parents, mutation, random, child);
    if (operators.mutate) operators.mutate(child);
    if (this->space().has_discrete()) mutate_log_integers(child, random);
  }
  this->space().confine(child);
  is_bred_[index] = 1;
  return child;
}

// Steps that have shrunk would never change one.
template <class Real>
void Genetic<Real>::mutate_log_integers(std::span<Real> child, Random& random) const {
  constexpr size_t kChildrenForEachChange = 4;
  for (size_t i = 0; i < dimensions_; ++i) {
    if (!this->space().is_log_integer(i)) continue;
    if (!random.one_in(kChildrenForEachChange * dimensions_)) continue;
    child[i] += random.sign() * this->space().grain(i, child[i]);
  }
}

template <class Real>
void Genetic<Real>::draw_spare(Random& random, std::span<Real> point) {
  const std::span<Real> from = member(random.below(population()));
  const std::span<Real> to = member(random.below(population()));
  // Reaching half as far again past each keeps the population's spread.
  for (size_t i = 0; i < dimensions_; ++i) {
    point[i] = from[i] + (to[i] - from[i]) * (2 * random.uniform() - 0.5);
  }
  this->space().confine(point);
}

template <class Real>
void Genetic<Real>::adopt(size_t index, std::span<const Real> point) {
  std::ranges::copy(point, member(index).begin());
}

template <class Real>
double Genetic<Real>::recommend(std::span<Real> point) {
  std::ranges::copy(mean(), point.begin());
  this->space().confine(point);
  return NAN;
}

template <class Real>
void Genetic<Real>::breed_members(const Indices& members) {
  Indices unborn;
  std::ranges::copy_if(members, std::back_inserter(unborn),
                       [&](uint32_t index) { return is_bred_[index] == 0; });
  workers_.for_each(unborn.size(), [&](size_t i, size_t /*worker*/) { member(unborn[i]); });
}

template <class Real>
std::vector<const Real*> Genetic<Real>::breed_everyone() {
  Indices everyone(population());
  std::iota(everyone.begin(), everyone.end(), 0);
  breed_members(everyone);
  std::vector<const Real*> members(population());
  for (size_t i = 0; i < members.size(); ++i) members[i] = member(i).data();
  return members;
}

template <class Real>
std::vector<Real> Genetic<Real>::mean() {
  constexpr size_t kPart = 2048;
  const std::vector<const Real*> members = breed_everyone();
  std::vector<Real> result(dimensions_);
  const auto average = [&](size_t part, size_t /*worker*/) {
    const size_t first = part * kPart, count = std::min(kPart, dimensions_ - first);
    // Differences from one member are small, so their sum loses few digits.
    const Real* origin = members.front() + first;
    std::array<Real, kPart> sums{};
    for (const Real* genes : members) {
      for (size_t i = 0; i < count; ++i) sums[i] += genes[first + i] - origin[i];
    }
    for (size_t i = 0; i < count; ++i) result[first + i] = origin[i] + sums[i] / members.size();
  };
  workers_.share_out(
      divide_rounding_up(dimensions_, kPart), average, [&](size_t part, State& state) {
        state.same_size(
            std::span(result).subspan(part * kPart, std::min(kPart, dimensions_ - part * kPart)));
      });
  return result;
}

template <class Real>
std::span<const Real> Genetic<Real>::leader() {
  return leader_slot_ ? genome(*leader_slot_) : member(0);
}

template <class Real>
void Genetic<Real>::advance(const ScoreTable& scores, double spent) {
  const std::span<const double> losses = this->losses_of(scores);
  if (std::optional<Random> random = heredity_.diversity_stream(workers_.ranks().count() > 1)) {
    const std::vector<const Real*> members = breed_everyone();
    diversity_ = {std::span(members), dimensions_, options_.diversity_sample, *random, workers_};
  }
  Heredity next = heredity_.next(losses, diversity_, spent, chosen_parents(losses));
  // A member that another rank has scored is bred here only if it has a future.
  const uint32_t leader = ranking(losses).front();
  std::vector<bool> has_future(population());
  has_future[leader] = true;
  for (const Indices& sources : next.pedigree().sources) {
    for (const uint32_t source : sources) has_future[source] = true;
  }
  Indices survivors;
  for (uint32_t index = 0; index < population(); ++index) {
    if (has_future[index]) survivors.push_back(index);
  }
  breed_members(survivors);
  leader_slot_ = slot_of_[leader];
  heredity_ = std::move(next);
  assign_slots(survivors);
}

template <class Real>
Indices Genetic<Real>::chosen_parents(std::span<const double> losses) const {
  if (!operators.select) return {};
  const size_t needed =
      (population() - options_.mating.elite_count(population())) * options_.mating.parents;
  Indices parents = operators.select(losses, needed);
  if (options_.mating.most_survivors(population()) < population() || parents.size() != needed ||
      std::ranges::any_of(parents, [&](uint32_t member) { return member >= population(); })) {
    throw InputError("selection must give {} indices below {}", needed, population());
  }
  return parents;
}

// Only the slots that are in use are kept. Children that are not yet bred follow from their
// parents.
template <class Real>
void Genetic<Real>::transfer_search(State& state) {
  state.same_size(slot_of_);
  state.same_size(is_bred_);
  state(former_slot_of_, leader_slot_, heredity_, diversity_);
  std::set<uint32_t> slots;
  if (leader_slot_) slots.insert(*leader_slot_);
  for (size_t index = 0; index < population(); ++index) {
    if (is_bred_[index] != 0) slots.insert(slot_of_[index]);
    for (const uint32_t source : pedigree().sources[index])
      slots.insert(former_slot_of_.at(source));
  }
  for (const uint32_t slot : slots) {
    State::require(slot < genes_.size() / stride_);
    std::span<Real> genes = genome(slot);
    state.same_size(genes);
  }
}

template <class Real>
void Genetic<Real>::assign_slots(const Indices& survivors) {
  former_slot_of_ = slot_of_;
  std::vector<bool> is_needed(genes_.size() / stride_);
  for (const uint32_t member : survivors) is_needed[former_slot_of_[member]] = true;
  for (size_t index = 0, slot = 0; index < population(); ++index) {
    is_bred_[index] = index < pedigree().elites;
    if (index < pedigree().elites) {
      slot_of_[index] = former_slot_of_[pedigree().sources[index].front()];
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
