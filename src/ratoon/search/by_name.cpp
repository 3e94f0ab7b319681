#include "ratoon/search/by_name.h"

#include "ratoon/base/text.h"
#include "ratoon/search/cma.h"
#include "ratoon/search/genetic.h"
#include "ratoon/search/pareto/pareto_ga.h"
#include "ratoon/search/strategy.h"
#include "ratoon/search/surrogate/surrogate.h"
#include "ratoon/search/with_choices.h"

namespace ratoon {
namespace {

// With more evaluations or variables, the methods without a model catch up, in far less time. On
// BBOB, CMA-ES passes the surrogate at about a hundred evaluations for each variable.
constexpr size_t kModelledBudgetForEachVariable = 80, kMostModelledVariables = 100;
constexpr size_t kMostModelledBudget = 1000, kMostModelledFrontBudget = 500;
// Between bounds, the surrogate also finds the best basin more often, however few the variables
// are.
constexpr size_t kLeastBoundedModelledBudget = 300;

template <class Options>
void settle(Options& options, const SearchPlan& plan, OptionTable table = {}) {
  options.declare(table);
  table.set_all(plan.settings);
}

std::unique_ptr<Optimizer<double>> make_genetic(SearchPlan plan, Workers& workers) {
  GeneticOptions options;
  options.mutation_intensity = plan.sigma;
  // Nothing shows the diversity here, so it is measured only if it has an effect.
  if (!plan.settings.contains("diversity_coefficient")) options.diversity_sample.genes = 0;
  OptionTable table;
  table.add("population", options.population, {2, kMaxPopulation}, "Members of a generation.");
  settle(options, plan, std::move(table));
  Founder<double> founder = founder_around(plan.space, plan.start, 2 * plan.sigma);
  plan.space.confine<double>(plan.start);
  auto genetic = std::make_unique<Genetic<double>>(std::move(plan.space), std::move(founder),
                                                   options, plan.seed, workers);
  genetic->adopt(0, plan.start);
  return genetic;
}

std::unique_ptr<Optimizer<double>> make_ordered(SearchPlan plan, Workers& workers) {
  if (plan.method == "cma") {
    CmaOptions options;
    options.sigma = plan.sigma;
    settle(options, plan);
    return std::make_unique<Cma>(std::move(plan.space), std::move(plan.start), options, plan.seed);
  }
  if (plan.method == "es") {
    StrategyOptions options;
    options.tries_start = true;
    options.sigma = plan.sigma;
    settle(options, plan);
    return std::make_unique<Strategy<double>>(std::move(plan.space), std::move(plan.start), options,
                                              plan.seed, workers);
  }
  if (plan.method == "ga") return make_genetic(std::move(plan), workers);
  throw InputError("method is {} but must be one of: cma, es, ga, surrogate", shown(plan.method));
}

}  // namespace

std::string usual_method(const SearchPlan& plan, bool has_several_objectives) {
  const Space& space = plan.space;
  size_t most = kModelledBudgetForEachVariable * space.dimensions();
  bool is_bounded = true;
  for (size_t i = 0; i < space.dimensions(); ++i) {
    is_bounded = is_bounded && space.upper(i) - space.lower(i) < kInfinity;
  }
  most = std::clamp(most, is_bounded ? kLeastBoundedModelledBudget : 0,
                    has_several_objectives ? kMostModelledFrontBudget : kMostModelledBudget);
  if (plan.budget <= most && space.dimensions() <= kMostModelledVariables && plan.settings.empty())
    return "surrogate";
  return has_several_objectives ? "pareto" : "cma";
}

std::unique_ptr<Optimizer<double>> make_optimizer(SearchPlan plan, Workers& workers) {
  if (plan.method == "surrogate") {
    if (!plan.settings.empty()) {
      throw InputError("the surrogate has no option {}", shown(plan.settings.begin()->first));
    }
    return std::make_unique<Surrogate>(std::move(plan.space), std::move(plan.start), plan.sigma,
                                       plan.budget, plan.seed);
  }
  if (plan.method == "pareto") {
    ParetoOptions options;
    settle(options, plan);
    return std::make_unique<ParetoGa>(std::move(plan.space), std::move(plan.start), options,
                                      plan.budget, plan.seed);
  }
  for (size_t i = 0; i < plan.space.dimensions(); ++i) {
    if (!plan.space.is_choice(i)) continue;
    const auto make = [&](Space part, std::vector<double> start) {
      SearchPlan own = plan;
      own.space = std::move(part);
      own.start = std::move(start);
      return make_ordered(std::move(own), workers);
    };
    return std::make_unique<WithChoices>(plan.space, plan.start, plan.seed, make);
  }
  return make_ordered(std::move(plan), workers);
}

}  // namespace ratoon
