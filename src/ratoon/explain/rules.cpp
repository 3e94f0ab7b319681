#include "ratoon/explain/rules.h"

#include <numeric>
#include <set>

#include "ratoon/explain/kernels.h"
#include "ratoon/explain/pattern_words.h"
#include "ratoon/explain/table_rule.h"

namespace ratoon::explain {
namespace {

// Lineages often find the same rule, so this many times more are put in words than are wanted.
constexpr size_t kCandidatesPerRule = 4;

// Only differences between classes count.
double size_of(std::span<const double> adds) {
  return adds.size() == 1 ? std::abs(adds[0]) : std::sqrt(variance_of(adds));
}

// The rules whose share of the scores varies most.
std::vector<Rule> strongest(std::vector<Rule> rules, size_t rows, size_t count) {
  std::erase_if(rules, [&](const Rule& rule) { return rule.rows == 0 || size_of(rule.adds) == 0; });
  std::ranges::stable_sort(rules, std::greater(), [&](const Rule& rule) {
    const double others = rows - rule.rows;
    return size_of(rule.adds) * std::sqrt(rule.rows * (others > 0 ? others : rule.is_graded));
  });
  rules.resize(std::min(rules.size(), count));
  return rules;
}

std::vector<double> weights_of(const Term& term, size_t outputs) {
  std::vector<double> weights(outputs);
  for (const Vote vote : term.votes) weights[vote.tally] += vote.weight;
  return weights;
}

Rule rule_for(const Subject& subject, const Term& term, const Bytes& readings) {
  const TermWords words = words_for(subject, term);
  const double total = sums_above(readings, 0).sum;
  const auto least = static_cast<uint8_t>(words.is_pattern ? total / readings.size() : 0);
  const auto [rows, above, squares] = sums_above(readings, least);
  Rule rule{words.text, weights_of(term, subject.outputs()), words.is_graded, rows, term.strand};
  const double lead = above / std::max<double>(rows, 1) -
                      (total - above) / std::max<double>(readings.size() - rows, 1);
  for (double& add : rule.adds) add *= lead;
  return rule;
}

// A number for each row by which a feature's shares may be told apart: one byte, or a mean.
struct Gauge {
  std::span<const uint32_t> bytes;
  bool tests_equality = false;

