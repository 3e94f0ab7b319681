// A schema as a model stores it. docs/formats.md describes the keys.

#include <algorithm>
#include <nlohmann/json.hpp>

#include "ratoon/data/schema.h"

namespace ratoon {
namespace {

using Json = nlohmann::json;

constexpr std::string_view kKindLetters = "ndt";

void require(bool holds) {
  if (!holds) throw InputError("damaged: its description of the data is impossible");
}

Json input_json(const Input& input) {
  if (input.kind == Input::kCategory) return {input.column, input.category};
  if (input.kind == Input::kMissing) return Json::array({input.column});
  return {input.column, input.scale, input.fallback, input.period};
}

Input input_from(const Json& json, const Encoding& encoding) {
  const Input input =
      json.size() == 1 ? Input{Input::kMissing, json.at(0)}
      : json.size() == 2
          ? Input{.kind = Input::kCategory, .column = json.at(0), .category = json.at(1)}
          : Input{Input::kLevel, json.at(0), json.at(1), json.at(2), json.at(3)};
  require(input.column < encoding.kinds.size() && input.period >= 0 &&
          (input.kind == Input::kCategory) == (encoding.kinds[input.column] == ColumnKind::kText) &&
          (input.kind != Input::kLevel || input.scale < encoding.scales.size()));
  return input;
}

}  // namespace

void to_json(Json& json, const Encoding& encoding) {
  std::string kinds;
  for (const ColumnKind kind : encoding.kinds) kinds += kKindLetters[static_cast<size_t>(kind)];
  json = {{"kinds", kinds},
          {"names", encoding.names},
          {"missing", encoding.missing_words},
          {"signal", encoding.is_signal},
          {"int16", encoding.takes_int16},
          {"scales", Json::array()},
          {"inputs", Json::array()}};
  if (encoding.target_column) json["target"] = *encoding.target_column;
  for (const Scale& scale : encoding.scales) {
    json["scales"].push_back({{"cuts", scale.cuts}, {"doubles", scale.needs_doubles}});
  }
  for (const Input& input : encoding.inputs) json["inputs"].push_back(input_json(input));
}

void from_json(const Json& json, Encoding& encoding) {
  for (const char letter : json.at("kinds").get<std::string>()) {
    require(kKindLetters.find(letter) < kKindLetters.size());
    encoding.kinds.push_back(static_cast<ColumnKind>(kKindLetters.find(letter)));
  }
  json.at("names").get_to(encoding.names);
  json.at("missing").get_to(encoding.missing_words);
  json.at("signal").get_to(encoding.is_signal);
  json.at("int16").get_to(encoding.takes_int16);
  if (json.contains("target")) encoding.target_column = json["target"].get<size_t>();
  require((encoding.names.empty() || encoding.names.size() == encoding.kinds.size()) &&
          encoding.target_column < encoding.kinds.size());
  for (const Json& entry : json.at("scales")) {
    const Scale& scale = encoding.scales.emplace_back(entry.at("cuts"), entry.at("doubles"));
    require(!scale.cuts.empty() && scale.cuts.size() < 256 && std::ranges::is_sorted(scale.cuts) &&
            std::ranges::all_of(scale.cuts, [](double cut) { return std::isfinite(cut); }));
  }
  for (const Json& entry : json.at("inputs"))
    encoding.inputs.push_back(input_from(entry, encoding));
}

void to_json(Json& json, const Schema& schema) {
  json = {{"shape", schema.shape}, {"classes", schema.classes}, {"resizes", schema.resizes}};
  if (!schema.encoding.empty()) json["encoding"] = schema.encoding;
  if (schema.is_regression()) json["units"] = {schema.units.centre, schema.units.spread};
}

void from_json(const Json& json, Schema& schema) {
  json.at("shape").get_to(schema.shape);
  json.at("classes").get_to(schema.classes);
  json.at("resizes").get_to(schema.resizes);
  if (json.contains("encoding")) json["encoding"].get_to(schema.encoding);
  if (schema.is_regression()) schema.units = {json.at("units").at(0), json.at("units").at(1)};
  double width = 1;  // Cannot wrap around, whatever the file claims.
  for (const size_t extent : schema.shape) width *= static_cast<double>(extent);
  require(!schema.shape.empty() && width >= 1 && width <= kMaxExampleBytes &&
          schema.classes.size() != 1 && schema.classes.size() <= kMaxClasses &&
          (schema.encoding.empty() || schema.encoding.inputs.size() == schema.width()) &&
          (!schema.resizes || schema.shape.size() >= 2));
}

}  // namespace ratoon
