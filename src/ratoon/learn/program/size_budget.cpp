#include "ratoon/learn/program/size_budget.h"

#include "ratoon/learn/program/tuning.h"
#include "ratoon/machine/bounds.h"

namespace ratoon {

SizeBudget::SizeBudget(std::optional<size_t> max_bytes, std::optional<size_t> max_steps,
                       const Genome& genome, size_t width)
    : width_(width), accounts_{{{max_bytes}, {max_steps}}} {
  if (!is_limited()) return;
  const std::array<double, 2> fixed = cost_of(genome.largest_ending());
  const std::array<double, 2> voting = cost_of(genome.voting_strands());
  for (size_t i = 0; Account & account : accounts_) {
    account.fixed = fixed[i] - (i == 0 ? 1 : 0);  // The last strand has no separator.
    account.used = account.fixed + voting[i];
    if (account.limit && account.used > *account.limit) {
      throw InputError("max-{} is {}, but the program needs {} before it has learned anything",
                       i == 0 ? "bytes" : "steps", *account.limit, account.used);
    }
    account.price = account.limit ? 1 / (*account.limit + 1.0) : 0;
    ++i;
  }
}

std::array<double, 2> SizeBudget::cost_of(ByteView strand) const {
  return {static_cast<double>(bytes_in_program(strand)), most_steps(strand, width_)};
}

bool SizeBudget::admits(ByteView old_strand, ByteView new_strand) const {
  SizeBudget after = *this;
  after.record(old_strand, new_strand);
  return std::ranges::none_of(after.accounts_,
                              [](const Account& a) { return a.limit && a.used > *a.limit; });
}

void SizeBudget::record(ByteView old_strand, ByteView new_strand) {
  if (!is_limited()) return;
  const std::array<double, 2> before = cost_of(old_strand), after = cost_of(new_strand);
  for (size_t i = 0; i < accounts_.size(); ++i) accounts_[i].used += after[i] - before[i];
}

void SizeBudget::adapt_prices() {
  for (Account& account : accounts_) {
    if (!account.limit) continue;
    const bool is_full =
        account.used - account.fixed > tuning::kFullShare * (*account.limit - account.fixed);
    account.price = std::max(tuning::kLeastPrice,
                             account.price * (is_full ? tuning::kPriceRise : tuning::kPriceFall));
  }
}

}  // namespace ratoon
