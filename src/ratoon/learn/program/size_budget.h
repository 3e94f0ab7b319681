#pragma once

#include "ratoon/learn/program/chip_budget.h"
#include "ratoon/learn/program/genome.h"
#include "ratoon/learn/program/program_learner.h"

namespace ratoon {

// With its separator. An empty strand is none.
inline size_t bytes_in_program(ByteView strand) { return strand.empty() ? 0 : strand.size() + 1; }

// Holds a program within its limits of bytes and steps, and of a chip. A change that would pass one
// is refused, and each has a price that rises while the program is at its limit, so that voters
// which earn least for their size die and make room.
class SizeBudget {
 public:
  // Throws InputError if the genome is already past a limit.
  SizeBudget(const Task& task, const ProgramOptions& options, const Genome& genome);

  bool is_limited() const { return accounts_[0].limit || accounts_[1].limit || chip_; }
  // An empty strand is none.
  bool admits(ByteView old_strand, ByteView new_strand) const;
  void record(ByteView old_strand, ByteView new_strand);
  // Once a generation.
  void adapt_prices();

  // In squared margins over all close pairs.
  double byte_price() const { return accounts_[0].price; }
  double step_price() const { return accounts_[1].price; }

  void transfer(State& state) {
    for (Account& account : accounts_) state(account.used, account.price);
  }
  // After that has loaded. A chip's figures follow from the voters, so they are not stored.
  void recount(const Genome& genome);

 private:
  struct Account {
    std::optional<size_t> limit;
    double fixed = 0, used = 0, price = 0;
  };

  std::array<double, 2> cost_of(ByteView strand) const;

  VoterUsage usage_after(ByteView old_strand, ByteView new_strand) const;

  size_t width_;
  std::array<Account, 2> accounts_;  // Bytes, then steps.
  std::shared_ptr<const ChipBudget> chip_;
  VoterUsage usage_;
  Footprint empty_;  // With no voters.
};

}  // namespace ratoon
