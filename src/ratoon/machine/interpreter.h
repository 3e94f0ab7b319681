#pragma once

#include <algorithm>
#include <functional>

#include "ratoon/machine/program.h"

namespace ratoon {

// What one execution may use. Each strand gets an equal share, so that no strand's result depends
// on how far another has run.
struct Budget {
  size_t steps = size_t{1} << 28;
  size_t memory = size_t{1} << 26;  // Bytes of products.

  Budget share(size_t strand_count) const {
    const size_t parts = std::max<size_t>(strand_count, 1);
    return {steps / parts, memory / parts};
  }
};

using Tallies = std::array<int32_t, kTallyCount>;

// The state of a strand whose first instructions, which changed nothing else, have run elsewhere.
struct HeadStart {
  size_t instructions = 0, steps = 0;
  int64_t cursor = 0, accumulator = 0;
};

// A strand's state just after one of its instructions.
struct TraceStep {
  size_t strand_index;
  Strand code;   // The strand's own, or what `exec` is running.
  size_t depth;  // How many `exec` instructions are in progress.
  size_t instruction;
  int64_t accumulator, cursor;
  std::span<const int64_t> registers;
  ByteView product;
};

// The reference executor: what it does is what bytecode means. Reuse one for many executions.
//
// Strands are concurrent processes that meet in two places only: `bind` waits for one earlier
// strand and `tallies` for all earlier ones. Every schedule therefore gives the same result, and
// running the strands whole, in program order, is one such schedule.
class Interpreter {
 public:
  // The result is valid until the next call.
  ByteView run(const Program& program, std::span<const ByteView> inputs, Budget budget = {});

  // The same in pieces, for a caller that has its own schedule or runs some strands elsewhere.
  // The program and the inputs must last until finish().
  void start(const Program& program, std::span<const ByteView> inputs, Budget budget = {});
  void run_strand(size_t index, const HeadStart& head = {});
  ByteView finish();

  // Has `tracer` called after every instruction from now on.
  void trace(std::function<void(const TraceStep&)> tracer) { tracer_ = std::move(tracer); }

  ByteView product(size_t strand) const { return products_[strand].bytes; }
  const Tallies& tallies() const { return tallies_; }
  // A tally wraps around.
  void add_to_tally(size_t tally, uint32_t amount) {
    tallies_[tally] = static_cast<int32_t>(tallies_[tally] + amount);
    tallies_used_ = std::max(tallies_used_, tally + 1);
  }
  // What the strands have used since start().
  size_t steps() const { return steps_; }
  // Whether a strand has run out of steps, or lost a write for lack of memory, since start().
  bool hit_budget() const { return hit_budget_; }

 private:
  class Process;

  // Which bytes a strand reads, and in which direction.
  struct View {
    ByteView bytes;
    bool reversed = false;
    bool is_own_product = false;  // Then `bytes` is unused, for the product moves as it grows.
  };

  // A loop in progress, with the state in which it was entered.
  struct Loop {
    size_t passes;
    View view;
    int64_t cursor, accumulator;
    size_t pass = 0;
    int64_t pooled = 0;
  };

  struct Product {
    Bytes bytes;
    bool is_output = false;
  };

  const Program* program_ = nullptr;
  std::span<const ByteView> inputs_;
  Budget share_;
  size_t steps_ = 0;
  bool hit_budget_ = false;
  Tallies tallies_{};
  size_t tallies_used_ = 0;  // Clearing them all would cost more than a short program does.
  std::vector<Product> products_;
  std::vector<size_t> finished_;
  std::vector<Loop> loops_;
  Bytes output_;
  std::function<void(const TraceStep&)> tracer_;
};

}  // namespace ratoon
