// The encoding of a table or a signal, as C.

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "ratoon/base/text.h"
#include "ratoon/data/table/cell_text.h"
#include "ratoon/export/c_file.h"
#include "ratoon/export/c_text.h"

namespace ratoon {
namespace {

#define RATOON_LEVEL(name, type, missing)                                                       \
  {name,                                                                                        \
   "/* The bin of x, spread from 0 to 255. */\nstatic uint8_t " name "(" type " x, const " type \
   " *cuts, int count, uint8_t fallback) {\n"                                                   \
   "    int low = 0, high = count;\n    " missing                                               \
   "\n"                                                                                         \
   "    while (low < high) {\n        const int middle = (low + high) / 2;\n"                   \
   "        if (x > cuts[middle]) low = middle + 1; else high = middle;\n    }\n"               \
   "    return (uint8_t)((255 * (int32_t)low + count / 2) / count);\n}"}
constexpr CHelper kEncoderHelpers[] = {
    RATOON_LEVEL("int16_level", "int16_t", "(void)fallback;"),
    RATOON_LEVEL("float_level", "float", "if (x != x) return fallback;"),
    RATOON_LEVEL("double_level", "double", "if (x != x) return fallback;"),
    {"phase", R"(static double phase(double cycles) {
    if (!(cycles > -2e9 && cycles < 2e9)) return cycles;
    cycles -= (int32_t)cycles;
    return cycles < 0 ? cycles + 1 : cycles;
})"},
    {"same_text", R"(static int same_text(const char *a, const char *b, int ignores_case) {
    for (; *a != 0 && *b != 0; ++a, ++b) {
        const int is_letter = (*a | 32) >= 'a' && (*a | 32) <= 'z';
        if (*a != *b && !(ignores_case && is_letter && (*a ^ *b) == 32)) return 0;
    }
    return *a == *b;
})"},
    {"find_text",
     R"(static int find_text(const char *text, const char *const *list, int count, int ignores_case) {
    for (int i = 0; i < count; ++i) {
        if (same_text(text, list[i], ignores_case)) return i;
    }
    return -1;
})"},
    {"encode_category",
     R"(static void encode_category(const char *text, const char *const *list, int count, uint8_t *out) {
    int found;
    if (text == 0 || find_text(text, missing_words, USUAL_MISSING_WORDS, 1) >= 0 ||
        find_text(text, missing_words, (int)(sizeof missing_words / sizeof *missing_words), 0) >= 0) {
        text = "";
    }
    found = find_text(text, list, count, 0);
    if (found < 0) found = find_text(text, list, count, 1);
    for (int i = 0; i < count; ++i) out[i] = i == found ? 255 : 0;
})"}};
#undef RATOON_LEVEL

// Keywords of C and C++, and macros that common headers or compilers define.
constexpr std::string_view kReserved =
    " alignas alignof and asm auto bool break case catch char class complex concept const "
    "constexpr continue default "
    "delete do double else enum errno explicit export extern false float for friend goto if inline "
    "int linux long "
    "module mutable namespace new noexcept not nullptr operator or private protected public "
    "register requires "
    "restrict return short signed sizeof static stderr stdin stdout struct switch template this "
    "throw true try "
    "typedef typename typeof union unix unsigned using virtual void volatile while xor ";

class EncoderWriter {
 public:
  EncoderWriter(const Encoding& encoding, const std::vector<bool>& inputs_read)
      : encoding_(encoding), inputs_read_(inputs_read) {}

  // An array without names comes as an array, and anything else as a struct.
  CEncoder write() {
    const bool is_array =
        encoding_.names.empty() && std::ranges::all_of(encoding_.used_columns(), [&](size_t i) {
          return encoding_.kinds[i] == ColumnKind::kNumber;
        });
    CEncoder result = is_array ? write_for_array() : write_for_row();
    result.code = tables_ + with_helpers(kEncoderHelpers, body_.text());
    return result;
  }

 private:
  bool is_read(size_t input) const { return inputs_read_.empty() || inputs_read_[input]; }

  const char* type_of(const Scale& scale) const {
    return encoding_.takes_int16 ? "int16_t" : scale.needs_doubles ? "double" : "float";
  }

  // Returns the call that gives a level.
  std::string level(const Input& input, std::string_view value, std::string_view fallback) {
    const Scale& scale = encoding_.scales[input.scale];
    const std::string_view type = type_of(scale);
    if (scales_written_.insert(input.scale).second) {
      tables_ += c_array(fmt::format("static const {} cuts_{}[]", type, input.scale), scale.cuts,
                         [&](double cut) {
                           return type == "int16_t" ? kCInteger(std::lround(std::floor(cut)))
                                  : type == "float" ? c_float(cut)
                                                    : c_double(cut);
                         }) +
                 '\n';
    }
    return fmt::format("{}_level(({}){}, cuts_{}, {}, {})", type == "int16_t" ? "int16" : type,
                       type, value, input.scale, scale.cuts.size(), fallback);
  }

