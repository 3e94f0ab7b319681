#include "ratoon/model/text_shapes.h"

#include <map>
#include <nlohmann/json.hpp>

#include "ratoon/base/text.h"
#include "ratoon/model/expression/evaluator.h"

namespace ratoon::synth {
namespace {

// By Good and Turing, the share of texts with a shape of their own is the chance that the next one
// is new. Above this, a new shape is no surprise.
constexpr double kMostLoneShare = 0.3;
constexpr size_t kMostShapes = 32;

std::string shape_part_name(std::string_view part) {
  return part == "a" ? "a letter" : part == "9" ? "a digit" : part == " " ? "a space" : shown(part);
}

}  // namespace

std::string shape_of(std::string_view text, bool counts_digits) {
  std::string shape;
  for (const std::string_view character : characters_of(text)) {
    const int64_t kind = kind_of(character);
    const bool is_digit = kind == c99::DIGIT;
    if (!is_digit && kind != c99::CAPITAL && kind != c99::SMALL) {
      shape += character;
    } else if (const char mark = is_digit ? '9' : 'a';
               !shape.ends_with(mark) || (is_digit && counts_digits)) {
      shape += mark;
    }
  }
  return shape;
}

TextShapes::TextShapes(std::span<const std::string> texts, bool counts_digits) {
  std::map<std::string, size_t> counts;
  for (const bool by_digit : {true, false}) {
    if (by_digit && !counts_digits) continue;
    counts.clear();
    for (const std::string& text : texts) ++counts[shape_of(text, by_digit)];
    const auto lone = std::ranges::count_if(counts, [](auto& pair) { return pair.second == 1; });
    if (counts.size() == 1 ||
        (lone <= kMostLoneShare * texts.size() && counts.size() <= kMostShapes)) {
      counts_digits_ = by_digit;
      for (const auto& [shape, count] : counts) shapes_.insert(shape);
      break;
    }
  }
  for (bool is_first = true; const auto& [shape, count] : counts) {
    const std::vector<std::string_view> characters = characters_of(shape);
    const Set parts(characters.begin(), characters.end());
    in_any_.insert(parts.begin(), parts.end());
    if (std::exchange(is_first, false)) in_all_ = parts;
    std::erase_if(in_all_, [&](const std::string& part) { return !parts.contains(part); });
  }
}

std::string TextShapes::difference(std::string_view text) const {
  const std::string shape = shape_of(text, counts_digits_);
  if (shapes_.contains(shape)) return "";
  const std::vector<std::string_view> parts = characters_of(shape);
  for (const std::string_view part : parts) {
    if (!in_any_.contains(part)) return "has " + shape_part_name(part);
  }
  for (const std::string& part : in_all_) {
    if (std::ranges::find(parts, part) == parts.end())
      return text.empty() ? "is empty" : "lacks " + shape_part_name(part);
  }
  return shapes_.empty() ? "" : "has the shape " + shown(shape);
}

nlohmann::json TextShapes::json() const {
  return {{"counts_digits", counts_digits_},
          {"shapes", shapes_},
          {"in_any", in_any_},
          {"in_all", in_all_}};
}

TextShapes TextShapes::from(const nlohmann::json& json) {
  TextShapes shapes;
  json.at("counts_digits").get_to(shapes.counts_digits_);
  json.at("shapes").get_to(shapes.shapes_);
  json.at("in_any").get_to(shapes.in_any_);
  json.at("in_all").get_to(shapes.in_all_);
  return shapes;
}

}  // namespace ratoon::synth
