#include "ratoon/machine/bounds.h"

#include <cmath>

namespace ratoon {
namespace {

constexpr double kLongestDecimal = 20;

double times(double first, double second) { return first == 0 || second == 0 ? 0 : first * second; }

class Estimator {
 public:
  Estimator(const Program& program, size_t input_bytes, std::span<const Bound> earlier)
      : program_(program),
        strand_(program.strand(earlier.size())),
        input_bytes_(input_bytes),
        earlier_(earlier) {}

  Bound estimate() const {
    Bound bound;
    std::vector<double> passes = {1};  // Of each open block, in all.
    const std::optional<double> any_view = longest_view_if_changed_in_blocks();
    double view = any_view.value_or(input_bytes_);
    for (const Instruction& in : strand_.code) {
      if (!any_view) view = cells_viewed(in).value_or(view);
      bound.steps += times(passes.back(), 1 + extra_steps(in, view));
      bound.product_bytes += times(passes.back(), bytes_added(in, view));
      if (opens_block(in.op)) passes.push_back(times(passes.back(), passes_of(in, view)));
      if (in.op == Op::kEnd) passes.pop_back();
    }
    return bound;
  }

 private:
  std::optional<double> cells_viewed(const Instruction& in) const {
    switch (in.op) {
      case Op::kInput: return input_bytes_;
      case Op::kTallies:
        return std::min<size_t>(in.a, kTallyCount) * (strand_.has(Op::kCells) ? 4 : 1);
      case Op::kCode: return program_.bytecode().size();
      case Op::kOwn: return INFINITY;
      case Op::kBind: {
        const auto producer = nearest_strand(program_.tags_before(earlier_.size()), in.a);
        return producer ? earlier_[*producer].product_bytes : 0;
      }
      default: return std::nullopt;
    }
  }

  std::optional<double> longest_view_if_changed_in_blocks() const {
    double longest = input_bytes_;
    bool is_changed = false;
    for (size_t depth = 0; const Instruction& in : strand_.code) {
      depth += opens_block(in.op) - (in.op == Op::kEnd);
      if (const std::optional<double> cells = cells_viewed(in)) {
        longest = std::max(longest, *cells);
        is_changed = is_changed || depth > 0;
      }
    }
    return is_changed ? std::optional(longest) : std::nullopt;
  }

  double extra_steps(const Instruction& in, double view) const {
    switch (in.op) {
      case Op::kSay:
      case Op::kIfIn:
      case Op::kVote: return in.b;
      case Op::kCopy:
      case Op::kArgmax: return view;
      case Op::kBind:
      case Op::kCode: return program_.tags_before(program_.strand_count()).size();
      case Op::kPoke:
      case Op::kExec: return INFINITY;
      default: return 0;
    }
  }

  static double bytes_added(const Instruction& in, double view) {
    switch (in.op) {
      case Op::kEmit: return byte_count(in.a);
      case Op::kSay: return in.b;
      case Op::kPrint: return kLongestDecimal;
      case Op::kCopy: return 4 * view;  // A tally is four bytes.
      case Op::kPoke:
      case Op::kExec: return INFINITY;
      default: return 0;
    }
  }

  static double passes_of(const Instruction& in, double view) {
    if (in.op == Op::kWhile || in.op == Op::kTimes) return INFINITY;
    return in.op == Op::kEach || in.op == Op::kScan ? view : is_loop(in.op) ? in.a : 1;
  }

  const Program& program_;
  Strand strand_;
  double input_bytes_;
  std::span<const Bound> earlier_;
};

}  // namespace

std::vector<Bound> strand_bounds(const Program& program, size_t input_bytes) {
  std::vector<Bound> bounds;
  while (bounds.size() < program.strand_count()) {
    bounds.push_back(Estimator(program, input_bytes, bounds).estimate());
  }
  return bounds;
}

double most_steps(ByteView bytecode, size_t input_bytes) {
  double steps = 0;
  for (const Bound& bound : strand_bounds(Program(bytecode), input_bytes)) steps += bound.steps;
  return steps;
}

}  // namespace ratoon