  CEncoder write_for_array() {
    const auto& inputs = encoding_.inputs;
    const bool has_doubles = std::ranges::any_of(encoding_.scales, &Scale::needs_doubles);
    const std::string parameter = fmt::format("const {} *values", type_of({{}, has_doubles}));
    const auto place = [&](const Input& input) {
      return input.column - (input.column > encoding_.target_column.value_or(SIZE_MAX));
    };
    if (!encoding_.takes_int16)
      tables_ += c_array("static const uint8_t fallbacks[]", inputs,
                         [](const Input& in) { return kCInteger(in.fallback); }) +
                 '\n';
    body_.line("void $_encode({}, uint8_t *input) {{", parameter);
    body_.line("(void)values{};", encoding_.takes_int16 ? "" : ", (void)fallbacks");
    for (size_t first = 0, end = 0; first < inputs.size(); first = end) {
      const Input& input = inputs[first];
      bool any_is_read = false;
      for (; end < inputs.size() && inputs[end].kind == input.kind &&
             inputs[end].scale == input.scale && place(inputs[end]) == place(input) + end - first;
           ++end) {
        any_is_read = any_is_read || is_read(end);
      }
      const bool loops = end > first + 1;
      const std::string index = loops ? "i" : kCInteger(first);
      const ptrdiff_t offset = place(input) - first;
      const std::string value = !loops        ? fmt::format("values[{}]", place(input))
                                : offset == 0 ? "values[i]"
                                              : fmt::format("values[i + {}]", offset);
      body_.line("{}input[{}] = {};",
                 loops ? fmt::format("for (int32_t i = {}; i < {}; ++i) ", first, end) : "", index,
                 !any_is_read ? "0"
                 : input.kind == Input::kMissing
                     ? fmt::format("{0} != {0} ? 255 : 0", value)
                     : level(input, value,
                             encoding_.takes_int16 ? "0" : fmt::format("fallbacks[{}]", index)));
    }
    body_.line("}}");
    const size_t count = encoding_.kinds.size() - encoding_.target_column.has_value();
    return {fmt::format("/* `values` is one example as in the training data, without its target.{} "
                        "*/\n#define $$_VALUES {}\n\n",
                        encoding_.takes_int16 ? "" : " NaN is missing.", count),
            parameter,
            "values",
            {}};
  }

  std::string field_name(size_t column) {
    std::string name;
    for (const unsigned char c : ascii_lower(encoding_.name(column))) {
      if (std::isalnum(c) != 0 || (!name.empty() && name.back() != '_'))
        name += std::isalnum(c) != 0 ? c : '_';
    }
    if (name.ends_with('_')) name.pop_back();
    if (name.empty() || std::isdigit(name[0]) != 0) name.insert(0, "column_");
    if (kReserved.find(' ' + name + ' ') != std::string_view::npos || name.ends_with("_t"))
      name += '_';
    while (!names_taken_.insert(name).second) name += fmt::format("_{}", column + 1);
    return name;
  }

  void write_categories(const std::string& field, std::span<const size_t> inputs) {
    if (std::ranges::none_of(inputs, [&](size_t i) { return is_read(i); })) {
      for (const size_t i : inputs) body_.line("input[{}] = 0;", i);
      return;
    }
    if (!std::exchange(has_missing_words_, true)) {
      std::vector<std::string> words(kMissingWords.begin(), kMissingWords.end());
      words.insert(words.end(), encoding_.missing_words.begin(), encoding_.missing_words.end());
      tables_ += fmt::format("#define USUAL_MISSING_WORDS {}\n", kMissingWords.size()) +
                 c_array("static const char *const missing_words[]", words, c_string) + '\n';
    }
    tables_ += c_array(fmt::format("static const char *const categories_{}[]", inputs[0]), inputs,
                       [&](size_t i) { return c_string(encoding_.inputs[i].category); }) +
               '\n';
    body_.line("encode_category(row->{0}, categories_{1}, {2}, &input[{1}]);", field, inputs[0],
               inputs.size());
  }

  CEncoder write_for_row() {
    std::map<size_t, std::vector<size_t>> inputs_of;
    for (size_t i = 0; i < encoding_.inputs.size(); ++i)
      inputs_of[encoding_.inputs[i].column].push_back(i);
    std::string fields;
    body_.line("void $_encode(const $_row *row, uint8_t *input) {{");
    body_.line("(void)row;");
    for (const auto& [column, inputs] : inputs_of) {
      const ColumnKind kind = encoding_.kinds[column];
      const std::string field = field_name(column), value = "row->" + field;
      const Input& first = encoding_.inputs[inputs[0]];
      const bool is_wide =
          kind == ColumnKind::kDate ||
          (first.kind == Input::kLevel && encoding_.scales[first.scale].needs_doubles);
      fields += fmt::format("    {}{}; /* {}{} */\n",
                            kind == ColumnKind::kText ? "const char *"
                            : is_wide                 ? "double "
                                                      : "float ",
                            field, c_string(encoding_.name(column)),
                            kind == ColumnKind::kDate ? ", in days from 1970-01-01" : "");
      if (kind == ColumnKind::kText) write_categories(field, inputs);
      for (size_t i = 0; i < inputs.size() && kind != ColumnKind::kText; ++i) {
        const Input& input = encoding_.inputs[inputs[i]];
        const std::string number = input.period == 0 ? value
                                                     : fmt::format("phase(({} + {}) / {})", value,
                                                                   -kCycleStart, input.period);
        body_.line("input[{}] = {};", inputs[i],
                   !is_read(inputs[i]) ? "0"
                   : input.kind == Input::kMissing
                       ? fmt::format("{0} != {0} ? 255 : 0", value)
                       : level(input, number, kCInteger(input.fallback)));
      }
    }
    body_.line("}}");
    return {
        "/* A missing number is NaN, and a missing text is a null pointer. Text is UTF-8. "
        "*/\ntypedef struct {\n" +
            fields + "} $_row;\n\n",
        "const $_row *row",
        "row",
        {}};
  }

  const Encoding& encoding_;
  const std::vector<bool>& inputs_read_;
  std::string tables_;
  CBlock body_;
  std::set<size_t> scales_written_;
  std::set<std::string> names_taken_;
  bool has_missing_words_ = false;
};

}  // namespace

CEncoder c_encoder(const Encoding& encoding, const std::vector<bool>& inputs_read) {
  return EncoderWriter(encoding, inputs_read).write();
}

}  // namespace ratoon
