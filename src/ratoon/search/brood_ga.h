#pragma once

// A genetic algorithm on genomes of any type, which the caller knows how to breed. Pairs of
// members each have a brood, and the next members are selected from all the offspring.

#include <functional>

#include "ratoon/base/options.h"
#include "ratoon/base/parallel.h"
#include "ratoon/base/state.h"
#include "ratoon/search/selection.h"

namespace ratoon {

enum class Selection { kProportional, kTournament, kTruncation, kLexicase };

struct BroodOptions {
  size_t pairs = 500;
  size_t brood = 30;
  Selection selection = Selection::kProportional;
  size_t tournament_size = 4;
  double truncation_share = 0.1;

  void declare(OptionTable& table);
};

// A row of errors for each genome, with a column for each case. A row with a NaN is dead.
struct ErrorTable {
  size_t cases = 1;
  std::vector<float> errors;

  size_t rows() const { return errors.size() / cases; }
  std::span<float> row(size_t index) { return {&errors[index * cases], cases}; }
  std::span<const float> row(size_t index) const { return {&errors[index * cases], cases}; }
  double mean(size_t index) const;
  bool has_survivor() const;
  void transfer(State& state) { state(cases, errors); }
};

// Draws rows with replacement. Proportional selection takes errors from 0 to 1.
Indices select_rows(const ErrorTable& table, const BroodOptions& options, size_t count,
                    Random& random);

template <class Genome>
class BroodGa {
 public:
  // Threads call it at once.
  using Breed = std::function<Genome(const Genome& mother, const Genome& father, Random&)>;

  // The population keeps the size of the founders. `errors` has a row for each of them.
  BroodGa(std::vector<Genome> founders, ErrorTable errors, const BroodOptions& options,
          uint64_t seed)
      : options_(options), seed_(seed), members_(std::move(founders)), errors_(std::move(errors)) {}

  const std::vector<Genome>& ask(const Breed& breed, Workers& workers) {
    Random random(seed_, "parents", generation_);
    parents_ = select_rows(errors_, options_, 2 * options_.pairs, random);
    offspring_.resize(options_.pairs * options_.brood);
    workers.for_each(options_.pairs, [&](size_t pair, size_t /*worker*/) {
      Random variation(seed_, "brood", generation_, pair);
      for (Genome& child : std::span(offspring_).subspan(pair * options_.brood, options_.brood)) {
        child = breed(members_[parents_[2 * pair]], members_[parents_[2 * pair + 1]], variation);
      }
    });
    return offspring_;
  }

  // Which member was the mother of one of the offspring that were just asked for.
  size_t mother_of(size_t child) const { return parents_[child / options_.brood * 2]; }

  // If there are just as many offspring as members, they all succeed, and selection acts only on
  // the choice of parents. If all are dead, the members stay.
  void tell(const ErrorTable& errors) {
    Random random(seed_, "survivors", generation_++);
    if (!errors.has_survivor()) return;
    if (offspring_.size() == members_.size()) {
      members_.swap(offspring_);
      errors_ = errors;
      return;
    }
    const Indices survivors = select_rows(errors, options_, members_.size(), random);
    errors_ = {errors.cases, {}};
    for (size_t i = 0; i < members_.size(); ++i) {
      members_[i] = offspring_[survivors[i]];
      const auto row = errors.row(survivors[i]);
      errors_.errors.insert(errors_.errors.end(), row.begin(), row.end());
    }
  }

  const std::vector<Genome>& members() const { return members_; }
  // The members' errors in the generation in which they were born.
  const ErrorTable& errors() const { return errors_; }

  // For a change that leaves their errors as they are.
  void change_members(const std::function<void(Genome&)>& change) {
    for (Genome& member : members_) change(member);
  }

  void transfer(State& state) { state(seed_, generation_, members_, errors_); }

 private:
  BroodOptions options_;
  uint64_t seed_;
  size_t generation_ = 0;
  std::vector<Genome> members_, offspring_;
  ErrorTable errors_;
  Indices parents_;
};

}  // namespace ratoon
