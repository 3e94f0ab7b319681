#pragma once

// What some texts look like, by which one that is unlike them all can be told.

#include <nlohmann/json_fwd.hpp>
#include <set>
#include <span>
#include <string>

namespace ratoon::synth {

// A text's shape has an `a` for each run of letters and a `9` for each run of digits, or for each
// digit. Other characters stand for themselves.
std::string shape_of(std::string_view text, bool counts_digits = false);

class TextShapes {
 public:
  TextShapes() = default;
  // Where most of the texts have a shape of their own, it keeps only what they are made of.
  explicit TextShapes(std::span<const std::string> texts, bool counts_digits = false);

  // How a text is unlike them all, as in "has a '/'". Empty if it is not.
  std::string difference(std::string_view text) const;

  nlohmann::json json() const;
  static TextShapes from(const nlohmann::json& json);

 private:
  using Set = std::set<std::string, std::less<>>;

  bool counts_digits_ = false;
  Set shapes_;
  Set in_any_, in_all_;  // Characters of shapes.
};

}  // namespace ratoon::synth
