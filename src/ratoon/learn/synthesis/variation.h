#pragma once

// Blind variation of expressions. Nothing here runs a program or sees an error.

#include "ratoon/learn/synthesis/constants.h"
#include "ratoon/learn/synthesis/grammar.h"

namespace ratoon::synth {

// How many nodes at each end of an expression must stay as they are.
struct Frozen {
  size_t first = 0, last = 0;

  bool any() const { return first > 0; }
  void transfer(State& state) { state(first, last); }
};

class Variation {
 public:
  // All must outlive it. Crossover takes subtrees from the gene pool.
  Variation(const Problem& problem, const Grammar& grammar, const Constants& constants,
            const std::vector<Expression>& gene_pool, Random& random)
      : problem_(problem),
        grammar_(grammar),
        constants_(constants),
        gene_pool_(gene_pool),
        random_(random) {}

  void found(Expression& founder);
  // The child has the parent's type, but may be over the size that an expression can have.
  void mutate(const Expression& parent, Expression& child, Frozen frozen = {});
  // A mutation that adds a loop or a choice. It returns the nodes that come before the loop's body,
  // or are not in the choice's test. With none, the child is of no use.
  Frozen add_structure(const Expression& parent, Expression& child);

 private:
  // A subtree, and how many variables it could see where it was.
  struct Cutting {
    const Expression* source;
    const Node* root;
    size_t scope;
  };
  struct Expansion;
  enum class Sort { kAny, kPiece, kLoop };  // Of production.

  // Copies the parent, with whatever `write` appends in the place of a node.
  template <class Write>
  void replace(const Expression& parent, const Node* node, Expression& child, Write write);

  // Sets the scope to that of a node, and returns the letter of the argument that it is.
  char locate(const Expression& expression, const Node* node, Scope& scope) const;

  // Text is mostly a row of pieces. This finds a place between two of them.
  const Node* find_joint(const Node* text);

  // Each of these appends one subtree to the child. One that returns false has appended nothing.
  void vary(const Cutting& old, char role);
  void grow(Type type, char role, int depth);
  bool produce(Type type, int depth, const Cutting* kept, Sort sort = Sort::kAny);
  void expand(Expansion& expansion, Type type, char role);
  void add_constant(Type type, char role);
  bool add_variable(Type type);
  bool add_copy(Type type);
  void graft(const Cutting& cutting);
  void copy(const Expression& source, const Node* first, const Node* end);
  void add_piece();
  void add_choice(const Cutting& old);
  void insert_piece(const Cutting& old);
  bool open_constant(const Cutting& old);
  bool hoist(const Cutting& old);
  bool alter(const Cutting& old, char role);
  bool swap_steps(const Cutting& old);
  bool rearrange(const Cutting& old);

  const Problem& problem_;
  const Grammar& grammar_;
  const Constants& constants_;
  const std::vector<Expression>& gene_pool_;
  Random& random_;

  // Of the variation that is under way.
  const Expression* parent_ = nullptr;
  Expression* child_ = nullptr;
  size_t example_ = 0;
  Scope scope_, other_scope_;
  const Cutting* unplaced_ = nullptr;  // Goes in the first hole that suits it.
};

}  // namespace ratoon::synth
