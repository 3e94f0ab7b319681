#include "ratoon/export/onnx.h"

#include <fmt/ranges.h>

#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <numeric>

#include "ratoon/base/text.h"
#include "ratoon/data/encode/categories.h"
#include "ratoon/data/table/cell_text.h"
#include "ratoon/export/onnx_graph.h"

namespace ratoon {
namespace {

using Name = OnnxGraph::Name;
using Integers = OnnxGraph::Integers;
using enum OnnxType;

const OnnxGraph::Attribute kAcross = {"axis", int64_t{1}};

// These two give patterns for RE2, whose own way to ignore case goes beyond ASCII.
std::string literal_pattern(std::string_view text, bool ignores_case) {
  std::string pattern;
  for (const char c : text) {
    pattern += ignores_case && is_letter(c) ? fmt::format("[{:c}{:c}]", c | 32, c & ~32)
               : is_letter(c) || is_digit(c) || (c & 0x80) != 0 ? std::string(1, c)
                                                                : fmt::format("\\x{:02x}", int{c});
  }
  return pattern;
}

std::string loose_pattern(const std::string& text) {
  const std::optional<std::string> number = bare_decimal(text);
  if (!number) return literal_pattern(text, true);
  std::string_view digits = *number;
  const char* sign = take_front(digits, {"-"}) ? "-" : "\\+?";
  if (digits == "0") return fmt::format("{}(?:0+\\.?0*|\\.0+)", sign);
  return fmt::format("{}0*{}{}", sign, literal_pattern(digits, false),
                     digits.find('.') < digits.size() ? "0*" : "(?:\\.0*)?");
}

// Builds the input bytes, as floats, from the inputs "numbers" and "texts".
class EncodingWriter {
 public:
  EncodingWriter(const Encoding& encoding, OnnxGraph& graph) : encoding_(encoding), g_(graph) {
    const std::vector<size_t> used = encoding.used_columns();
    for (size_t column = 0; column < encoding.kinds.size(); ++column) {
      // Without names to go by, every column of numbers but the target has its place.
      const bool is_text = encoding.kinds[column] == ColumnKind::kText;
      if (std::ranges::binary_search(used, column) ||
          (encoding.names.empty() && !is_text && column != encoding.target_column)) {
        place_[column] = std::ssize(names[is_text]);
        names[is_text].push_back(encoding.name(column));
      }
    }
  }

  Name write() {
    if (!names[0].empty()) g_.input("numbers", kDouble, {std::ssize(names[0])});
    if (!names[1].empty()) g_.input("texts", kString, {std::ssize(names[1])});
    // Inputs are made in groups that share their nodes, and then put back in order.
    std::map<std::tuple<Input::Kind, size_t, double>, std::vector<size_t>> groups;
    for (size_t i = 0; const Input& input : encoding_.inputs) {
      const size_t key = input.kind == Input::kCategory ? input.column
                         : input.kind == Input::kLevel ? encoding_.scales[input.scale].needs_doubles
                                                       : 0;
      groups[{input.kind, key, input.period}].push_back(i++);
    }
    std::vector<Name> parts;
    Integers order(encoding_.inputs.size());
    for (int64_t next = 0; const auto& [key, inputs] : groups) {
      const Input::Kind kind = std::get<0>(key);
      parts.push_back(kind == Input::kLevel      ? levels(inputs)
                      : kind == Input::kCategory ? categories(inputs)
                                                 : as_byte(g_.node("IsNaN", {numbers(inputs)})));
      for (const size_t input : inputs) order[input] = next++;
    }
    return g_.node("Gather", {g_.node("Concat", parts, {kAcross}), g_.row(order)}, {kAcross});
  }

  std::array<std::vector<std::string>, 2> names;  // Of the numbers, and of the texts.

 private:
  Name as_byte(const Name& truth) {
    return g_.node("Mul", {g_.cast(truth, kFloat), g_.scalar(255.0F)});
  }

  Name numbers(std::span<const size_t> inputs) {
    Integers places;
    for (const size_t i : inputs) places.push_back(place_[encoding_.inputs[i].column]);
    return g_.node("Gather", {"numbers", g_.row(places)}, {kAcross});
  }

