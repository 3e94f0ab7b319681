#pragma once

#include "ratoon/search/brood_ga.h"

namespace ratoon {

// An ask/tell search for a program, where the caller alone knows what makes one good. Parents are
// drawn by lexicase selection if there are several errors for each program, and by tournament if
// there is one.
class FreeSearch {
 public:
  // Every founder but the first is a mutant of `start`.
  FreeSearch(const Bytes& start, size_t population, uint64_t seed);

  const std::vector<Bytes>& ask() const { return asked_; }
  // A row for each program that was asked for. Lower is better, and NaN is never selected.
  void tell(const ErrorTable& errors);

 private:
  uint64_t seed_;
  std::vector<Bytes> asked_;
  std::optional<BroodGa<Bytes>> ga_;
};

}  // namespace ratoon
