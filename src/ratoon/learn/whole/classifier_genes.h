#pragma once

#include "ratoon/learn/edits/edits.h"
#include "ratoon/learn/program/geometry.h"
#include "ratoon/machine/lane_blocks.h"

namespace ratoon {

// Genes for a program that answers with one of `classes`. They are given inputs, but no labels.
class ClassifierGenes final : public Genes {
 public:
  ClassifierGenes(const Examples& inputs, size_t classes, Random random);

  void write_gene(Bytes& code, Random& random) const override;
  int32_t operand(const Form& form, Operand kind, Random& random) const override;

  // Adds a voter, makes the answer the class with the most votes, deletes a strand, or edits one
  // instruction.
  void mutate(Bytes& code, Random& random) const;

 private:
  Bytes new_voter(Random& random) const;
  void answer_by_votes(Bytes& code, Random& random) const;

  size_t classes_;
  Geometry geometry_;
  LaneBlocks sample_;
};

}  // namespace ratoon
