#pragma once

#include <map>
#include <memory>

#include "ratoon/base/parallel.h"
#include "ratoon/search/optimizer.h"

namespace ratoon {

// "cma", "es" or "ga", searching around `start` with steps of about `sigma`. The first member that
// it asks for is `start` itself. `settings` are its options by name. Throws InputError for any that
// it lacks. The workers must outlive it.
std::unique_ptr<Optimizer<double>> make_optimizer(
    std::string_view method, Space space, std::vector<double> start, double sigma,
    const std::map<std::string, std::string>& settings, uint64_t seed, Workers& workers);

}  // namespace ratoon
