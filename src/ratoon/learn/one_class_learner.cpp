#include "ratoon/learn/one_class_learner.h"

namespace ratoon {
namespace {

class OneClassLearner final : public Learner {
 public:
  explicit OneClassLearner(const Task& task) : program_{final_strand(task.schema)} {}

  void step(std::optional<double> /*spent*/) override {}
  Score validate() override { return {0, 1}; }
  Evolved candidate() const override { return program_; }
  void transfer(State& /*state*/) override {}
  size_t evaluations() const override { return 0; }
  std::vector<Figure> figures() const override { return {}; }
  StoppingRule stopping_rule() const override { return {.patience = 0, .is_solved = true}; }

 private:
  const ProgramModel program_;
};

}  // namespace

std::unique_ptr<Learner> make_one_class_learner(const Task& task) {
  return std::make_unique<OneClassLearner>(task);
}

}  // namespace ratoon