  // A binary search in a table that has 256 cuts and 256 levels for each scale.
  Name levels(std::span<const size_t> inputs) {
    std::vector<double> cuts;
    std::vector<float> levels, fallbacks;
    std::map<size_t, int64_t> start_of;
    Integers starts;
    for (const size_t i : inputs) {
      const Input& input = encoding_.inputs[i];
      const Scale& scale = encoding_.scales[input.scale];
      const auto [found, is_new] = start_of.try_emplace(input.scale, cuts.size());
      for (size_t bin = 0; is_new && bin < 256; ++bin) {
        cuts.push_back(bin > 0 && bin <= scale.cuts.size() ? scale.cuts[bin - 1] : INFINITY);
        levels.push_back(scale.level_of_bin(std::min(bin, scale.cuts.size())));
      }
      starts.push_back(found->second);
      fallbacks.push_back(input.fallback);
    }
    const Input& first = encoding_.inputs[inputs[0]];
    Name values = numbers(inputs);
    if (first.period > 0) {
      const Name cycles = g_.node(
          "Div", {g_.node("Sub", {values, g_.scalar(kCycleStart)}), g_.scalar(first.period)});
      values = g_.node("Sub", {cycles, g_.node("Floor", {cycles})});
    }
    if (!encoding_.scales[first.scale].needs_doubles)
      values = g_.cast(g_.cast(values, kFloat), kDouble);
    const Name table = g_.row(cuts);
    Name bins = g_.row(starts);
    for (int64_t step = 128; step > 0; step /= 2) {
      const Name higher = g_.node("Add", {bins, g_.scalar(step)});
      bins = g_.node("Where", {g_.node("Greater", {values, g_.node("Gather", {table, higher})}),
                               higher, bins});
    }
    return g_.node("Where", {g_.node("IsNaN", {values}), g_.row(fallbacks),
                             g_.node("Gather", {g_.row(levels), bins})});
  }

  // Each text's category from 1, or 0. A pattern for each bit of that number needs far fewer nodes
  // than one for each category.
  Name find_category(const Name& texts, const std::vector<Spelling>& spellings, bool is_loose) {
    std::vector<std::string> spaces(kSpaces.size());
    std::ranges::transform(kSpaces, spaces.begin(),
                           [](auto space) { return literal_pattern(space, false); });
    const std::string padding = fmt::format("(?:{})*", fmt::join(spaces, "|"));
    std::map<int64_t, std::vector<std::string>> patterns;
    for (const auto& [text, category] : spellings) {
      const std::string pattern = is_loose ? loose_pattern(text) : literal_pattern(text, false);
      for (size_t bit = 1; bit <= category + 1; bit *= 2) {
        if (((category + 1) & bit) != 0) patterns[static_cast<int64_t>(bit)].push_back(pattern);
      }
    }
    Name sum = g_.scalar(int64_t{0});
    for (const auto& [bit, choices] : patterns) {
      const Name matches =
          g_.node("RegexFullMatch", {texts},
                  {{"pattern", fmt::format("{0}(?:{1}){0}", padding, fmt::join(choices, "|"))}});
      sum = g_.node("Add", {sum, g_.node("Mul", {g_.cast(matches, kInt64), g_.scalar(bit)})});
    }
    return sum;
  }

  Name categories(std::span<const size_t> inputs) {
    const Name texts =
        g_.node("Gather", {"texts", g_.row(Integers{place_[encoding_.inputs[inputs[0]].column]})},
                {kAcross});
    const Spellings spellings = spellings_of(encoding_, inputs);
    Name found = find_category(texts, spellings.loose, true);
    if (!spellings.exact.empty()) {
      const Name exact = find_category(texts, spellings.exact, false);
      found = g_.node("Where", {g_.node("Greater", {exact, g_.scalar(int64_t{0})}), exact, found});
    }
    Integers own(inputs.size());
    std::iota(own.begin(), own.end(), 1);
    return as_byte(g_.node("Equal", {found, g_.row(own)}));
  }

