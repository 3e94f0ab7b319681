// A population's pass and breeding against the CPU's, in a plain loop and on a GPU if there is one.

#include "ratoon/device/breeder.h"
#include "ratoon/device/population_pass.h"
#include "ratoon/network/pass.h"
#include "support/host_device.h"

namespace ratoon {
namespace {

constexpr size_t kInputs = 21, kExamples = 50, kMembers = 7;

size_t aligned(size_t genes) { return divide_rounding_up(genes, 32) * 32; }

Buffer<float> random_weights(size_t count, float size) {
  Random random(1, "weights");
  Buffer<float> weights(count);
  for (float& weight : weights) weight = size * static_cast<float>(random.uniform() - 0.5);
  return weights;
}

void check_losses(Device& device, const Network& network, float weight_size, double tolerance) {
  Random random(2, "examples");
  const InputCoding coding{Bytes(kInputs, 100), 1.0F / 128};
  Bytes bytes(kExamples * kInputs);
  for (uint8_t& byte : bytes) byte = random.below(256);
  std::vector<const uint8_t*> examples;
  Indices chosen;
  Buffer<int32_t> labels(kBlockExamples, 0);
  for (uint32_t i = 0; i < kExamples; ++i) {
    examples.push_back(&bytes[i * kInputs]);
    chosen.push_back(i);
    labels[i] = static_cast<int32_t>(random.below(network.classes()));
  }
  const size_t stride = aligned(network.weight_count());
  const Buffer<float> weights = random_weights(kMembers * stride, weight_size);

  DeviceArray<float> members(device, weights.size());
  members.upload(weights);
  PopulationPass on_device(device, network, coding, examples, kExamples, kMembers,
                           Fitness::kCrossEntropy, false);
  device.may_round = true;
  on_device.load(chosen, labels);
  on_device.copy_first_layers(members.data(), stride);
  const std::vector<double> found = on_device.score(members.data(), stride, weight_size);

  InputBatch batch(coding, kExamples);
  batch.load(0, examples);
  Pass pass(network);
  Verdicts verdicts(kExamples);
  for (size_t member = 0; member < kMembers; ++member) {
    pass.begin(batch.by_example(0), &weights[member * stride]);
    pass.finish(&weights[member * stride]);
    pass.judge(Fitness::kCrossEntropy, labels.data(), verdicts.losses.data(), nullptr);
    const double wanted = verdicts.loss(Fitness::kCrossEntropy, labels);
    EXPECT_NEAR(found[member], wanted, tolerance * wanted)
        << hidden_text(network.hidden()) << " units, " << network.classes() << " classes";
  }
}

void check_pass(Device& device) {
  constexpr double kRounding = 0.003;
  for (const std::vector<size_t>& hidden : {std::vector<size_t>{}, {1}, {16}, {19}, {8, 5}}) {
    for (const size_t classes : {1, 2, 3, 4, 5, 10, 11, 16, 17}) {
      const Activation activation = classes % 2 == 0 ? Activation::kRelu : Activation::kTanh;
      check_losses(device, Network(kInputs, hidden, classes, activation), 1, kRounding);
    }
  }
  // Half precision has no room for these weights.
  const std::array<size_t, 1> hidden = {8};
  check_losses(device, Network(kInputs, hidden, 3, Activation::kRelu), 1e6, kRounding);
  check_losses(device, Network(kInputs, hidden, 3, Activation::kStep), 1e6, 10 * kRounding);
}

void check_children(Device& device, size_t units, size_t parents, double rate) {
  const size_t rows = 290, genes = rows * units + 3, stride = aligned(genes);
  GeneticOptions options;
  options.population = 4 * kMembers;
  options.mating.parents = parents;
  options.mutation_rate = rate;
  const std::vector<double> losses(options.population, 1);
  const Heredity heredity = Heredity(options, genes, 3).next(losses, {}, 0);
  const Buffer<float> elders = random_weights(options.population * stride, 1);

  DeviceArray<float> before(device, elders.size()), after(device, elders.size());
  DeviceArray<kernel::Half> halves(device, rows * options.population * units);
  kernel::FirstLayers copy{halves.data(), options.population * units, static_cast<uint32_t>(units),
                           static_cast<uint32_t>(rows * units)};
  before.upload(elders);
  Breeder breeder(device, options, rate, genes, stride, {});
  breeder.prepare(heredity);
  breeder.breed(ranking(losses), before.data(), after.data(), copy);
  const Buffer<float> found = after.download();
  Buffer<kernel::Half> found_halves = halves.download();
  copy.values = found_halves.data();

  size_t astray = 0;
  for (size_t child = 0; child < options.population; ++child) {
    std::vector<const float*> sources;
    for (const uint32_t source : heredity.pedigree().sources[child])
      sources.push_back(&elders[source * stride]);
    Mutation mutation = heredity.mutation_of(child);
    if (child < heredity.pedigree().elites) mutation.rate = 0;
    Random random = heredity.stream_of(child);
    std::vector<float> wanted(genes);
    breed(sources, mutation, random, wanted);
    const float* own = &found[child * stride];
    astray += !std::ranges::equal(wanted, std::span(own, genes),
                                  [](float a, float b) { return std::abs(a - b) < 1e-5; });
    for (uint32_t gene = 0; gene < copy.weights; ++gene)
      ASSERT_EQ(copy.place(child, gene)->bits, kernel::Half(own[gene]).bits);
  }
  // Rounding can tip the place of a mutation.
  EXPECT_LE(astray, 1) << units << " units, " << parents << " parents, rate " << rate;
}

void check_breeding(Device& device) {
  for (const size_t units : {1, 15, 32}) {
    for (const size_t parents : {1, 2, 5}) {
      for (const double rate : {0.0, 1e-9, 0.001, 0.05, 1.0})
        check_children(device, units, parents, rate);
    }
  }
}

TEST(Kernels, APassInHalfPrecisionFollowsTheCpuOnTheHost) {
  HostDevice device;
  check_pass(device);
}

TEST(Kernels, BreedingFollowsTheCpuOnTheHost) {
  HostDevice device;
  check_breeding(device);
}

TEST(Kernels, AGpuFollowsTheCpu) {
  if (const std::string reason = input_error(open_cuda); reason != "no error")
    GTEST_SKIP() << reason;
  check_pass(*open_cuda());
  check_breeding(*open_cuda());
}

}  // namespace
}  // namespace ratoon
