#include "ratoon/search/optimizer.h"

#include <algorithm>
#include <cmath>

#include "ratoon/base/error.h"
#include "ratoon/base/memory.h"
#include "ratoon/search/point_hash.h"

namespace ratoon {

template <class Real>
std::vector<Real> Optimizer<Real>::ask_all() {
  const size_t members = population(), size = space_.dimensions();
  const double bytes = static_cast<double>(members * size) * sizeof(Real);
  if (generation_ == 0) require_memory(bytes, "the whole generation at once");
  std::vector<Real> points(members * size);
  for (size_t i = 0; i < members; ++i) ask(i, std::span(points).subspan(i * size, size));
  return points;
}

template <class Real>
void Optimizer<Real>::tell(const ScoreTable& scores, double spent) {
  const size_t members = population();
  if (scores.table.size() != members * scores.width()) {
    throw InputError("{} losses were told for a population of {}", scores.count(), members);
  }
  size_t record = members, invalid = 0;
  for (size_t member = 0; member < members; ++member) {
    if (!scores.is_valid(member)) {
      ++invalid;
    } else if (scores.row(member).front() < best_loss_ && scores.grade(member).is_feasible()) {
      best_loss_ = scores.row(record = member).front();
    }
  }
  if (record < members) {
    best_point_.resize(space_.dimensions());
    ask(record, best_point_);
  }
  ++generation_;
  try {
    advance(scores, spent > 0 ? std::min(spent, 1.0) : 0);
  } catch (...) {  // From a user's operator. The generation can be told again.
    --generation_;
    throw;
  }
  evaluations_ += members;
  invalid_losses_ += invalid;
}

template <class Real>
std::span<const double> Optimizer<Real>::losses_of(const ScoreTable& scores) {
  if (!scores.merits.empty()) return scores.merits;
  if (scores.objectives > 1) throw InputError("this method takes one objective, not several");
  if (scores.constraints == 0) return scores.table;
  if (std::exchange(ranked_descents_, descents()) != descents()) lagrangian_ = {};
  std::vector<uint64_t> groups(space_.has_discrete() ? population() : 0);
  std::vector<Real> point(groups.empty() ? 0 : space_.dimensions());
  for (size_t member = 0; member < groups.size(); ++member) {
    ask(member, point);
    for (size_t i = 0; i < point.size(); ++i) {
      if (space_.is_discrete(i)) groups[member] = hashed(groups[member], point[i]);
    }
  }
  return merits_ = lagrangian_.merits(scores, groups, space_.dimensions());
}

template <class Real>
size_t Optimizer<Real>::checked_population(size_t population) {
  if (population < 2 || population > kMaxPopulation) {
    throw InputError("population is {} but must be from 2 to {}", population, kMaxPopulation);
  }
  return population;
}

template class Optimizer<float>;
template class Optimizer<double>;

}  // namespace ratoon
