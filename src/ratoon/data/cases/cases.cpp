#include "ratoon/data/cases/cases.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "ratoon/base/error.h"
#include "ratoon/base/lines.h"

namespace ratoon {
namespace {

using Json = nlohmann::json;

constexpr size_t kMaxFileBytes = size_t{1} << 30;
constexpr size_t kMaxValues = 64;

bool is_blank(std::string_view line) {
  return line.find_first_not_of(" \t") == std::string_view::npos;
}

Json parse_line(std::string_view line) try {
  return Json::parse(line);
} catch (const Json::exception& error) {
  // The library's message opens with its own name and a line number that is always 1.
  const std::string_view message = error.what();
  const size_t column = message.find("column");
  throw InputError("not valid JSON: {}",
                   column == std::string_view::npos ? message : message.substr(column));
}

std::vector<Bytes> encode_side(const Json& object, const char* key, std::vector<ValueType>& types) {
  const auto values = object.find(key);
  if (values == object.end() || !values->is_array() || values->empty() ||
      values->size() > kMaxValues) {
    throw InputError(
        R"(a case needs "{}" with a list of 1 to {} values, as in {{"in": ["text", 3], "out": ["result"]}})",
        key, kMaxValues);
  }
  if (types.empty()) types.resize(values->size());
  if (values->size() != types.size()) {
    throw InputError(R"("{}" has {} values, where {} are expected)", key, values->size(),
                     types.size());
  }
  std::vector<Bytes> encoded(types.size());
  for (size_t i = 0; i < types.size(); ++i) {
    try {
      encode_value((*values)[i], types[i], encoded[i]);
    } catch (const InputError& error) {
      throw InputError(R"(value {} of "{}": {})", i + 1, key, error.what());
    }
  }
  return encoded;
}

// `read` turns a line into a case, or into nothing.
template <class Read>
Cases read_lines(const Path& path, std::string_view text, const Signature& signature, Read read) {
  Cases cases{signature, {}};
  Lines lines(text);
  while (const std::optional<std::string_view> line = lines.next()) {
    try {
      if (std::optional<Case> found = read(*line, cases.signature)) {
        found->line = lines.number();
        cases.all.push_back(std::move(*found));
      }
    } catch (const InputError& error) {
      throw InputError("{}:{}: {}", path.string(), lines.number(), error.what());
    }
  }
  if (cases.all.empty()) throw InputError("{}: there are no cases in it", path.string());
  return cases;
}

bool holds_json_lines(const Path& path, std::string_view text) {
  if (path.extension() == ".jsonl") return true;
  Lines lines(text);
  std::optional<std::string_view> line;
  do {
    line = lines.next();
  } while (line && is_blank(*line));
  return line && Json::parse(*line, nullptr, false).contains("in");
}

}  // namespace

std::string describe(const Signature& signature) {
  const auto side = [](const std::vector<ValueType>& types) {
    std::vector<std::string> names(types.size());
    std::ranges::transform(types, names.begin(), [](ValueType type) { return describe(type); });
    return fmt::format("({})", fmt::join(names, ", "));
  };
  return side(signature.inputs) + " -> " + side(signature.outputs);
}

Cases parse_cases(std::string_view text, const Path& name, const Signature& signature,
                  bool with_outputs) {
  return read_lines(name, text, signature,
                    [&](std::string_view line, Signature& types) -> std::optional<Case> {
                      if (is_blank(line)) return std::nullopt;
                      const Json object = parse_line(line);
                      Case found{encode_side(object, "in", types.inputs), {}};
                      if (with_outputs) found.outputs = encode_side(object, "out", types.outputs);
                      return found;
                    });
}

Cases read_cases(const Path& path, const Signature& signature) {
  return parse_cases(text_of(read_file(path, kMaxFileBytes)), path, signature, true);
}

Cases read_inputs(const Path& path, const Signature& signature) {
  const Bytes bytes = read_file(path, kMaxFileBytes);
  const std::string_view text = text_of(bytes);
  if (signature.inputs.size() > 1 || holds_json_lines(path, text))
    return parse_cases(text, path, signature, false);
  return read_lines(
      path, text, signature, [](std::string_view line, Signature& types) -> std::optional<Case> {
        // A string is taken as it stands, even an empty one, so that each line has its answer.
        const bool is_string = types.inputs[0] == ValueType{ValueType::kString};
        if (!is_string && is_blank(line)) return std::nullopt;
        if (line.find('\0') != std::string_view::npos)
          throw InputError("not UTF-8 text: it has a zero byte");
        Case found{{Bytes()}, {}};
        encode_value(is_string ? Json(line) : parse_line(line), types.inputs[0], found.inputs[0]);
        return found;
      });
}

}  // namespace ratoon
