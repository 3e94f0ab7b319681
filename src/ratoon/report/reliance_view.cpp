#include <cmath>

#include "ratoon/explain/listing.h"
#include "ratoon/learn/program/rules/scorecard.h"
#include "ratoon/report/model_views.h"

namespace ratoon {
namespace {

constexpr size_t kMostClassesDrawn = 30, kMostUnitsDrawn = 24, kMostStrides = 12;
// Between these, evidence is from as many rows as keep their contributions within 64 MiB.
constexpr size_t kFewestEvidenceRows = 32, kMostEvidenceRows = 2000, kMostContributions = 1 << 24;
constexpr size_t kReadableBytes = 1000, kLongestListing = 4000;

// Such a program is shown whole.
bool is_readable(const ProgramModel& program) { return program.bytecode.size() <= kReadableBytes; }

Examples spread_sample(const Examples& examples, size_t most) {
  std::vector<uint32_t> places(std::min(examples.size(), most));
  for (size_t i = 0; i < places.size(); ++i) places[i] = i * examples.size() / places.size();
  return examples.at(places);
}

// A column's own contribution tells its evidence, so one that the model ignores has none, however
// it goes with the class. Each value is the change in points for a deviation of the byte.
std::vector<std::vector<float>> column_evidence(const Explainer& explainer,
                                                const Examples& examples, Workers& workers) {
  const Features& features = explainer.features();
  const Contributions contributions = explainer.contributions(examples.inputs, workers);
  const Bytes category_counts = features.schema.encoding.category_counts();
  const size_t outputs = contributions.outputs;
  std::vector<std::vector<float>> evidence(outputs, std::vector<float>(examples.width));
  std::vector<double> bytes(examples.size()), covariances(outputs);
  for (size_t byte = 0; byte < examples.width; ++byte) {
    if (!category_counts.empty() && category_counts[byte] > 1) continue;  // Codes have no order.
    double mean = 0, shared = 0;
    for (size_t i = 0; i < bytes.size(); ++i) mean += bytes[i] = examples.inputs[i][byte];
    mean /= static_cast<double>(bytes.size());
    const double deviation = std::sqrt(variance_of(bytes));
    for (size_t c = 0; c < outputs; ++c) {
      covariances[c] = 0;
      for (size_t i = 0; i < bytes.size(); ++i)
        covariances[c] += (bytes[i] - mean) * contributions.at(i, features.of_byte[byte], c);
      shared += outputs > 1 ? covariances[c] / static_cast<double>(outputs) : 0;
    }
    for (size_t c = 0; c < outputs && deviation > 0; ++c)
      evidence[c][byte] = static_cast<float>((covariances[c] - shared) / deviation / bytes.size());
  }
  return evidence;
}

Json evidence_view(const Model& model, const Explainer& explainer, const Examples& examples,
                   Workers& workers) {
  const Features& features = explainer.features();
  const Examples sample = spread_sample(
      examples, std::clamp(kMostContributions / (features.size() * model.schema.outputs()),
                           kFewestEvidenceRows, kMostEvidenceRows));
  const std::vector<std::vector<float>> evidence = features.kind == Features::Kind::kColumns
                                                       ? column_evidence(explainer, sample, workers)
                                                       : find_evidence(model, sample, workers);
  Json view = Json::array();
  for (size_t c = 0; c < std::min(evidence.size(), kMostClassesDrawn); ++c)
    view.push_back(signed_view(features, evidence[c]));
  return view;
}

// Each stride with the number of loops that have it, the commonest first.
Json strides_view(const Program& program) {
  std::map<int32_t, size_t> loops;
  for (size_t index = 0; index < program.strand_count(); ++index) {
    const Strand strand = program.strand(index);
    for (const Instruction& in : strand.code) {
      if (is_counted(in.op)) ++loops[in.b];
    }
  }
  std::vector<std::pair<int32_t, size_t>> strides(loops.begin(), loops.end());
  std::ranges::stable_sort(strides, std::greater(), [](const auto& entry) { return entry.second; });
  strides.resize(std::min(strides.size(), kMostStrides));
  return strides;
}

// What it gives where no rule holds, in the units of the rules.
Json base_view(const Scorecard& card, const Schema& schema) {
  Json view = Json::array();
  for (const int32_t points : card.base) {
    const double tally = static_cast<double>(points) * Scorecard::tally_per_point(schema);
    view.push_back(schema.is_regression() ? schema.units.target(tally / kTallyPerScore) : tally);
  }
  return view;
}

void add_insides(const Model& model, const ProgramModel& program, const Features& features,
                 const Summary& summary, Json& view) {
  if (features.kind == Features::Kind::kPicture)
    view["strides"] = strides_view(Program(program.bytecode));
  if (is_readable(program)) {
    view["listing"] = decompile(model);
    if (const std::optional<Scorecard> card = Scorecard::parse(program.bytecode, model.schema))
      view["base"] = base_view(*card, model.schema);
    return;
  }
  std::vector<size_t> strands;
  for (const Rule& rule : summary.rules) {
    if (rule.strand && std::ranges::count(strands, *rule.strand) == 0)
      strands.push_back(*rule.strand);
  }
  for (const std::string& listing : strand_listings(model, strands))
    view["strands"].push_back(listing.substr(0, kLongestListing));
}

void add_insides(const Model& /*model*/, const NetworkModel& network, const Features& features,
                 const Summary& /*summary*/, Json& view) {
  const Layer& first = network.network.layers().front();
  view["units"] = first.outputs;
  std::vector<float> weights(first.inputs);
  for (size_t unit = 0; unit < std::min(first.outputs, kMostUnitsDrawn); ++unit) {
    for (size_t i = 0; i < weights.size(); ++i)
      weights[i] = network.weights[i * first.outputs + unit];
    view["first_layer"].push_back(signed_view(features, weights));
  }
}

}  // namespace

Json reliance_view(const Model& model, const Explainer& explainer, const Examples& examples,
                   bool has_learned_data, Workers& workers) {
  const Features& features = explainer.features();
  const auto* program = std::get_if<ProgramModel>(&model.evolved);
  const bool shows_all = program != nullptr && is_readable(*program);
  // Its own summary is already of that data, but has only the strongest rules.
  const bool keeps_own =
      examples.size() == 0 || (has_learned_data && !model.summary.empty() && !shows_all);
  const Summary summary =
      keeps_own ? explainer.summary(workers)
                : explainer.summarize(examples, workers, shows_all ? kReadableBytes : kUsualRules);
  Json view = summary_json(model, summary);
  if (examples.size() > 1) view["evidence"] = evidence_view(model, explainer, examples, workers);
  std::visit([&](const auto& kind) { add_insides(model, kind, features, summary, view); },
             model.evolved);
  return view;
}

}  // namespace ratoon
