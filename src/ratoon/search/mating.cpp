#include "ratoon/search/mating.h"

#include <algorithm>
#include <cmath>

namespace ratoon {
namespace {

constexpr size_t kMaxParents = size_t{1} << 16;
// A pool may hold nobody but kin, so the search for another mate has to end.
constexpr size_t kMostRefusals = 64;

// The elites, the best share and the sneakers that are lucky.
Indices fill_gene_pool(std::span<const uint32_t> elites, std::span<const double> losses,
                       const MatingOptions& options, Random& random) {
  const size_t population = losses.size();
  const Indices order = ranking(losses);
  const size_t admitted = members_in_share(options.gene_pool, population);
  const size_t first_sneaker = population - members_in_share(options.sneakers, population);
  std::vector<bool> is_in(population);
  for (const uint32_t elite : elites) is_in[elite] = true;
  Indices pool;
  for (size_t place = 0; place < population; ++place) {
    const uint32_t member = order[place];
    const bool sneaks = place >= first_sneaker && random.uniform() < options.sneaker_probability;
    if ((is_in[member] || place < admitted || sneaks) && std::isfinite(losses[member])) {
      pool.push_back(member);
    }
  }
  return pool.empty() ? Indices(order.begin(), order.begin() + admitted) : pool;
}

class Matchmaker {
 public:
  Matchmaker(Indices pool, std::span<const double> losses, const Pedigree& present,
             const MatingOptions& options)
      : pool_(std::move(pool)),
        losses_(losses),
        present_(present),
        options_(options),
        children_(losses.size()) {}

  Indices draw_parents(Random& random) {
    Indices parents;
    parents.reserve(options_.parents);
    for (size_t refusals = 0; parents.size() < options_.parents;) {
      // Only invalid losses can leave the pool too small for the limit on children.
      if (free_.empty()) free_ = pool_;
      const size_t at = hold_tournament(losses_, free_, options_.tournament, random);
      const uint32_t member = free_[at];
      if (refusals < kMostRefusals && !may_join(parents, member)) {
        ++refusals;
        continue;
      }
      refusals = 0;
      parents.push_back(member);
      if (options_.max_children && ++children_[member] >= *options_.max_children) {
        free_[at] = free_.back();
        free_.pop_back();
      }
    }
    return parents;
  }

 private:
  bool may_join(const Indices& parents, uint32_t member) const {
    if (options_.mates == Kinship::kAny || parents.size() >= pool_.size()) return true;
    return std::ranges::none_of(parents, [&](uint32_t mate) {
      const Indices& sources = present_.sources[member];
      return mate == member ||
             (options_.mates == Kinship::kUnrelated &&
              std::ranges::find_first_of(sources, present_.sources[mate]) != sources.end());
    });
  }

  const Indices pool_;
  std::span<const double> losses_;
  const Pedigree& present_;
  const MatingOptions& options_;
  Indices free_;
  std::vector<size_t> children_;
};

}  // namespace

void MatingOptions::declare(OptionTable& table) {
  table.add("gene-pool", gene_pool, {0.001, 1.0},
            "Share of the population, from the best down, that may have children.");
  table.add("elites", elites, {0.0, 0.99},
            "Share that is carried over unchanged and joins the gene pool. It is chosen on the "
            "loss without the diversity term.");
  table.add("sneakers", sneakers, {0.0, 1.0},
            "Share of the population, from the worst up, that may slip into the gene pool.");
  table.add("sneaker-probability", sneaker_probability, {0.0, 1.0},
            "The chance that each of those does.");
  table.add("parents", parents, {0, kMaxParents},
            "Each gene of a child comes from one of this many parents. 1 clones a parent, and 0 "
            "makes fresh random vectors.");
  table.add("tournament", tournament, {1, kMaxParents},
            "Each parent is the best of this many draws from the gene pool.");
  table.add("mates", mates, {"any", "distinct", "unrelated"},
            "Who may mate, as far as the gene pool allows: distinct bars mating with oneself, and "
            "unrelated also bars siblings and half-siblings.");
  table.add("max-children", max_children, {1, size_t{1} << 32},
            "How often one member may be a parent in a generation. By default, any number.");
}

void MatingOptions::check(size_t population) const {
  const size_t children = population - elite_count(population);
  if (children == 0) {
    throw InputError("with elites at {}, a population of {} has no room for children", elites,
                     population);
  }
  const size_t pool = std::max(members_in_share(gene_pool, population), population - children);
  if (max_children && pool * *max_children < children * parents) {
    throw InputError(
        "max-children is {}, but a gene pool of {} needs at least {} to give {} children {} "
        "parents each",
        *max_children, pool, (children * parents + pool - 1) / pool, children, parents);
  }
}

size_t MatingOptions::most_survivors(size_t population) const {
  const size_t lucky = sneaker_probability > 0 ? members_in_share(sneakers, population) : 0;
  return std::min(population,
                  members_in_share(gene_pool, population) + elite_count(population) + lucky);
}

Pedigree plan_generation(std::span<const double> plain_losses, std::span<const double> losses,
                         const Pedigree& present, const MatingOptions& options, Random& random) {
  Indices elites = ranking(plain_losses);
  elites.resize(options.elite_count(losses.size()));
  Matchmaker matchmaker(fill_gene_pool(elites, losses, options, random), losses, present, options);
  Pedigree next{elites.size(), {}};
  next.sources.reserve(losses.size());
  for (const uint32_t elite : elites) next.sources.push_back({elite});
  while (next.sources.size() < losses.size()) {
    next.sources.push_back(matchmaker.draw_parents(random));
  }
  return next;
}

}  // namespace ratoon
