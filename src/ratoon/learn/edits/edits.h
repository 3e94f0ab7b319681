#pragma once

// Blind variation of whole programs. Nothing here sees a label or an error.

#include "ratoon/base/random.h"
#include "ratoon/machine/instruction.h"

namespace ratoon {

// The raw material for new code, which depends on the task.
class Genes {
 public:
  virtual ~Genes() = default;

  // Appends an instruction, or a few that go together.
  virtual void write_gene(Bytes& code, Random& random) const = 0;
  // For a list, one item.
  virtual int32_t operand(const Form& form, Operand kind, Random& random) const = 0;

  // Appends an instruction with random operands.
  void write(const Form& form, Bytes& code, Random& random) const;
  void write(Op op, Source source, Bytes& code, Random& random) const {
    write(*find_form(op, source), code, random);
  }
};

// Inserts a gene, or deletes, replaces, moves or alters one instruction. Deleting a separator
// joins two strands.
void edit_instruction(Bytes& code, const Genes& genes, Random& random);

void delete_strand(Bytes& code, Random& random);

// Gives one byte a random value.
void edit_byte(Bytes& code, Random& random);

// A strand that both parents have is inherited. One that only one of them has is inherited with
// even chance, except that the child's output comes from the mother or the father alone.
Bytes cross_strands(ByteView mother, ByteView father, Random& random);

// For parents whose bytes lie in the same places, as under edit_byte. The child is the mother, with
// the father's bytes in half of the stretches between the separators that they share.
Bytes cross_in_place(ByteView mother, ByteView father, Random& random);

// The mother's first instructions, then the father's last.
Bytes cross_at_a_point(ByteView mother, ByteView father, Random& random);

}  // namespace ratoon
