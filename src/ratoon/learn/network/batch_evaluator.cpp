#include "ratoon/learn/network/batch_evaluator.h"

#include <cmath>

#include "ratoon/base/memory.h"
#include "ratoon/network/gradient.h"

namespace ratoon {
namespace {

const NetworkModel* starting_network(const Task& task, const Network& wanted) {
  if (!task.start) return nullptr;
  const auto* start = std::get_if<NetworkModel>(&task.start->evolved);
  if (start == nullptr) throw InputError("start-from: the model is a program, not a network");
  if (start->network.hidden() != wanted.hidden() ||
      start->network.activation() != wanted.activation()) {
    throw InputError("start-from: the model needs --hidden {} --activation {}",
                     hidden_text(start->network.hidden()),
                     kActivationNames[static_cast<size_t>(start->network.activation())]);
  }
  return start;
}

InputCoding coding_for(const Task& task, size_t width, Inputs kind) {
  // Codes of categories are unpacked for only so many bytes of examples.
  constexpr size_t kMostUnpackedBytes = size_t{1} << 24;
  InputCoding plain = InputCoding::plain(width);
  plain.category_counts = task.schema.encoding.category_counts();
  if (kind == Inputs::kPlain) return plain;
  std::span<const uint8_t* const> inputs = task.training.inputs;
  std::vector<Bytes> rooms(
      plain.category_counts.empty() ? 0 : std::min(inputs.size(), 1 + kMostUnpackedBytes / width));
  std::vector<const uint8_t*> unpacked(rooms.size());
  for (size_t i = 0; i < rooms.size(); ++i) unpacked[i] = plain.unpacked(inputs[i], rooms[i]);
  if (!rooms.empty()) inputs = unpacked;
  InputCoding coding =
      (kind == Inputs::kStandard ? InputCoding::standard : InputCoding::centred)(inputs, width);
  coding.category_counts = std::move(plain.category_counts);
  return coding;
}

}  // namespace

Buffer<int32_t> kernel_labels(const Examples& examples, TargetUnits units) {
  if (examples.targets.empty()) return padded_labels(examples.labels);
  std::vector<float> scores(examples.size());
  std::ranges::transform(examples.targets, scores.begin(),
                         [&](double target) { return units.score(target); });
  return padded_labels(scores);
}

BatchEvaluator::BatchEvaluator(const Task& task, NetworkOptions settled_options, Workers& threads)
    : options(std::move(settled_options)),
      seed(task.seed),
      network(task.schema.unpacked().width(), options.hidden, task.schema.outputs(),
              options.activation),
      coding(task.start ? starting_network(task, network)->coding
                        : coding_for(task, network.layers().front().inputs, options.inputs)),
      workers(threads),
      training_(task.training),
      start_(starting_network(task, network)),
      units_(task.schema.units),
      inputs_(checked_batch_size()),
      batch_(coding, inputs_.size()) {
  while (workspaces_.size() < workers.count()) {
    workspaces_.push_back({Pass(network), Verdicts(batch_.size()), {}});
  }
}

size_t BatchEvaluator::checked_batch_size() const {
  require_room(0);
  return std::min(*options.batch, training_.size());
}

void BatchEvaluator::require_room(double bytes) const {
  // The weights, their averages, the candidates and the best so far.
  constexpr double kCopies = 8;
  const size_t examples = std::min(*options.batch, training_.size());
  const double weights = sizeof(float) * static_cast<double>(network.weight_count());
  const double per_thread =
      2 * Pass::memory(network) + InputBatch::memory(coding.zeros.size(), kBlockExamples) + weights;
  require_memory(bytes + kCopies * weights + workers.count() * per_thread +
                     InputBatch::memory(coding.zeros.size(), examples) +
                     Gradient::memory(network, examples),
                 fmt::format("a population of {} with {} weights each, on batches of {},",
                             *options.population, network.weight_count(), examples));
}

void BatchEvaluator::initialize(std::span<float> weights, Random& random) const {
  if (start_ != nullptr) {
    std::copy_n(&start_->weights[random.below(start_->member_count()) * weights.size()],
                weights.size(), weights.begin());
    return;
  }
  Noise(random).draw(Noise::Law::kUniform, 0, weights);
  for (const Layer& layer : network.layers()) {
    // Sums then start with a deviation near 1, or near 1/2 in the first layer.
    double length = layer.offset == 0 ? 2 * InputCoding::kTypicalLength
                                      : std::sqrt(static_cast<double>(layer.rows()) / 2);
    // Accuracy and F1 cannot lead to a class that is never picked, so where weights are what
    // varies, all classes start nearly level.
    if (layer.activation == Activation::kNone && options.fitness != Fitness::kCrossEntropy &&
        options.perturbation != Perturbation::kUnits) {
      length *= 20;
    }
    const auto high = static_cast<float>(options.initial_high.value_or(std::sqrt(3.0) / length));
    const auto low = static_cast<float>(options.initial_low.value_or(-high));
    for (float& weight : weights.subspan(layer.offset, layer.size())) {
      weight = low + (high - low) * weight;
    }
  }
}

std::vector<float> BatchEvaluator::first_centre() const {
  std::vector<float> weights(network.weight_count());
  Random random(seed, "initial weights");
  initialize(weights, random);
  return weights;
}

void BatchEvaluator::draw(size_t generation) {
  Random random(seed, "mini-batch", generation);
  const bool takes_all = inputs_.size() == training_.size();
  std::vector<uint32_t> chosen(inputs_.size());
  std::array<uint32_t, kMaxClasses + 1> starts{};
  for (size_t i = 0; i < chosen.size(); ++i) {
    chosen[i] = takes_all ? i : random.below(training_.size());
    ++starts[training_.labels[chosen[i]] + 1];
  }
  // Examples of one class have their zeros in the same places, so they go side by side.
  for (size_t label = 1; label < network.classes(); ++label) starts[label] += starts[label - 1];
  chosen_.resize(chosen.size());
  for (const uint32_t example : chosen) chosen_[starts[training_.labels[example]]++] = example;
  Examples examples = training_.at(chosen_);
  labels_ = kernel_labels(examples, units_);
  inputs_ = std::move(examples.inputs);
}

void BatchEvaluator::load_all() {
  workers.for_each(batch_.block_count(), [&](size_t block, size_t /*worker*/) { load(block); });
}

const float* BatchEvaluator::rounded(std::span<const float> weights, Buffer<float>& scratch) const {
  if (options.weights == WeightType::kFloat) return weights.data();
  scratch.resize(weights.size());
  round_weights(network, options.weights, weights, scratch);
  return scratch.data();
}

double BatchEvaluator::loss(std::span<const float> weights, size_t worker) {
  const float* used = rounded(weights, workspaces_[worker].rounded);
  const auto make_pass = [&](size_t block, Pass& pass) {
    pass.begin(batch_.by_example(block), used);
    pass.finish(used);
  };
  return loss(make_pass, worker);
}

double BatchEvaluator::loss(const std::function<void(size_t, Pass&)>& make_pass, size_t worker) {
  Workspace& workspace = workspaces_[worker];
  for (size_t block = 0; block < batch_.block_count(); ++block) {
    const size_t first = block * kBlockExamples;
    make_pass(block, workspace.pass);
    workspace.pass.judge(options.fitness, labels(block), &workspace.verdicts.losses[first],
                         &workspace.verdicts.picks[first]);
  }
  return workspace.verdicts.loss(options.fitness, labels_);
}

void BatchEvaluator::score_all(std::span<double> losses,
                               const std::function<double(size_t, size_t)>& score) {
  workers.share_out(
      losses.size(), [&](size_t member, size_t worker) { losses[member] = score(member, worker); },
      [&](size_t member, State& state) { state(losses[member]); });
}

}  // namespace ratoon
