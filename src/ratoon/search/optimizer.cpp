#include "ratoon/search/optimizer.h"

#include <algorithm>
#include <cmath>

#include "ratoon/base/error.h"
#include "ratoon/base/memory.h"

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
void Optimizer<Real>::tell(std::span<const double> losses, double spent) {
  if (losses.size() != population()) {
    throw InputError("{} losses were told for a population of {}", losses.size(), population());
  }
  size_t record = losses.size();
  for (size_t member = 0; member < losses.size(); ++member) {
    if (!std::isfinite(losses[member])) {
      ++invalid_losses_;
    } else if (losses[member] < best_loss_) {
      best_loss_ = losses[record = member];
    }
  }
  if (record < losses.size()) {
    best_point_.resize(space_.dimensions());
    ask(record, best_point_);
  }
  evaluations_ += losses.size();
  ++generation_;
  advance(losses, spent > 0 ? std::min(spent, 1.0) : 0);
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
