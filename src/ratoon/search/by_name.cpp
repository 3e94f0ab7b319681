#include "ratoon/search/by_name.h"

#include "ratoon/search/cma.h"
#include "ratoon/search/genetic.h"
#include "ratoon/search/strategy.h"

namespace ratoon {

std::unique_ptr<Optimizer<double>> make_optimizer(
    std::string_view method, Space space, std::vector<double> start, double sigma,
    const std::map<std::string, std::string>& settings, uint64_t seed, Workers& workers) {
  OptionTable table;
  const auto settle = [&](auto& options) {
    options.declare(table);
    table.set_all(settings);
  };
  if (method == "cma") {
    CmaOptions options;
    options.sigma = sigma;
    settle(options);
    return std::make_unique<Cma>(std::move(space), std::move(start), options, seed);
  }
  if (method == "es") {
    StrategyOptions options;
    options.tries_start = true;
    options.sigma = sigma;
    settle(options);
    return std::make_unique<Strategy<double>>(std::move(space), std::move(start), options, seed,
                                              workers);
  }
  if (method != "ga") throw InputError("method is '{}' but must be one of: cma, es, ga", method);
  GeneticOptions options;
  options.mutation_intensity = sigma;
  // Nothing shows the diversity here, so it is measured only if it has an effect.
  if (!settings.contains("diversity_coefficient")) options.diversity_sample.genes = 0;
  table.add("population", options.population, {2, kMaxPopulation}, "Members of a generation.");
  settle(options);
  Founder<double> founder = founder_around(space, start, 2 * sigma);
  space.confine<double>(start);
  auto genetic = std::make_unique<Genetic<double>>(std::move(space), std::move(founder), options,
                                                   seed, workers);
  std::ranges::copy(start, genetic->member(0).begin());
  return genetic;
}

}  // namespace ratoon