  uint8_t of(const uint8_t* row) const {
    size_t sum = 0;
    for (const uint32_t byte : bytes) sum += row[byte];
    return sum / bytes.size();
  }
  bool holds(uint8_t value, int level) const {
    return tests_equality ? value == level : value >= level;
  }
};

struct Threshold {
  Gauge gauge;
  int level = 0;
  double strength = 0;
  std::vector<double> adds{};
};

// `shares` has a row for each output.
void try_gauge(const Gauge& gauge, Rows sample, std::span<const float> shares, Threshold& best) {
  const size_t outputs = shares.size() / sample.size();
  std::map<int, std::vector<double>, std::greater<>>
      by_level;  // Each output's sum, then the count.
  std::vector<double> all(outputs + 1), inside(outputs + 1), adds(outputs);
  for (size_t row = 0; row < sample.size(); ++row) {
    std::vector<double>& sums =
        by_level.try_emplace(gauge.of(sample[row]), outputs + 1).first->second;
    for (size_t i = 0; i <= outputs; ++i) {
      const double value = i < outputs ? shares[i * sample.size() + row] : 1;
      sums[i] += value;
      all[i] += value;
    }
  }
  for (const auto& [level, sums] : by_level) {
    for (size_t i = 0; i <= outputs; ++i)
      inside[i] = sums[i] + (gauge.tests_equality ? 0 : inside[i]);
    const double count = inside.back(), others = all.back() - count;
    if (others == 0 || level == 0) continue;
    for (size_t i = 0; i < outputs; ++i)
      adds[i] = inside[i] / count - (all[i] - inside[i]) / others;
    const double strength = size_of(adds) * std::sqrt(count * others);
    if (strength > best.strength) best = {gauge, level, strength, adds};
  }
}

}  // namespace

std::vector<Rule> strongest_terms(const Subject& subject, Rows sample, Rows rows, size_t count,
                                  Workers& workers) {
  const Terms& terms = *subject.terms;
  std::vector<size_t> order(terms.all.size());
  std::iota(order.begin(), order.end(), 0);
  if (order.size() > kCandidatesPerRule * count) {
    const std::vector<Bytes> readings = read_terms(terms, order, sample, workers);
    std::vector<double> strengths(order.size());
    for (const size_t i : order) {
      const auto [count_above, sum, squares] = sums_above(readings[i], 0);
      strengths[i] = size_of(weights_of(terms.all[i], subject.outputs())) *
                     std::sqrt(static_cast<double>(sample.size() * squares - sum * sum));
    }
    std::ranges::stable_sort(order, std::greater(), [&](size_t i) { return strengths[i]; });
    // A weak term may be a copy of a strong one, and then adds to the same rule.
    std::set<Bytes> strong;
    std::vector<size_t> kept;
    for (const size_t i : order) {
      if (kept.size() < kCandidatesPerRule * count) strong.insert(readings[i]);
      if (strengths[i] > 0 && strong.contains(readings[i])) kept.push_back(i);
    }
    order = std::move(kept);
  }
  const std::vector<Bytes> readings = read_terms(terms, order, rows, workers);
  std::vector<Rule> rules;
  for (size_t i = 0; i < order.size(); ++i) {
    Rule rule = rule_for(subject, terms.all[order[i]], readings[i]);
    const auto same = std::ranges::find(rules, rule.text, &Rule::text);
    if (same == rules.end() || rule.is_graded) {
      rules.push_back(std::move(rule));
    } else {
      std::ranges::transform(same->adds, rule.adds, same->adds.begin(), std::plus());
    }
  }
  return strongest(std::move(rules), rows.size(), count);
}

std::vector<Rule> strongest_thresholds(const Subject& subject, Rows sample,
                                       std::span<const float> shares, Rows rows, size_t count) {
  const Features& features = subject.features;
  const Schema& schema = subject.model.schema;
  const bool is_table = features.kind == Features::Kind::kColumns;
  std::vector<std::vector<uint32_t>> bytes_of(features.size());
  for (uint32_t byte = 0; byte < features.of_byte.size(); ++byte)
    bytes_of[features.of_byte[byte]].push_back(byte);
  const size_t per_feature = subject.outputs() * sample.size();
  const auto shares_of = [&](size_t feature) {
    return shares.subspan(feature * per_feature, per_feature);
  };

  std::vector<std::pair<double, size_t>> spreads(features.size());
  for (size_t feature = 0; feature < features.size(); ++feature) {
    spreads[feature].second = feature;
    for (size_t output = 0; output < subject.outputs(); ++output) {
      const std::span own = lanes_of(shares_of(feature), output, sample.size());
      spreads[feature].first -= variance_of(std::vector<double>(own.begin(), own.end()));
    }
  }
  std::ranges::sort(spreads);
  spreads.resize(std::min(spreads.size(), count));

  std::vector<Rule> rules;
  for (const auto& [spread, feature] : spreads) {
    const std::span<const uint32_t> bytes = bytes_of[feature];
    Threshold best;
    if (!is_table) try_gauge({bytes}, sample, shares_of(feature), best);
    for (const uint32_t& byte : is_table ? bytes : bytes.first(0)) {
      const bool is_category =
          !schema.encoding.empty() && schema.encoding.inputs[byte].kind == Input::kCategory;
      try_gauge({{&byte, 1}, is_category}, sample, shares_of(feature), best);
    }
    if (best.strength == 0) continue;
    const TableLanguage language(schema);
    const Op test = best.gauge.tests_equality ? Op::kKeepEqual : Op::kKeepAtLeast;
    const std::string text =
        is_table ? language.words_of(language.kept(test, best.gauge.bytes[0], best.level))
                 : fmt::format("the mean {} in {} is at least {} of 255",
                               schema.encoding.empty() ? "value" : "rank", features.name(feature),
                               best.level);
    const size_t covered = std::ranges::count_if(
        rows, [&](const uint8_t* row) { return best.gauge.holds(best.gauge.of(row), best.level); });
    rules.push_back({text, std::move(best.adds), true, covered, std::nullopt});
  }
  return strongest(std::move(rules), rows.size(), count);
}

}  // namespace ratoon::explain
