#include "ratoon/learn/network/population_search.h"

namespace ratoon {
namespace {

// One mini-batch ranks members only roughly, so validation looks at a few.
constexpr size_t kMostElitesOffered = 4;
// The candidate, the best so far, and a checkpoint or a model file as it is written.
constexpr double kVoterCopies = 4;

}  // namespace

PopulationSearch::PopulationSearch(BatchEvaluator& evaluator)
    : evaluator_(evaluator), population_(*evaluator.options.population) {
  if (const double bytes = voters_memory() / kVoterCopies; bytes > kMaxModelBytes * 0.99) {
    throw InputError("a model of all {} members would take {:.1f} GB; the limit is {:.1f} GB",
                     population_, bytes / 1e9, kMaxModelBytes / 1e9);
  }
}

double PopulationSearch::voters_memory() const {
  if (evaluator_.options.predictor != Predictor::kVote) return 0;
  return kVoterCopies * sizeof(float) * population_ * evaluator_.network.weight_count();
}

void PopulationSearch::offer(const std::function<void(Buffer<float>)>& consider) {
  const Predictor predictor = evaluator_.options.predictor;
  if (predictor == Predictor::kVote) {
    const size_t size = evaluator_.network.weight_count();
    Buffer<float> all(population_ * size);
    for (size_t i = 0; i < population_; ++i) std::ranges::copy(member(i), &all[i * size]);
    return consider(std::move(all));
  }
  if (predictor != Predictor::kBest) consider(mean());
  if (predictor == Predictor::kMean) return;
  consider(leader());
  for (size_t i = 1; i < std::min(kMostElitesOffered, heredity().pedigree().elites); ++i)
    consider(member(i));
}

std::vector<Figure> PopulationSearch::figures() const {
  return {{"mutation_intensity", heredity().mutation_intensity()},
          {"diversity_euclidean", diversity().overall(Measure::kEuclidean)},
          {"diversity_cosine", diversity().overall(Measure::kCosine)},
          {"diversity_deviation", diversity().overall(Measure::kDeviation)},
          {"diversity_variance", diversity().overall(Measure::kVariance)},
          {"diversity_joint", diversity().overall(Measure::kJoint)}};
}

std::vector<Buffer<float>> PopulationSearch::members(size_t most) {
  std::vector<Buffer<float>> some(std::min(most, population_));
  for (size_t i = 0; i < some.size(); ++i) some[i] = member(i * population_ / some.size());
  return some;
}

}  // namespace ratoon
