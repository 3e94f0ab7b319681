#pragma once

#include "ratoon/learn/network/weight_search.h"

namespace ratoon {

// What a GA on weights offers and reports, wherever its population is kept.
class PopulationSearch : public WeightSearch {
 public:
  void offer(const std::function<void(Buffer<float>)>& consider) final;
  std::vector<Figure> figures() const final;
  std::vector<Buffer<float>> members(size_t most) final;

 protected:
  // Throws InputError if the population is to vote and would not fit in a model.
  explicit PopulationSearch(BatchEvaluator& evaluator);

  virtual Buffer<float> member(size_t index) = 0;
  virtual Buffer<float> mean() = 0;
  // The best of the generation that was last scored.
  virtual Buffer<float> leader() = 0;
  virtual const Heredity& heredity() const = 0;
  virtual const Diversity& diversity() const = 0;

  // How many bytes the copies of a voting population take.
  double voters_memory() const;

  BatchEvaluator& evaluator_;
  const size_t population_;
};

}  // namespace ratoon
