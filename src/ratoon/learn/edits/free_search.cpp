#include "ratoon/learn/edits/free_search.h"

#include "ratoon/learn/edits/edits.h"

namespace ratoon {
namespace {

constexpr size_t kLongestProgram = 1024;

// Any instruction, but most often those that read, change and write a byte.
class AnyGenes final : public Genes {
 public:
  void write_gene(Bytes& code, Random& random) const override {
    constexpr Op kCommon[] = {Op::kEach, Op::kEmit, Op::kEmit, Op::kSay, Op::kEnd};
    const Form* form =
        random.one_in(3) ? find_form(random.pick(kCommon), Source::kNone) : &random.pick(kForms);
    form->op == Op::kReserved ? write_gene(code, random) : write(*form, code, random);
  }

  int32_t operand(const Form& /*form*/, Operand kind, Random& random) const override {
    if (kind == Operand::kBytes) return random.below(128);
    if (kind == Operand::kSize) return 0;
    if (kind == Operand::kRegister) return random.below(3);
    if (kind == Operand::kOffset || kind == Operand::kWeights) return random.between(-2, 2);
    return random.below(random.one_in(2) ? 8 : 256);
  }
};

Bytes mutant(const Bytes& parent, Bytes child, Random& random) {
  do {
    edit_instruction(child, AnyGenes(), random);
  } while (random.one_in(3));
  return child.size() <= std::max(kLongestProgram, parent.size()) ? child : parent;
}

}  // namespace

FreeSearch::FreeSearch(const Bytes& start, size_t population, uint64_t seed)
    : seed_(seed), asked_{start} {
  if (population < 2 || population > 1'000'000)
    throw InputError("population must be from 2 to 1000000");
  Random random(seed, "founders");
  while (asked_.size() < population) asked_.push_back(mutant(start, start, random));
}

void FreeSearch::tell(const ErrorTable& errors) {
  if (errors.cases == 0 || errors.rows() != asked_.size())
    throw InputError("each of the {} programs needs its errors", asked_.size());
  if (ga_) {
    ga_->tell(errors);
  } else {
    const Selection selection = errors.cases > 1 ? Selection::kLexicase : Selection::kTournament;
    ga_.emplace(asked_, errors,
                BroodOptions{.pairs = asked_.size(), .brood = 1, .selection = selection}, seed_);
  }
  Workers one_thread(1);
  asked_ = ga_->ask(
      [](const Bytes& mother, const Bytes& father, Random& random) {
        if (random.one_in(10)) return mother;
        return mutant(mother, random.one_in(10) ? cross_at_a_point(mother, father, random) : mother,
                      random);
      },
      one_thread);
}

}  // namespace ratoon
