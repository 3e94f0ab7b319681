#include "ratoon/model/network_classifier.h"

#include <cmath>

#include "ratoon/base/error.h"
#include "ratoon/network/pass.h"

namespace ratoon {
namespace {

// What one thread needs to classify a block.
struct Desk {
  std::optional<InputBatch> batch;
  std::optional<Pass> pass;
  std::vector<uint32_t> votes;
};

void hold_vote(const NetworkClassifier& voters, Desk& desk, int32_t* winners) {
  const size_t classes = voters.network.classes();
  desk.votes.assign(kBlockExamples * classes, 0);
  alignas(64) int32_t picks[kBlockExamples];
  for (size_t member = 0; member < voters.member_count(); ++member) {
    const float* weights = &voters.weights[member * voters.network.weight_count()];
    desk.pass->begin(desk.batch->by_example(0), weights);
    desk.pass->finish(weights);
    desk.pass->pick(picks);
    for (size_t i = 0; i < kBlockExamples; ++i) {
      uint32_t* votes = &desk.votes[i * classes];
      if (++votes[picks[i]] > votes[winners[i]]) winners[i] = picks[i];
    }
  }
}

template <class Enum>
Enum named(const Archive& archive, const std::string& key,
           std::span<const std::string_view> names) {
  const auto found = std::ranges::find(names, archive.text(key));
  if (found == names.end())
    throw InputError("this Ratoon knows no {} '{}'", key, archive.text(key));
  return static_cast<Enum>(found - names.begin());
}

// Rounded weights as they are stored. Each list runs through every layer of every member.
struct Packed {
  std::vector<int8_t> multiples;
  std::vector<float> steps, biases;
};

Packed pack(const NetworkClassifier& classifier) {
  const float limit = largest_multiple(classifier.weight_type);
  Packed packed;
  const float* next = classifier.weights.data();
  for (size_t member = 0; member < classifier.member_count(); ++member) {
    for (const Layer& layer : classifier.network.layers()) {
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

Buffer<float> unpack(const Packed& packed, const Network& network) {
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

Verdicts NetworkClassifier::judge(std::span<const uint8_t* const> inputs,
                                  std::span<const int32_t> labels, Fitness fitness,
                                  Workers& workers) const {
  Verdicts verdicts(inputs.size());
  std::vector<Desk> desks(workers.count());
  const size_t blocks = divide_rounding_up(inputs.size(), kBlockExamples);
  workers.for_each(blocks, [&](size_t block, size_t worker) {
    const size_t first = block * kBlockExamples;
    const auto examples = inputs.subspan(first, std::min(kBlockExamples, inputs.size() - first));
    Desk& desk = desks[worker];
    if (!desk.pass) desk.pass.emplace(network);
    if (!desk.batch || desk.batch->size() != examples.size()) {
      desk.batch.emplace(coding, examples.size());
    }
    desk.batch->load(0, examples);
    int32_t* picks = &verdicts.picks[first];
    hold_vote(*this, desk, picks);
    if (labels.empty()) return;
    if (member_count() == 1) {
      return desk.pass->judge(fitness, &labels[first], &verdicts.losses[first], picks);
    }
    for (size_t i = first; i < first + examples.size(); ++i) {
      verdicts.losses[i] = verdicts.picks[i] != labels[i];
    }
  });
  return verdicts;
}

Predictions NetworkClassifier::predict(const Schema& /*schema*/,
                                       std::span<const uint8_t* const> inputs,
                                       Workers& workers) const {
  const Verdicts verdicts = judge(inputs, {}, Fitness::kAccuracy, workers);
  return {verdicts.picks.begin(), verdicts.picks.begin() + inputs.size()};
}

void NetworkClassifier::store(Archive& archive) const {
  archive.set_text("hidden", hidden_text(network.hidden()));
  archive.set_text("activation",
                   std::string(kActivationNames[static_cast<size_t>(network.activation())]));
  archive.set_text("weight_type", std::string(kWeightTypeNames[static_cast<size_t>(weight_type)]));
  archive.set_array<uint8_t>("input_zeros", coding.zeros);
  archive.set_array<float>("input_scale", {&coding.scale, 1});
  if (weight_type == WeightType::kFloat) return archive.set_array<float>("weights", weights);
  const Packed packed = pack(*this);
  archive.set_array<int8_t>("multiples", packed.multiples);
  archive.set_array<float>("steps", packed.steps);
  archive.set_array<float>("biases", packed.biases);
}

NetworkClassifier NetworkClassifier::restore(const Archive& archive, const Schema& schema) {
  std::vector<size_t> hidden;
  const size_t width = element_count(schema.shape);
  const Bytes zeros = archive.array<uint8_t>("input_zeros");
  const std::vector<float> scale = archive.array<float>("input_scale");
  if (!parse_hidden(archive.text("hidden"), hidden) || schema.classes.size() < 2 ||
      zeros.size() != width || scale.size() != 1 || !std::isnormal(scale[0]) || scale[0] < 0) {
    throw InputError("damaged: its layers or the coding of its inputs are impossible");
  }
  NetworkClassifier classifier{Network(width, hidden, schema.classes.size(),
                                       named<Activation>(archive, "activation", kActivationNames)),
                               {zeros, scale[0]},
                               named<WeightType>(archive, "weight_type", kWeightTypeNames),
                               {}};
  Buffer<float>& weights = classifier.weights;
  if (classifier.weight_type == WeightType::kFloat) {
    const std::vector<float> stored = archive.array<float>("weights");
    weights.resize(stored.size());
    std::ranges::copy(stored, weights.begin());
  } else {
    weights = unpack({archive.array<int8_t>("multiples"), archive.array<float>("steps"),
                      archive.array<float>("biases")},
                     classifier.network);
  }
  if (weights.empty() || weights.size() % classifier.network.weight_count() != 0) {
    throw InputError("damaged: it has {} weights, but its layers take {}", weights.size(),
                     classifier.network.weight_count());
  }
  return classifier;
}

}  // namespace ratoon
