#include "ratoon/explain/explainer.h"

#include <numeric>

#include "ratoon/base/category_codes.h"
#include "ratoon/base/memory.h"
#include "ratoon/base/random.h"
#include "ratoon/data/prepare/row_keys.h"
#include "ratoon/explain/kernels.h"
#include "ratoon/explain/permutation.h"
#include "ratoon/explain/rules.h"

namespace ratoon {

using namespace explain;

namespace {

// Fewer rows than this say less of a model than its own summary does.
constexpr size_t kFewestRows = 20;
// Honest test data often shares a few rows with the training data.
constexpr double kMostTrainedShare = 0.05;
constexpr size_t kMadeUpRows = 256;
// A trial that runs a whole model costs as much as a prediction, so all of them together get about
// this many rows. In training they get a share of its rows, or what so many steps pay for.
constexpr size_t kWholeRuns = 6144, kTrainingRowsPerRun = 8;
constexpr double kFreeSteps = 1e9;
// Local trials are cheap, and are limited by the scores that must be judged.
constexpr size_t kJudgedScores = size_t{1} << 18, kMostShuffledRows = 2048;
// Past this many draws of each row, more tell nothing new.
constexpr size_t kMostDraws = 16;
// Rules are counted on at most this many bytes of training rows.
constexpr size_t kCountedBytes = size_t{1} << 23;
// Running a whole model for each of more features would take longer than training did.
constexpr size_t kMostFeaturesRunWhole = 256;

std::vector<const uint8_t*> sample_rows(Rows rows, size_t count) {
  std::vector<const uint8_t*> sample;
  for (const size_t place : sample_places(rows.size(), count)) sample.push_back(rows[place]);
  return sample;
}

// Numbers fall in each bin alike, common categories are likelier, and bytes wander.
Examples made_up_rows(const Subject& subject) {
  constexpr int kLongestStride = 48;
  const Encoding& encoding = subject.model.schema.encoding;
  const size_t width = subject.typical_row.size();
  const auto bytes = std::make_shared<Bytes>(kMadeUpRows * width);
  Examples examples{.width = width, .owner = bytes};
  Random random(0, "made-up rows");
  for (uint8_t* row = bytes->data(); examples.size() < kMadeUpRows; row += width) {
    examples.inputs.push_back(row);
    const bool is_table = subject.features.kind == Features::Kind::kColumns;
    for (size_t i = 0; i < width; ++i) {
      row[i] =
          is_table || i == 0
              ? random.below(256)
              : std::clamp(row[i - 1] + random.between(-kLongestStride, kLongestStride), 0, 255);
    }
    for (size_t column = 0; is_table && !encoding.empty() && column < subject.groups.size();
         ++column) {
      std::vector<std::pair<size_t, uint8_t>> codes;
      for (const size_t i : subject.groups[column].bytes) {
        const Input& input = encoding.inputs[i];
        const Scale* scale = input.kind == Input::kLevel ? &encoding.scales[input.scale] : nullptr;
        row[i] = scale != nullptr && input.tail == 0
                     ? scale->level_of_bin(random.below(scale->cuts.size() + 1))
                     : input.fallback;
        for (size_t k = 0; k < input.categories.size(); ++k)
          codes.emplace_back(i, category_code(k, input.categories.size()));
      }
      if (codes.empty()) continue;
      const auto [byte, code] = codes[random.below(random.below(codes.size()) + 1)];
      row[byte] = code;
    }
  }
  return examples;
}

}  // namespace

struct Explainer::Inside {
  struct Plan {
    Rows counted;
    const Examples* shuffled;  // If null, the stored importances stand.
    size_t whole_runs, rules;
    bool finds_means = false;
  };

  const Subject subject;
  const std::unique_ptr<Attribution> attribution = make_attribution(subject);
  const std::optional<Summary> stored = stored_summary(subject.model, subject.features);

  // For each feature, then each output, then each row.
  std::vector<float> shares_of(Rows rows, Workers& workers) const {
    std::vector<float> all(subject.features.size() * subject.outputs() * rows.size());
    attribution->share(rows, workers,
                       [&](size_t first, size_t count, const float* shares, size_t stride) {
                         for (size_t i = 0; i * rows.size() < all.size(); ++i)
                           std::copy_n(shares + i * stride, count, &all[i * rows.size() + first]);
                       });
    return all;
  }

