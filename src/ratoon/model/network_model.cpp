#include "ratoon/model/network_model.h"

#include <cmath>

#include "ratoon/base/error.h"
#include "ratoon/network/pass.h"

namespace ratoon {
namespace {

// What one thread needs to work on a block.
struct BlockWorkspace {
  std::optional<InputBatch> batch;
  std::optional<Pass> pass;
  std::vector<float> scores;  // A row for each example.
};

void run_members(const NetworkModel& model, BlockWorkspace& workspace) {
  const size_t classes = model.network.classes();
  workspace.scores.assign(kBlockExamples * classes, 0);
  alignas(64) int32_t picks[kBlockExamples];
  for (size_t member = 0; member < model.member_count(); ++member) {
    const float* weights = &model.weights[member * model.network.weight_count()];
    workspace.pass->begin(workspace.batch->by_example(0), weights);
    workspace.pass->finish(weights);
    if (model.member_count() == 1) break;
    workspace.pass->pick(picks);
    for (size_t i = 0; i < kBlockExamples; ++i) ++workspace.scores[i * classes + picks[i]];
  }
  if (model.member_count() > 1) return;
  // Of two classes, the first scores 0.
  const size_t outputs = model.network.layers().back().outputs;
  transpose(workspace.pass->outputs(model.network.layers().size() - 1), kBlockExamples, outputs,
            kBlockExamples, &workspace.scores[classes - outputs], classes);
}

// Calls use(workspace, first, count) for each block of examples, once the members have run on it.
// With `result`, ranks share the blocks.
template <class Use>
void for_each_block(const NetworkModel& model, std::span<const uint8_t* const> inputs,
                    Workers& workers, Use use,
                    const std::function<void(size_t, State&)>& result = {}) {
  std::vector<BlockWorkspace> workspaces(workers.count());
  const auto run_block = [&](size_t block, size_t worker) {
    const size_t first = block * kBlockExamples;
    const auto examples = inputs.subspan(first, std::min(kBlockExamples, inputs.size() - first));
    BlockWorkspace& workspace = workspaces[worker];
    if (!workspace.pass) workspace.pass.emplace(model.network);
    if (!workspace.batch || workspace.batch->size() != examples.size())
      workspace.batch.emplace(model.coding, examples.size());
    workspace.batch->load(0, examples);
    run_members(model, workspace);
    use(workspace, first, examples.size());
  };
  const size_t blocks = divide_rounding_up(inputs.size(), kBlockExamples);
  result ? workers.share_out(blocks, run_block, result) : workers.for_each(blocks, run_block);
}

uint8_t pick_of(const BlockWorkspace& workspace, size_t example) {
  const size_t classes = workspace.scores.size() / kBlockExamples;
  const std::span row(&workspace.scores[example * classes], classes);
  return std::ranges::max_element(row) - row.begin();
}

template <class Enum>
Enum named(const Archive& archive, const std::string& key,
           std::span<const std::string_view> names) {
  const auto found = std::ranges::find(names, archive.text(key));
  if (found == names.end())
    throw InputError("this Ratoon knows no {} '{}'", key, archive.text(key));
  return static_cast<Enum>(found - names.begin());
}

Buffer<float> unpack(const PackedWeights& packed, const Network& network) {
  const size_t members = packed.steps.size() / network.layers().size();
  if (packed.steps.size() != members * network.layers().size() ||
      packed.biases.size() != members * network.unit_count() ||
      packed.multiples.size() + packed.biases.size() != members * network.weight_count()) {
    throw InputError("damaged: its multiples, steps and biases do not fit its layers");
  }
  Buffer<float> weights(members * network.weight_count());
  float* next = weights.data();
  const int8_t* multiple = packed.multiples.data();
  const float* biases = packed.biases.data();
  for (size_t i = 0; i < packed.steps.size(); ++i) {
    const Layer& layer = network.layers()[i % network.layers().size()];
    for (size_t left = layer.inputs * layer.outputs; left > 0; --left) {
      *next++ = packed.steps[i] * *multiple++;
    }
    next = std::copy_n(biases, layer.outputs, next);
    biases += layer.outputs;
  }
  return weights;
}

}  // namespace

Verdicts NetworkModel::judge(std::span<const uint8_t* const> inputs,
                             std::span<const int32_t> labels, Fitness fitness,
                             Workers& workers) const {
  Verdicts verdicts(inputs.size());
  const auto judge_block = [&](const BlockWorkspace& workspace, size_t first, size_t count) {
    for (size_t i = first; i < first + count; ++i) {
      verdicts.picks[i] = pick_of(workspace, i - first);
      verdicts.losses[i] = verdicts.picks[i] != labels[i];
    }
    if (member_count() == 1)
      workspace.pass->judge(fitness, &labels[first], &verdicts.losses[first],
                            &verdicts.picks[first]);
  };
  for_each_block(*this, inputs, workers, judge_block, [&](size_t block, State& state) {
    state.same_size(std::span(&verdicts.losses[block * kBlockExamples], kBlockExamples));
    state.same_size(std::span(&verdicts.picks[block * kBlockExamples], kBlockExamples));
  });
  return verdicts;
}

Answers NetworkModel::answer(const Schema& schema, std::span<const uint8_t* const> inputs,
                             Scores scores, Workers& workers) const {
  const size_t kept = scores == Scores::kInclude ? schema.outputs() : 0;
  Answers answers{Predictions(inputs.size()), std::vector<float>(inputs.size() * kept)};
  for_each_block(
      *this, inputs, workers, [&](const BlockWorkspace& workspace, size_t first, size_t count) {
        for (size_t i = 0; i < count; ++i) answers.picks[first + i] = pick_of(workspace, i);
        std::copy_n(workspace.scores.begin(), count * kept, answers.scores.begin() + first * kept);
      });
  return answers;
}

PackedWeights NetworkModel::pack() const {
  const float limit = largest_multiple(weight_type);
  PackedWeights packed;
  const float* next = weights.data();
  for (size_t member = 0; member < member_count(); ++member) {
    for (const Layer& layer : network.layers()) {
      const std::span<const float> rounded(next, layer.inputs * layer.outputs);
      float largest = 0;
      for (const float weight : rounded) largest = std::fmax(largest, std::abs(weight));
      const float step = packed.steps.emplace_back(largest / limit);
      for (const float weight : rounded) {
        const float multiple = std::round(weight / step);
        packed.multiples.push_back(std::abs(multiple) <= limit ? multiple : 0);
      }
      packed.biases.insert(packed.biases.end(), next + rounded.size(), next + layer.size());
      next += layer.size();
    }
  }
  return packed;
}

void NetworkModel::store(Archive& archive) const {
  archive.set_text("hidden", hidden_text(network.hidden()));
  archive.set_text("activation",
                   std::string(kActivationNames[static_cast<size_t>(network.activation())]));
  archive.set_text("weight_type", std::string(kWeightTypeNames[static_cast<size_t>(weight_type)]));
  archive.set_array<uint8_t>("input_zeros", coding.zeros);
  archive.set_array<float>("input_scale", {&coding.scale, 1});
  if (weight_type == WeightType::kFloat) return archive.set_array<float>("weights", weights);
  const PackedWeights packed = pack();
  archive.set_array<int8_t>("multiples", packed.multiples);
  archive.set_array<float>("steps", packed.steps);
  archive.set_array<float>("biases", packed.biases);
}

NetworkModel NetworkModel::restore(const Archive& archive, const Schema& schema) {
  std::vector<size_t> hidden;
  const size_t width = schema.unpacked().width();
  const Bytes zeros = archive.array<uint8_t>("input_zeros");
  const std::vector<float> scale = archive.array<float>("input_scale");
  if (!parse_hidden(archive.text("hidden"), hidden) || zeros.size() != width || scale.size() != 1 ||
      !std::isnormal(scale[0]) || scale[0] < 0) {
    throw InputError("damaged: its layers or the coding of its inputs are impossible");
  }
  NetworkModel model{Network(width, hidden, schema.outputs(),
                             named<Activation>(archive, "activation", kActivationNames)),
                     {zeros, scale[0], schema.encoding.category_counts()},
                     named<WeightType>(archive, "weight_type", kWeightTypeNames),
                     {}};
  Buffer<float>& weights = model.weights;
  if (model.weight_type == WeightType::kFloat) {
    const std::vector<float> stored = archive.array<float>("weights");
    weights.resize(stored.size());
    std::ranges::copy(stored, weights.begin());
  } else {
    weights = unpack({archive.array<int8_t>("multiples"), archive.array<float>("steps"),
                      archive.array<float>("biases")},
                     model.network);
  }
  if (weights.empty() || weights.size() % model.network.weight_count() != 0) {
    throw InputError("damaged: it has {} weights, but its layers take {}", weights.size(),
                     model.network.weight_count());
  }
  return model;
}

}  // namespace ratoon
