#pragma once

#include "ratoon/learn/edits/edits.h"
#include "ratoon/learn/synthesis/problem.h"

namespace ratoon {

// Genes that suit a problem's types, with constants drawn from its cases.
class CaseGenes final : public Genes {
 public:
  explicit CaseGenes(const Problem& problem);

  void write_gene(Bytes& code, Random& random) const override;
  int32_t operand(const Form& form, Operand kind, Random& random) const override;

 private:
  void collect_constants();
  int32_t constant(Random& random) const;
  int32_t position(Random& random) const;
  void write_simple(Bytes& code, Random& random) const;
  void write_block(Bytes& code, Random& random, int depth) const;
  void write_one_of(std::span<const Op> bag, Bytes& code, Random& random) const;
  void write_output(Bytes& code, Random& random) const;
  void write_text(Bytes& code, Random& random) const;
  void write_excerpt(Bytes& code, Random& random) const;
  void write_view(Bytes& code, Random& random) const;

  const Problem& problem_;
  bool has_rows_ = false;  // Whether some input is a string or a list.
  size_t longest_row_ = 1;
  std::vector<int32_t> constants_;
};

}  // namespace ratoon