  Summary summarize(const Plan& plan, Workers& workers) const {
    const size_t groups = subject.groups.size();
    const bool is_local = attribution->is_local();
    const size_t unit = is_local ? kLanes : kStripLanes;
    const auto in_units = [&](size_t count) {
      return std::max((count + unit / 2) / unit, size_t{1}) * unit;
    };
    // A table's voter reads a few columns, but a picture's reads a third of the regions.
    const size_t most_rows = subject.features.kind == Features::Kind::kColumns
                                 ? kMostShuffledRows
                                 : kMostShuffledRows / 4;
    const size_t shuffled = in_units(std::min(
        is_local ? std::min(kJudgedScores / (groups * subject.outputs()), most_rows)
                 : plan.whole_runs / groups,
        kMostDraws * (plan.shuffled != nullptr ? plan.shuffled->size() : plan.counted.size())));
    const std::vector<const uint8_t*> sample =
        sample_rows(plan.counted, is_local ? kLanes : in_units(shuffled / 4));
    require_memory(4.0 * groups * subject.outputs() * shuffled, "the shuffled rows' scores");

    Summary summary = plan.shuffled != nullptr ? Summary() : *stored;
    summary.rows = plan.counted.size();
    if (plan.shuffled != nullptr) {
      summary.shuffled_rows = std::min(shuffled, plan.shuffled->size());
      summary.has_targets = !plan.shuffled->labels.empty();
      summary.importances =
          find_importances(subject, *attribution, *plan.shuffled, shuffled, workers);
    }
    summary.effects = find_effects(subject, *attribution, sample, summary.importances, workers);
    const std::vector<float> shares =
        plan.finds_means || !subject.terms ? shares_of(sample, workers) : std::vector<float>();
    for (auto row = shares.begin(); row != shares.end() && plan.finds_means;
         row += std::ssize(sample))
      summary.means.push_back(
          std::lround(std::reduce(row, row + std::ssize(sample), 0.0) / sample.size()));
    summary.rule_count = subject.terms ? subject.terms->all.size() : 0;
    summary.rules = subject.terms
                        ? strongest_terms(subject, sample, plan.counted, plan.rules, workers)
                        : strongest_thresholds(subject, sample, shares, plan.counted, plan.rules);
    const Schema& schema = subject.model.schema;
    for (Rule& rule : summary.rules) {
      if (schema.is_regression()) rule.adds[0] *= schema.units.spread / kTallyPerScore;
    }
    return summary;
  }

