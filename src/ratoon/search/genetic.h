#pragma once

// A genetic algorithm on vectors: blind variation and selection, with no gradient or estimate of
// one. docs/networks.md describes it.

#include "ratoon/base/buffer.h"
#include "ratoon/search/heredity.h"
#include "ratoon/search/optimizer.h"

namespace ratoon {

// Writes a fresh random vector. Threads call it at once.
template <class Real>
using Founder = std::function<void(std::span<Real>, Random&)>;

// Uniform within `radius` of `centre`, as far as the space allows.
template <class Real>
Founder<Real> founder_around(const Space& space, std::vector<Real> centre, double radius);

// A user's own operators, in place of ours. Any may be empty. Threads call them at once.
template <class Real>
struct GeneticOperators {
  std::function<void(std::span<const Real* const> parents, std::span<Real> child)> cross;
  std::function<void(std::span<Real> child)> mutate;
  // The parents of the next generation's children: a row of members for each. It needs a gene pool
  // of the whole population.
  std::function<Indices(std::span<const double> losses, size_t count)> select;
};

template <class Real>
class Genetic final : public Optimizer<Real> {
 public:
  // Throws InputError if the options conflict or the population does not fit in memory. The
  // workers must outlive it.
  Genetic(Space space, Founder<Real> founder, const GeneticOptions& options, uint64_t seed,
          Workers& workers);
  Genetic(const Genetic&) = delete;

  size_t population() const override { return slot_of_.size(); }
  void ask(size_t index, std::span<Real> point) override;
  // A cross of two members.
  void draw_spare(Random& random, std::span<Real> point) override;
  void adopt(size_t index, std::span<const Real> point) override;
  double recommend(std::span<Real> point) override;

  // A member in place, for those who need no copy or who change it. It is bred on the first call,
  // so a thread that goes on to score it finds it in its cache.
  std::span<Real> member(size_t index);
  const Heredity& heredity() const { return heredity_; }
  const Pedigree& pedigree() const { return heredity_.pedigree(); }
  std::vector<Real> mean();

  GeneticOperators<Real> operators;

  // These describe the generation that was last told. Before that, the leader is the first member.
  std::span<const Real> leader();
  const Diversity& diversity() const { return diversity_; }

  // In bytes, roughly.
  double memory() const;

 private:
  void advance(const ScoreTable& scores, double spent) override;
  // Those of `operators.select`, if there is one. Throws InputError if they do not fit.
  Indices chosen_parents(std::span<const double> losses) const;
  void mutate_log_integers(std::span<Real> child, Random& random) const;
  void transfer_search(State& state) override;
  std::vector<const Real*> breed_everyone();
  void breed_members(const Indices& members);
  static GeneticOptions checked(const GeneticOptions& options, size_t dimensions);
  void assign_slots(const Indices& survivors);
  std::span<Real> genome(size_t slot) { return {&genes_[slot * stride_], dimensions_}; }

  const Founder<Real> founder_;
  Workers& workers_;
  const size_t dimensions_, stride_;
  const GeneticOptions options_;
  Heredity heredity_;
  // Genomes lie in slots. A child takes a slot that no parent or elite needs, so nothing is moved.
  Buffer<Real> genes_;
  Indices slot_of_, former_slot_of_;
  std::optional<uint32_t> leader_slot_;
  std::vector<uint8_t> is_bred_;
  Diversity diversity_;
};

}  // namespace ratoon
