#include <cmath>

#include "ratoon/model/novelty/rejections.h"
#include "ratoon/report/model_views.h"

namespace ratoon {
namespace {

constexpr size_t kMostMistakes = 24, kMostSignalsShown = 12, kMostReasons = 2, kLongestCell = 80;
constexpr int kValueDigits = 6;
// Where there are others to show, one confusion fills at most one place in so many.
constexpr size_t kFewestConfusions = 4;

// For regression the largest errors, and for classes the mistakes that give the truth least chance.
std::vector<uint32_t> worst_examples(const Schema& schema, const Answered& answered, size_t count) {
  const Examples& examples = answered.examples;
  std::vector<double> badness(examples.size());
  for (size_t i = 0; i < badness.size(); ++i) {
    if (schema.is_regression()) {
      badness[i] = answered.values[i] - examples.targets[i];
    } else if (answered.answers.picks[i] != examples.labels[i]) {
      badness[i] = 1 - std::log(answered.values[i * schema.outputs() + examples.labels[i]]);
    }
    if (std::isnan(badness[i])) badness[i] = HUGE_VAL;
  }
  std::vector<uint32_t> worst, repeats;
  std::map<std::pair<uint8_t, std::optional<uint8_t>>, size_t> counts;
  for (const size_t i : largest_first(badness, badness.size())) {
    if (badness[i] == 0 || worst.size() == count) break;
    const bool is_repeat =
        !schema.is_regression() &&
        ++counts[{examples.labels[i], answered.answers.picks[i]}] > count / kFewestConfusions;
    (is_repeat ? repeats : worst).push_back(i);
  }
  repeats.resize(std::min(repeats.size(), count - worst.size()));
  worst.insert(worst.end(), repeats.begin(), repeats.end());
  std::ranges::stable_sort(worst, std::greater(), [&](size_t i) { return std::abs(badness[i]); });
  return worst;
}

std::string place_of_row(const Dataset& data, size_t row) {
  if (data.files.empty()) return data.table.place(row);
  if (data.starts.empty() ||
      (data.windowing && data.windowing->takes_clips && data.starts[row] == 0))
    return data.files[row];
  const bool has_rate = data.windowing && data.windowing->rate > 0;
  return fmt::format("{}, from {:.10g}{}", data.files[row], data.starts[row], has_rate ? " s" : "");
}

// As the file has it. An array of bytes has no columns.
std::string cell_text(const Features& features, std::span<const std::optional<size_t>> places,
                      const Answered& answered, size_t index, size_t feature) {
  if (places.empty()) return fmt::to_string(answered.examples.inputs[index][feature]);
  const std::optional<size_t> place = places[features.columns[feature]];
  if (!place) return "";
  const Column& column = answered.data.table.columns[*place];
  const size_t row = answered.examples.rows[index];
  if (!column.texts.empty()) return column.texts[column.code(row)].substr(0, kLongestCell);
  return std::isnan(column.cells[row]) ? "" : fmt::format("{:.7g}", column.cells[row]);
}

// The features that did most for the wrong answer.
std::vector<size_t> reasons_for(const Contributions& contributions, size_t row,
                                const Answered& answered, size_t index) {
  const Examples& examples = answered.examples;
  const std::optional<uint8_t> pick = answered.answers.picks[index];
  std::vector<double> pulls(contributions.features);
  for (size_t feature = 0; feature < pulls.size(); ++feature) {
    const auto points = [&](size_t output) -> double {
      return contributions.at(row, feature, output);
    };
    if (!examples.targets.empty()) {
      pulls[feature] = answered.values[index] > examples.targets[index] ? points(0) : -points(0);
    } else if (pick) {
      pulls[feature] = points(*pick) - points(examples.labels[index]);
    }
    pulls[feature] = std::max(0.0, pulls[feature]);
  }
  std::vector<size_t> reasons = largest_first(pulls, kMostReasons);
  std::erase_if(reasons, [&](size_t feature) { return pulls[feature] == 0; });
  return reasons;
}

Json answer_view(const Schema& schema, const Answered& answered, size_t i) {
  const Examples& examples = answered.examples;
  Json view = {{"place", place_of_row(answered.data, examples.rows[i])}};
  if (schema.is_regression()) {
    view["actual"] = fmt::format("{:.10g}", examples.targets[i]);
    view["predicted"] = fmt::format("{:.10g}", rounded(answered.values[i], kValueDigits));
    view["error"] = rounded(answered.values[i] - examples.targets[i]);
    return view;
  }
  const std::optional<uint8_t> pick = answered.answers.picks[i];
  view["actual"] = schema.classes[examples.labels[i]];
  view["predicted"] = pick             ? schema.classes[*pick]
                      : schema.rejects ? rejected_label(schema)
                                       : "no answer";
  if (pick) view["chance"] = rounded(answered.values[i * schema.outputs() + *pick]);
  return view;
}

}  // namespace

Json mistakes_view(const Explainer& explainer, const Answered& answered,
                   std::span<const size_t> columns, Workers& workers) {
  const Features& features = explainer.features();
  const Schema& schema = features.schema;
  const std::vector<uint32_t> worst =
      worst_examples(schema, answered,
                     features.kind == Features::Kind::kSignal ? kMostSignalsShown : kMostMistakes);
  Json view = {{"worst", Json::array()}};
  for (const uint32_t i : worst) view["worst"].push_back(answer_view(schema, answered, i));
  if (features.kind != Features::Kind::kColumns) {
    for (size_t k = 0; k < worst.size(); ++k)
      view["worst"][k]["input"] = example_view(features, answered, worst[k]);
    return view;
  }
  view["columns"] = Json::array();
  for (const size_t feature : columns) view["columns"].push_back(features.name(feature));
  if (worst.empty()) return view;
  const Contributions contributions =
      explainer.contributions(answered.examples.at(worst).inputs, workers);
  std::vector<std::optional<size_t>> places;
  if (!schema.encoding.empty()) places = schema.encoding.places_in(answered.data.table);
  for (size_t k = 0; k < worst.size(); ++k) {
    Json &entry = view["worst"][k], cells = Json::array(), reasons = Json::array();
    for (const size_t feature : columns)
      cells.push_back(cell_text(features, places, answered, worst[k], feature));
    for (const size_t feature : reasons_for(contributions, k, answered, worst[k]))
      reasons.push_back(features.name(feature));
    entry["cells"] = std::move(cells);
    entry["reasons"] = std::move(reasons);
  }
  return view;
}

}  // namespace ratoon
