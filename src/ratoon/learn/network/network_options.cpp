#include "ratoon/learn/network/network_options.h"

#include "ratoon/device/device.h"
#include "ratoon/search/strategy.h"

namespace ratoon {
namespace {

constexpr double kLargest = 1e30;

template <class T>
void fall_back(std::optional<T>& value, std::type_identity_t<T> usual) {
  value = value.value_or(usual);
}

std::vector<std::string> choices(std::span<const std::string_view> names) {
  return {names.begin(), names.end()};
}

Option hidden_option(std::vector<size_t>& hidden) {
  Option option;
  option.name = "hidden";
  option.help = "The units in each hidden layer. With none, it is logistic regression.";
  option.placeholder = "N[,N...]";
  option.allowed = fmt::format("none, or up to {} sizes from 1 to {}, such as 32,16",
                               kMaxHiddenLayers, kMaxUnits);
  option.set = [&hidden](std::string_view text) { return parse_hidden(text, hidden); };
  option.get = [&hidden] { return hidden_text(hidden); };
  return option;
}

bool has_steps(const NetworkOptions& options) {
  return !options.hidden.empty() &&
         (options.activation == Activation::kStep || options.activation == Activation::kSign);
}

void settle_strategy(NetworkOptions& options) {
  if (options.perturbation == Perturbation::kAuto) {
    // On right-or-wrong alone, nudging units lets whole classes fall behind for good.
    options.perturbation = options.fitness == Fitness::kCrossEntropy ? Perturbation::kUnits
                           : options.device == DeviceKind::kCpu      ? Perturbation::kLowRank
                                                                     : Perturbation::kFull;
  }
  const bool on_units = options.perturbation == Perturbation::kUnits;
  if (on_units && options.fitness == Fitness::kF1) {
    throw InputError(
        "F1 is not a sum over examples, so perturbation must be low-rank or full, not units");
  }
  // Where the loss moves in jumps, only a wide perturbation feels a slope.
  const bool is_smooth = options.fitness == Fitness::kCrossEntropy && !has_steps(options);
  fall_back(options.population, on_units ? 16 : 200);
  fall_back(options.sigma, on_units ? (is_smooth ? 0.3 : 0.5) : (is_smooth ? 0.02 : 0.05));
  fall_back(options.learning_rate, on_units ? 0.003 : 0.015);
  fall_back(options.weight_decay, 0.03);
  mirrored_pairs(*options.population);
}

void settle_genetic(NetworkOptions& options) {
  fall_back(options.population, options.genetic.population);
  options.genetic.population = *options.population;
  if (options.hybrid && (has_steps(options) || options.weights != WeightType::kFloat)) {
    throw InputError(
        "hybrid needs a gradient, which step and sign activations and rounded weights do not have");
  }
}

}  // namespace

NetworkOptions::NetworkOptions() : open_device(open_cuda) {
  genetic.mutation_intensity = 0.04;
  genetic.mutation_schedule = MutationSchedule::kAnnealed;
  genetic.mutation_floor = 0.02;
}

void NetworkOptions::declare(OptionTable& table, const Condition& kind) {
  table.begin_group("Networks", kind);
  table.add(hidden_option(hidden));
  table.add("activation", activation, choices(kActivationNames), "Of the hidden units.");
  table.add("weights", weights, choices(kWeightTypeNames),
            "Int8 and ternary weights are multiples of one step for each layer.");
  table.add("fitness", fitness, {"cross-entropy", "accuracy", "f1"},
            "What the search serves, and what chooses the model. F1 is the mean over classes.");
  table.add("inputs", inputs, {"centred", "plain", "standard"},
            "Centred takes each byte's median from it and scales to the data. Plain is byte / 255. "
            "Standard gives all bytes together a mean of 0 and a deviation of 1.");
  table.add("initial-low", initial_low, {-kLargest, kLargest},
            "Initial weights are uniform from this to --initial-high. By default they are centred "
            "on 0, in a range that suits each layer.");
  table.add("initial-high", initial_high, {-kLargest, kLargest}, "See --initial-low.");
  table.add("optimizer", optimizer, {"es", "ga"},
            "An evolution strategy, which estimates a gradient from forward passes, or a genetic "
            "algorithm, which does not.");
  table.add("population", population, {2, kMaxPopulation},
            "Members of a generation. By default 200, or 16 where units are perturbed.");
  table.add("batch", batch, {1, size_t{1} << 24},
            "Training examples that score a generation. By default 128.");
  table.add("device", device, {"cpu", "cuda"},
            "Where the search runs. Validation stays on the CPU.");

  const auto with = [&](NetworkOptimizer wanted, std::string_view name) {
    return Condition{fmt::format("{} --optimizer {}", kind.text, name),
                     [this, kind, wanted] { return kind.holds() && optimizer == wanted; }};
  };
  table.begin_group("Networks by evolution strategy", with(NetworkOptimizer::kStrategy, "es"));
  table.add("perturbation", perturbation, {"auto", "units", "low-rank", "full"},
            "What varies: each unit's sum on each example, each layer by a matrix of rank 1, or "
            "every weight. Auto is units, or low-rank where the fitness is accuracy or F1.");
  table.add("sigma", sigma, {1e-9, kLargest},
            "The size of a perturbation. By default it suits the perturbation and the loss.");
  table.add("learning-rate", learning_rate, {0.0, kLargest},
            "Adam's step at the start. It falls as the run goes on. By default it suits the "
            "perturbation.");
  table.add("weight-decay", weight_decay, {0.0, kLargest},
            "Each step shrinks the weights by this times the learning rate. By default 0.03.");

  const std::string genetic_title = "Networks by genetic algorithm";
  table.begin_group(genetic_title, with(NetworkOptimizer::kGenetic, "ga"));
  genetic.declare(table);
  table.add("predictor", predictor, {"auto", "best", "mean", "vote"},
            "What is saved: one of the best members, the population's mean weights, or the whole "
            "population, to vote. Auto lets validation choose between the first two.");
  table.add("hybrid", hybrid,
            "Give each child one gradient step on the cross-entropy, by backpropagation.");
  table.begin_group(genetic_title, {"--hybrid", [this] { return hybrid; }});
  table.add("hybrid-rate", hybrid_rate, {0.0, kLargest}, "The learning rate of that step.");
}

NetworkOptions NetworkOptions::settled() const {
  if (initial_low.has_value() != initial_high.has_value() || initial_low > initial_high) {
    throw InputError("give both initial-low and initial-high, with the first at most the second");
  }
  if (device != DeviceKind::kCpu &&
      (hybrid || weights != WeightType::kFloat || perturbation == Perturbation::kLowRank)) {
    throw InputError("hybrid, rounded weights and low-rank perturbation need --device cpu");
  }
  NetworkOptions options = *this;
  fall_back(options.batch, 128);
  (optimizer == NetworkOptimizer::kStrategy ? settle_strategy : settle_genetic)(options);
  return options;
}

}  // namespace ratoon
