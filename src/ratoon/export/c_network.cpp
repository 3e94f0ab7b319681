// A network as C.

#include "ratoon/export/c_file.h"
#include "ratoon/export/c_text.h"

namespace ratoon {
namespace {

constexpr CHelper kNetworkHelpers[] = {{"exponential", R"(static float exponential(float x) {
    const float limited = x < -40 ? -40 : x > 40 ? 40 : x;
    const int twos = (int)(limited * 1.442695f + 64.5f) - 64;
    const float rest = limited - (float)twos * 0.693359375f + (float)twos * 2.12194440e-4f;
    union { uint32_t bits; float value; } power;
    float series = 1;
    for (int term = 7; term > 0; --term) series = 1 + series * rest / (float)term;
    power.bits = (uint32_t)(twos + 127) << 23;
    return series * power.value;
})"}};

// In the order of Activation, on `sum`.
constexpr std::string_view kActivations[] = {
    "sum < 0 ? 0 : sum",           "2 / (1 + exponential(-2 * sum)) - 1",
    "1 / (1 + exponential(-sum))", "sum > 0 ? 1.0f : 0.0f",
    "sum > 0 ? 1.0f : -1.0f",      "sum"};

// Each table has a part for each member.
std::string layer_tables(const NetworkModel& model, size_t index, const PackedWeights& packed) {
  const std::vector<Layer>& layers = model.network.layers();
  const Layer& layer = layers[index];
  const bool is_rounded = model.weight_type != WeightType::kFloat;
  std::vector<std::string> weights, biases, steps;
  size_t earlier = 0;
  for (size_t i = 0; i < index; ++i) earlier += layers[i].inputs * layers[i].outputs;
  for (size_t member = 0; member < model.member_count(); ++member) {
    const float* own = &model.weights[member * model.network.weight_count() + layer.offset];
    const size_t first_multiple = member * packed.multiples.size() / model.member_count() + earlier;
    for (size_t unit = 0; unit < layer.outputs; ++unit) {
      biases.push_back(c_float(own[layer.inputs * layer.outputs + unit]));
      for (size_t at = unit; at < layer.inputs * layer.outputs; at += layer.outputs) {
        weights.push_back(is_rounded ? kCInteger(packed.multiples[first_multiple + at])
                                     : c_float(own[at]));
      }
    }
    if (is_rounded) steps.push_back(c_float(packed.steps[member * layers.size() + index]));
  }
  return c_array(
             fmt::format("static const {} weights_{}[]", is_rounded ? "int8_t" : "float", index),
             weights) +
         c_array(fmt::format("static const float biases_{}[]", index), biases) +
         (is_rounded ? c_array(fmt::format("static const float steps_{}[]", index), steps) : "") +
         '\n';
}

void write_layer(const NetworkModel& model, size_t index, CBlock& c) {
  const Layer& layer = model.network.layers()[index];
  const bool is_last = layer.activation == Activation::kNone;
  if (!is_last) c.line("float units_{}[{}];", index, layer.outputs);
  c.line("for (int32_t unit = 0; unit < {}; ++unit) {{", layer.outputs);
  c.line("const int32_t row = member * {} + unit;", layer.outputs);
  c.line("float sum = 0;");
  c.line("for (int32_t i = 0; i < {0}; ++i) sum += weights_{1}[row * {0} + i] * {2};", layer.inputs,
         index,
         index == 0 ? "(float)(input[i] - zeros[i])" : fmt::format("units_{}[i]", index - 1));
  c.line("sum = sum{}{} + biases_{}[row];", index == 0 ? " * " + c_float(model.coding.scale) : "",
         model.weight_type == WeightType::kFloat ? "" : fmt::format(" * steps_{}[member]", index),
         index);
  // Two classes share one output, which is the second's lead.
  const bool is_shared = is_last && model.network.classes() == 2;
  c.line("{}[unit{}] = {};", is_last ? "scores" : fmt::format("units_{}", index),
         is_shared ? " + 1" : "", kActivations[static_cast<size_t>(layer.activation)]);
  c.line("}}");
  if (is_shared) c.line("scores[0] = 0;");
}

}  // namespace

CScorer c_scorer(const NetworkModel& network, const Schema& /*schema*/, bool compact) {
  if (compact)
    throw InputError(
        "only a program has a compact form; train with --weights int8 for a smaller network");
  const PackedWeights packed =
      network.weight_type == WeightType::kFloat ? PackedWeights() : network.pack();
  std::string tables =
      c_array("static const uint8_t zeros[]", network.coding.zeros, kCInteger) + '\n';
  CBlock c;
  c.line("static void run_member(int32_t member, const uint8_t *input, float *scores) {{");
  for (size_t index = 0; index < network.network.layers().size(); ++index) {
    tables += layer_tables(network, index, packed);
    write_layer(network, index, c);
  }
  c.line("}}\n");
  c.line("void $_scores(const uint8_t *input, float *scores) {{");
  if (network.member_count() == 1) {
    c.line("run_member(0, input, scores);");
  } else {
    c.line("for (int32_t member = 0; member < {}; ++member) {{", network.member_count());
    c.line("float own[$$_SCORES];");
    c.line("int best = 0;");
    c.line("run_member(member, input, own);");
    c.line("for (int i = 1; i < $$_SCORES; ++i) best = own[i] > own[best] ? i : best;");
    c.line(
        "for (int i = 0; i < $$_SCORES; ++i) scores[i] = (member > 0 ? scores[i] : 0) + (i == "
        "best);");
    c.line("}}");
  }
  c.line("}}");
  return {tables + with_helpers(kNetworkHelpers, c.text())};
}

}  // namespace ratoon
