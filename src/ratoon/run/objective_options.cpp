#include "ratoon/run/objective_options.h"

#include <cmath>
#include <numeric>

#include "ratoon/base/text.h"
#include "ratoon/data/resample.h"

namespace ratoon {
namespace {

double amount_in(std::string_view text, std::string_view option) {
  double amount = 0;
  if (!parse_value(text, amount) || amount < 0 || amount > 1e100) {
    throw InputError("{} has {}, but needs numbers of 0 or more", option, shown(text));
  }
  return amount;
}

size_t class_named(const std::string& label, const Schema& schema, std::string_view option) {
  if (const std::optional<size_t> index = find_class(schema.classes, label)) return *index;
  throw InputError("{} names {}, but the classes are {}", option, shown(label),
                   list_text(schema.classes));
}

std::vector<double> against_counts(std::vector<double> counts, double power) {
  for (double& count : counts) count = std::pow(std::max(count, 1.0), -power);
  return counts;
}

std::vector<double> given_weights(const std::vector<std::string>& items, const Schema& schema,
                                  const std::vector<double>& counts) {
  if (items == std::vector<std::string>{"balanced"}) return against_counts(counts, 1);
  std::vector<double> weights(counts.size(), 1);
  for (size_t i = 0; i < items.size(); ++i) {
    const size_t equals = items[i].rfind('=');
    if (equals == std::string::npos && items.size() != weights.size()) {
      throw InputError(
          "class-weights needs balanced, LABEL=WEIGHT pairs, or a number for each of {}",
          list_text(schema.classes));
    }
    const size_t index = equals == std::string::npos
                             ? i
                             : class_named(items[i].substr(0, equals), schema, "class-weights");
    weights[index] = amount_in(items[i].substr(equals + 1), "class-weights");
  }
  return weights;
}

// The search goes half way to the weights that the metric implies, which leaves it enough common
// examples to learn from. Shifts of the class scores do the rest.
std::vector<double> implied_weights(const Objective& objective, const std::vector<double>& counts) {
  if (objective.metric != Metric::kCost) return against_counts(counts, 0.5);
  std::vector<double> weights;
  for (auto row = objective.costs.begin(); row != objective.costs.end();
       row += std::ssize(counts)) {
    const double sum = std::accumulate(row, row + std::ssize(counts), 0.0);
    weights.push_back(std::sqrt(std::max(sum, std::ranges::max(objective.costs) / 1000)));
  }
  return weights;
}

}  // namespace

void ObjectiveOptions::declare(OptionTable& table) {
  table.add("metric", metric, {kMetricNames.begin(), kMetricNames.end()},
            "What the search and the choice of model serve. Recall is at --precision, and cost is "
            "by --costs.");
  table.add("positive", positive,
            "The class that F1 and recall are about. By default, the rarest.");
  table.add("precision", precision, {0.0, 1.0},
            "The precision that --metric recall must keep. By default 0.9.");
  table.add("costs", costs,
            "For --metric cost, the cost of each prediction for the first class, then for the "
            "second, and so on, as in 0,1,10,0.");
  table.add("class-weights", class_weights,
            "How much each example of a class counts: balanced, pairs such as yes=5, or a number "
            "for each class.");
}

void ObjectiveOptions::apply(Task& task, Random& random) const {
  const Schema& schema = task.schema;
  if (precision && metric != Metric::kRecall)
    throw InputError("precision applies only with --metric recall");
  if (costs.size() != (metric == Metric::kCost ? schema.outputs() * schema.outputs() : 0)) {
    throw InputError("--metric cost and --costs go together, with {} numbers: a row for each of {}",
                     schema.outputs() * schema.outputs(), list_text(schema.classes));
  }
  std::vector<double> counts(schema.outputs());
  for (const uint8_t label : task.training.labels) ++counts[label];
  Objective& objective = task.objective = {metric, 0, precision.value_or(Objective().precision)};
  objective.positive = positive.empty()
                           ? counts.rend() - std::min_element(counts.rbegin(), counts.rend()) - 1
                           : class_named(positive, schema, "positive");
  for (const std::string& cost : costs) objective.costs.push_back(amount_in(cost, "costs"));
  if (!costs.empty() && std::ranges::max(objective.costs) == 0) throw InputError("costs are all 0");

  if (class_weights.empty() && metric == Metric::kAccuracy) return;
  const std::vector<double> weights = class_weights.empty()
                                          ? implied_weights(objective, counts)
                                          : given_weights(class_weights, schema, counts);
  task.training = weighted(task.training, weights, random);
  task.validation = weighted(task.validation, weights, random);
  task.is_weighted = true;
}

}  // namespace ratoon
