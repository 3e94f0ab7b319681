#pragma once

#include <map>
#include <memory>

#include "ratoon/base/parallel.h"
#include "ratoon/search/optimizer.h"

namespace ratoon {

// All that an optimizer is made from.
struct SearchPlan {
  std::string method;  // cma, es, ga, surrogate or pareto.
  Space space;
  std::vector<double> start;                      // The first member that it asks for.
  double sigma = 0.5;                             // The first step of the widest variable.
  std::map<std::string, std::string> settings{};  // The method's options by name.
  uint64_t seed = 0;
  size_t budget = 10'000;  // The evaluations that it may expect.
};

// The method that suits a plan's budget and space. Settings are for the methods that have any.
std::string usual_method(const SearchPlan& plan, bool has_several_objectives);

// Throws InputError for a method or a setting that there is not. The workers must outlive it.
std::unique_ptr<Optimizer<double>> make_optimizer(SearchPlan plan, Workers& workers);

}  // namespace ratoon
