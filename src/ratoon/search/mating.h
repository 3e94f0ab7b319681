#pragma once

// Who survives a generation and who has children with whom. It knows nothing of genomes.

#include <optional>

#include "ratoon/base/options.h"
#include "ratoon/search/selection.h"

namespace ratoon {

enum class Kinship { kAny, kDistinct, kUnrelated };

struct MatingOptions {
  double gene_pool = 0.5;
  double elites = 0.1;
  double sneakers = 0.1;
  double sneaker_probability = 0.01;
  size_t parents = 2;
  size_t tournament = 1;
  Kinship mates = Kinship::kAny;
  std::optional<size_t> max_children;

  void declare(OptionTable& table);
  // Throws InputError if a population of this size cannot be refilled under these rules.
  void check(size_t population) const;
  size_t elite_count(size_t population) const { return members_in_share(elites, population); }
  // The most members of one generation that can be elites or parents of the next.
  size_t most_survivors(size_t population) const;
};

// Where each member of a generation comes from, as indices into the generation before. The first
// `elites` members have one source, of which they are copies. Founders have none.
struct Pedigree {
  size_t elites = 0;
  std::vector<Indices> sources;
};

// Elites are chosen on `plain_losses`, and everything else on `losses`, which may hold a diversity
// term. `present` is the pedigree of the members that had these losses.
Pedigree plan_generation(std::span<const double> plain_losses, std::span<const double> losses,
                         const Pedigree& present, const MatingOptions& options, Random& random);

}  // namespace ratoon