  bool has_learned_from(const Dataset& data, const Examples& examples, Workers& workers) const {
    const TrainedRows& trained = subject.model.trained_rows;
    return !trained.empty() &&
           trained.count_among(
               row_keys(data, subject.model.schema, trained.ignored_columns, workers),
               examples.rows) >= kMostTrainedShare * examples.size();
  }
};

Explainer::Explainer(const Model& model) {
  if (model.schema.is_one_class())
    throw InputError("a one-class model is only a detector, and has no votes to explain");
  inside_.reset(new Inside{{model}});
}

Explainer::~Explainer() = default;

const Features& Explainer::features() const { return inside_->subject.features; }

Summary Explainer::summary(Workers& workers, size_t rules) const {
  Summary summary = inside_->stored ? *inside_->stored
                                    : summarize(made_up_rows(inside_->subject), workers, rules);
  if (!inside_->stored) summary.source = summary.rows_source = "made-up";
  summary.rules.resize(std::min(summary.rules.size(), rules));
  return summary;
}

Summary Explainer::summarize(const Examples& examples, Workers& workers, size_t rules) const {
  Summary summary = inside_->summarize({examples.inputs, &examples, kWholeRuns, rules}, workers);
  summary.source = summary.rows_source = "given";
  return summary;
}

Summary Explainer::summarize(Dataset& data, const Examples& inputs, Workers& workers,
                             size_t rules) const {
  if (inputs.size() < kFewestRows) return summary(workers, rules);
  Examples shuffled = inputs;
  if (data.target) {
    try {
      MatchedExamples matched = match_targets(data, inside_->subject.model.schema.classes);
      attach_inputs(matched.known, inputs);
      if (matched.known.size() >= kFewestRows) shuffled = std::move(matched.known);
    } catch (const InputError& error) {
      data.notes.push_back(fmt::format("its target is not used: {}", error.what()));
    }
  }
  const bool is_learned = inside_->has_learned_from(data, shuffled, workers);
  const bool keeps_stored = is_learned && inside_->stored && inside_->stored->source == "held-out";
  Summary summary = inside_->summarize(
      {inputs.inputs, keeps_stored ? nullptr : &shuffled, kWholeRuns, rules}, workers);
  if (!keeps_stored) summary.source = is_learned ? "training" : "given";
  summary.rows_source = "given";
  return summary;
}

std::string Explainer::summary_to_store(const Examples& training, const Examples& held_out,
                                        Workers& workers) const {
  const Subject& subject = inside_->subject;
  if (!inside_->attribution->is_local() && subject.groups.size() > kMostFeaturesRunWhole) return "";
  // A program of any other form may run for long.
  double steps = subject.terms ? 1 : kFreeSteps;
  for (size_t i = 0; subject.terms && i < subject.terms->all.size(); ++i)
    steps += static_cast<double>(subject.terms->all[i].sensor.passes()) *
             subject.terms->all[i].sensor.length;
  const size_t earned = training.size() / kTrainingRowsPerRun;
  const size_t runs = std::min<double>(kWholeRuns, std::max<double>(earned, kFreeSteps / steps));
  const Rows counted = lanes_of<const uint8_t*>(training.inputs, 0,
                                                std::max(kLanes, kCountedBytes / training.width));
  const bool holds_out = held_out.size() >= kFewestRows;
  Summary summary = inside_->summarize(
      {counted, holds_out ? &held_out : &training, runs, kUsualRules, true}, workers);
  summary.source = holds_out ? "held-out" : "training";
  summary.rows_source = "training";
  return stored_text(subject.model, summary);
}

Contributions Explainer::contributions(Rows inputs, Workers& workers) const {
  const Subject& subject = inside_->subject;
  const size_t rows = inputs.size(), features = subject.features.size(),
               outputs = subject.outputs();
  require_memory(4.0 * rows * features * outputs, "the rows' contributions");
  const std::vector<int32_t> means =
      inside_->stored ? inside_->stored->means : std::vector<int32_t>(features * outputs);
  Answers answers = points_of(subject.model, inputs, workers);
  Contributions result{rows,
                       features,
                       outputs,
                       std::move(answers.picks),
                       {},
                       std::vector<int32_t>(rows * outputs),
                       Buffer<int32_t>(rows * features * outputs)};
  for (size_t output = 0; const float points : inside_->attribution->base(workers)) {
    double base = points;
    for (size_t feature = 0; feature < features; ++feature)
      base += means[feature * outputs + output];
    result.base.push_back(std::lrint(std::fmax(INT32_MIN, std::fmin(base, INT32_MAX))));
    ++output;
  }
  inside_->attribution->share(
      inputs, workers, [&](size_t first, size_t count, const float* shares, size_t stride) {
        std::vector<int32_t> rest(count * outputs);
        round_points(&answers.scores[first * outputs], 0, rest.size(),
                     &result.scores[first * outputs], rest.data());
        for (size_t output = 0; output < outputs; ++output) {
          for (size_t i = 0, at = first * outputs + output; i < count; ++i, at += outputs)
            rest[i] = static_cast<int32_t>(int64_t{result.scores[at]} - result.base[output]);
          int32_t* const points = &result.points[output * rows + first];
          for (size_t feature = 0, at = output; feature < features; ++feature, at += outputs)
            round_points(shares + at * stride, means[at], count, points + feature * outputs * rows,
                         rest.data());
          // What rounding has left over goes to the first feature that has a share at all.
          for (size_t i = 0; i < count; ++i) {
            size_t feature = 0;
            while (rest[i] != 0 && feature + 1 < features &&
                   points[feature * outputs * rows + i] == 0)
              ++feature;
            int32_t& taker = points[feature * outputs * rows + i];
            taker = static_cast<int32_t>(int64_t{taker} + rest[i]);
          }
        }
      });
  return result;
}

std::vector<std::vector<float>> find_evidence(const Model& model, const Examples& examples,
                                              Workers& workers) {
  const size_t outputs = model.schema.outputs(), width = model.schema.width();
  const std::vector<const uint8_t*> rows =
      sample_rows(examples.inputs, std::min(examples.size(), kMostShuffledRows));
  const std::vector<float> points = points_of(model, rows, workers).scores;
  std::vector<std::vector<float>> evidence(outputs, std::vector<float>(width));
  workers.for_each(outputs, [&](size_t output, size_t /*worker*/) {
    std::vector<double> leads;
    for (auto own = points.begin(); own != points.end(); own += outputs)
      leads.push_back(own[output] -
                      (outputs > 1 ? std::reduce(own, own + outputs, 0.0) / outputs : 0));
    const double mean = std::reduce(leads.begin(), leads.end()) / leads.size();
    for (size_t row = 0; row < rows.size(); ++row) {
      const float factor = (leads[row] - mean) / rows.size() / kTallyPerScore;
      for (size_t byte = 0; byte < width; ++byte)
        evidence[output][byte] += factor * rows[row][byte];
    }
  });
  return evidence;
}

}  // namespace ratoon