  const Encoding& encoding_;
  OnnxGraph& g_;
  std::map<size_t, int64_t> place_;
};

Name activated(const Name& sums, Activation activation, OnnxGraph& g) {
  constexpr const char* kOps[] = {"Relu", "Tanh", "Sigmoid"};
  if (activation == Activation::kNone) return sums;
  if (activation < Activation::kStep) return g.node(kOps[static_cast<size_t>(activation)], {sums});
  return g.node("Where", {g.node("Greater", {sums, g.scalar(0.0F)}), g.scalar(1.0F),
                          g.scalar(activation == Activation::kStep ? 0.0F : -1.0F)});
}

Name member_scores(const Network& network, const float* weights, Name values, OnnxGraph& g) {
  for (const Layer& layer : network.layers()) {
    const float *first = weights + layer.offset, *biases = first + layer.inputs * layer.outputs;
    const Name matrix =
        g.constant(std::vector(first, biases),
                   {static_cast<int64_t>(layer.inputs), static_cast<int64_t>(layer.outputs)});
    values = activated(
        g.node("Gemm", {values, matrix, g.row(std::vector(biases, biases + layer.outputs))}),
        layer.activation, g);
  }
  return network.classes() == 2 ? g.node("Mul", {values, g.row(std::vector{0.0F, 1.0F})}) : values;
}

Name network_scores(const NetworkModel& model, const Name& bytes, OnnxGraph& g) {
  const Name zeros =
      g.row(std::vector<float>(model.coding.zeros.begin(), model.coding.zeros.end()));
  const Name inputs = g.node("Mul", {g.node("Sub", {bytes, zeros}), g.scalar(model.coding.scale)});
  if (model.member_count() == 1)
    return member_scores(model.network, model.weights.data(), inputs, g);
  std::vector<Name> votes;
  for (size_t first = 0; first < model.weights.size(); first += model.network.weight_count()) {
    votes.push_back(
        g.node("Hardmax", {member_scores(model.network, &model.weights[first], inputs, g)}));
  }
  return g.node("Sum", votes);
}

}  // namespace

std::string onnx_file(const Model& model) {
  const auto* network = std::get_if<NetworkModel>(&model.evolved);
  if (network == nullptr)
    throw InputError("only a network can be exported to ONNX; a program exports to C or bytecode");
  const Schema schema = model.schema.unpacked();
  OnnxGraph g;
  std::vector<std::pair<std::string, std::string>> metadata = {
      {"classes", nlohmann::json(schema.classes).dump()}};
  Name bytes;
  if (schema.encoding.empty()) {
    bytes = g.node(
        "Flatten",
        {g.cast(g.input("input", kUint8, {schema.shape.begin(), schema.shape.end()}), kFloat)});
  } else {
    EncodingWriter writer(schema.encoding, g);
    bytes = writer.write();
    metadata.emplace_back("numbers", nlohmann::json(writer.names[0]).dump());
    metadata.emplace_back("texts", nlohmann::json(writer.names[1]).dump());
  }
  const Name scores = network_scores(*network, bytes, g);
  if (schema.is_regression()) {
    const Name flat = g.cast(g.node("Reshape", {scores, g.row(Integers{-1})}), kDouble);
    g.output("prediction",
             g.node("Add", {g.node("Mul", {flat, g.scalar(schema.units.spread)}),
                            g.scalar(schema.units.centre)}),
             kDouble, {});
    return g.file(metadata);
  }
  const auto& [scale, offsets] = model.calibration;
  const Name odds = g.node("Add", {g.node("Mul", {scores, g.scalar(static_cast<float>(scale))}),
                                   g.row(std::vector<float>(offsets.begin(), offsets.end()))});
  g.output("prediction", g.node("ArgMax", {scores}, {kAcross, {"keepdims", int64_t{0}}}), kInt64,
           {});
  g.output("probabilities", g.node("Softmax", {odds}), kFloat, {std::ssize(offsets)});
  return g.file(metadata);
}

}  // namespace ratoon
