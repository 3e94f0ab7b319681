#include "ratoon/export/c_file.h"

#include <algorithm>
#include <cmath>

#include "ratoon/base/text.h"
#include "ratoon/export/c_text.h"

namespace ratoon {
namespace {

std::string with_prefix(std::string_view text, const std::string& prefix) {
  std::string capitals = prefix, result;
  for (char& c : capitals) c = static_cast<char>(std::toupper(c));
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] != '$') {
      result += text[at];
    } else {
      const bool is_double = text.substr(at).starts_with("$$");
      result += is_double ? capitals : prefix;
      at += is_double;
    }
  }
  return result;
}

void check_prefix(const std::string& prefix) {
  const auto is_allowed = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  if (prefix.empty() || std::isalpha(static_cast<unsigned char>(prefix[0])) == 0 ||
      !std::ranges::all_of(prefix, is_allowed)) {
    throw InputError("the prefix {} must be a letter, and then letters, digits and underscores",
                     shown(prefix));
  }
}

// Whether a float would blur the predicted values by over a ten-thousandth of their spread.
bool has_wide_target(const Schema& schema) {
  constexpr double kMostSpreads = 1000, kLargest = 1e30;
  const auto [centre, spread] = schema.units;
  return std::abs(centre) > kMostSpreads * spread || spread > kLargest || spread < 1 / kLargest;
}

// What the header and the source both declare.
std::string interface(const Schema& schema, std::string_view score_type,
                      const std::optional<CEncoder>& encoder) {
  const char* answer = schema.is_regression() ? "double" : "int";
  std::string text =
      fmt::format("#define $$_INPUT_BYTES {}{}\n#define $$_SCORES {}\n\n", schema.width(),
                  schema.byte_shape().size() > 1
                      ? fmt::format(" /* {}, row by row */", describe(schema.byte_shape()))
                      : "",
                  schema.outputs());
  text +=
      schema.is_regression()
          ? "/* The predicted value. */\n"
          : "/* The index of the predicted class in $_labels, or -1 if the model gives none. */\n";
  text += fmt::format("{} $_predict(const uint8_t *input);\n", answer);
  text += schema.is_regression() ? "/* Writes the one score from which that value is scaled. */\n"
                                 : "/* Writes a score for each class. Higher is likelier. */\n";
  text += fmt::format("void $_scores(const uint8_t *input, {} *scores);\n", score_type);
  if (!schema.is_regression()) text += "extern const char *const $_labels[$$_SCORES];\n";
  if (!encoder) return text;
  return text + fmt::format(
                    "\n{}/* Writes the $$_INPUT_BYTES bytes that the functions above take. */\n"
                    "void $_encode({}, uint8_t *input);\n/* Encodes, and then predicts. */\n"
                    "{} $_predict_{}({});\n",
                    encoder->types, encoder->parameter, answer, encoder->argument,
                    encoder->parameter);
}

std::string predictor(const Schema& schema, std::string_view score_type, double score_unit) {
  CBlock c;
  c.line("{} $_predict(const uint8_t *input) {{", schema.is_regression() ? "double" : "int");
  c.line("{} scores[$$_SCORES];", score_type);
  if (!schema.is_regression()) c.line("int best = 0;");
  c.line("$_scores(input, scores);");
  if (schema.is_regression()) {
    c.line("return {} + {} * scores[0];", c_double(schema.units.centre),
           c_double(schema.units.spread / score_unit));
  } else {
    c.line("for (int i = 1; i < $$_SCORES; ++i) {{");
    c.line("if (scores[i] > scores[best]) best = i;");
    c.line("}}");
    c.line("return best;");
  }
  c.line("}}");
  return '\n' + c.text();
}

}  // namespace

CFiles c_files(const Model& model, const std::string& prefix, bool compact) {
  check_prefix(prefix);
  const bool is_program = std::holds_alternative<ProgramModel>(model.evolved);
  const Schema schema = is_program ? model.schema : model.schema.unpacked();
  const std::string_view score_type = is_program ? "int32_t" : "float";
  const CScorer scorer =
      std::visit([&](const auto& kind) { return c_scorer(kind, schema, compact); }, model.evolved);
  std::optional<CEncoder> encoder;
  if (!schema.encoding.empty()) encoder = c_encoder(schema.encoding, scorer.inputs_read);

  const std::string opening =
      fmt::format("{}: an evolved {}. It is C99, with no library calls and no heap. */\n",
                  kCOpening, is_program ? "program" : "network");
  const std::string declarations = "#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n" +
                                   interface(schema, score_type, encoder) +
                                   "\n#ifdef __cplusplus\n}\n#endif\n";
  std::string source = opening + "\n#include <stdint.h>\n\n" + declarations + '\n';
  if ((encoder && encoder->needs_doubles) || has_wide_target(schema)) {
    source +=
        "/* This model's numbers do not fit in 32 bits. On an AVR, build with -mdouble=64. */\n"
        "typedef char $_needs_64_bit_double[sizeof(double) >= 8 && sizeof 1.0 >= 8 ? 1 : -1];\n\n";
  }
  if (!schema.is_regression())
    source += c_array("const char *const $_labels[$$_SCORES]", schema.classes, c_string) + '\n';
  source += scorer.code;
  if (!scorer.answers) source += predictor(schema, score_type, is_program ? kTallyPerScore : 1);
  if (encoder) {
    source += fmt::format(
        "\n{}\n{} $_predict_{}({}) {{\n    uint8_t input[$$_INPUT_BYTES];\n"
        "    $_encode({}, input);\n    return $_predict(input);\n}}\n",
        encoder->code, schema.is_regression() ? "double" : "int", encoder->argument,
        encoder->parameter, encoder->argument);
  }
  const std::string header = opening +
                             "\n#ifndef $$_MODEL_H\n#define $$_MODEL_H\n\n#include <stdint.h>\n\n" +
                             declarations + "\n#endif\n";
  return {with_prefix(source, prefix), with_prefix(header, prefix)};
}

}  // namespace ratoon
