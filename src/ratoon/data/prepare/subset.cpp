#include "ratoon/data/prepare/subset.h"

#include "ratoon/data/split.h"

namespace ratoon {

Examples balanced_subset(const Examples& examples, const Schema& schema, std::optional<size_t> size,
                         std::string_view option, Random random) {
  std::vector<size_t> counts(schema.classes.size());
  for (const uint8_t label : examples.labels) ++counts[label];
  const auto rarest = std::ranges::min_element(counts);
  const size_t per_class = size ? *size / counts.size() : *rarest;
  if (size && *size % counts.size() != 0) {
    throw InputError("{} is {}, which {} classes cannot share equally", option, *size,
                     counts.size());
  }
  if (per_class > *rarest || per_class == 0) {
    throw InputError("{} needs {} examples of each class, but the class {} has only {} to spare",
                     option, std::max<size_t>(per_class, 1),
                     schema.classes[rarest - counts.begin()], *rarest);
  }
  return draw_evenly(examples, per_class, random);
}

Examples choose_subset(Examples examples, const Schema& schema, const DataOptions& options) {
  Random random(options.seed, "subset");
  if (options.balanced) return balanced_subset(examples, schema, options.subset, "subset", random);
  if (!options.subset) return examples;
  if (*options.subset > examples.size()) {
    throw InputError("subset is {}, but there are only {} training examples besides those held out",
                     *options.subset, examples.size());
  }
  // Every class keeps its share of the examples, and at least one.
  return split_by_class(examples, examples.size() - *options.subset, random).rest;
}

}  // namespace ratoon
