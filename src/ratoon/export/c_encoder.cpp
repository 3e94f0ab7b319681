// The encoding of a table or a signal, as C.

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "ratoon/base/category_codes.h"
#include "ratoon/base/text.h"
#include "ratoon/data/encode/categories.h"
#include "ratoon/export/c_file.h"
#include "ratoon/export/c_text.h"

namespace ratoon {
namespace {

#define RATOON_LEVEL(name, type)                                                                \
  {name,                                                                                        \
   "/* The bin of x, spread from 0 to 255. */\nstatic uint8_t " name "(" type " x, const " type \
   " *cuts, int count) {\n"                                                                     \
   "    int low = 0, high = count;\n"                                                           \
   "    while (low < high) {\n        const int middle = (low + high) / 2;\n"                   \
   "        if (x > cuts[middle]) low = middle + 1; else high = middle;\n    }\n"               \
   "    return (uint8_t)((255 * (int32_t)low + count / 2) / count);\n}"}
#define RATOON_MISSING(type, bits, infinity)                                                 \
  {"is_missing_" type,                                                                       \
   "/* By its bits, since -ffast-math assumes that no number is NaN. */\nstatic int "        \
   "is_missing_" type "(const " type                                                         \
   " *x) {\n"                                                                                \
   "    union { unsigned char bytes[sizeof(" type ")]; " bits                                \
   " bits; } copy;\n"                                                                        \
   "    for (unsigned i = 0; i < sizeof *x; ++i) copy.bytes[i] = ((const volatile unsigned " \
   "char *)x)[i];\n    return (" bits ")(copy.bits << 1) >> 1 > " infinity ";\n}"}
constexpr CHelper kEncoderHelpers[] = {
    RATOON_LEVEL("int16_level", "int16_t"),
    RATOON_LEVEL("float_level", "float"),
    RATOON_LEVEL("double_level", "double"),
    RATOON_MISSING("float", "uint32_t", "0x7F800000"),
    RATOON_MISSING("double", "uint64_t", "0x7FF0000000000000"),
    {"phase", R"(/* Without `volatile`, -ffast-math would multiply by a rounded reciprocal. */
static double phase(double days, double period) {
    volatile double dividend = days, divisor = period, quotient = dividend / divisor;
    double cycles = quotient;
    if (!(cycles > -2e9 && cycles < 2e9)) return cycles;
    cycles -= (int32_t)cycles;
    return cycles < 0 ? cycles + 1 : cycles;
})"},
    {"skip_text", R"(/* Where the text goes on after `word`, or null if it starts otherwise. */
static const char *skip_text(const char *at, const char *word, int ignores_case) {
    for (; *word != 0; ++at, ++word) {
        if ((ignores_case && *at >= 'A' && *at <= 'Z' ? *at + 32 : *at) != *word) return 0;
    }
    return at;
})"},
    {"trim", R"(static void trim(const char **first, const char **end) {
    for (const char *at = *end = *first; *at != 0;) {
        const char *next = 0;
        for (unsigned i = 0; next == 0 && i < sizeof spaces / sizeof *spaces; ++i) next = skip_text(at, spaces[i], 0);
        if (next == 0) *end = next = at + 1;
        else if (at == *first) *first = *end = next;
        at = next;
    }
})"},
    {"bare_decimal",
     R"(/* Takes the sign and needless zeros off a plain number, and returns whether it is negative. */
static int bare_decimal(const char **first, const char **end) {
    const int is_negative = **first == '-';
    const char *at = *first + (is_negative || **first == '+'), *last = *end;
    int digits = 0, points = 0;
    for (const char *c = at; c < last; ++c) {
        if (*c >= '0' && *c <= '9') digits = 1;
        else if (*c != '.' || points++ > 0) return 0;
    }
    if (!digits) return 0;
    while (points && last[-1] == '0') --last;
    last -= last[-1] == '.';
    while (at < last && *at == '0') ++at;
    *first = at < last ? at : "0";
    *end = at < last ? last : *first + 1;
    return is_negative;
})"},
    {"find_category",
     R"(/* The first `exact` spellings must match as they are. The others match in any letter case. */
static int find_category(const char *text, const struct spelling *list, int exact, int count) {
    const char *first = text != 0 ? text : "", *end;
    int is_negative = 0;
    trim(&first, &end);
    for (int i = 0; i < count; ++i) {
        if (i == exact) is_negative = bare_decimal(&first, &end);
        if (is_negative && list[i].text[0] != '-') continue;
        if (skip_text(first, list[i].text + is_negative, i >= exact) == end) return list[i].category;
    }
    return -1;
})"}};
#undef RATOON_LEVEL
#undef RATOON_MISSING

// Keywords of C and C++, and macros that common headers or compilers define.
constexpr std::string_view kReserved =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char class co_await"
    " co_return co_yield compl complex concept const const_cast consteval constexpr constinit"
    " continue contract_assert decltype default delete do double dynamic_cast else enum errno"
    " explicit export extern false float for friend goto h_errno i386 if imaginary inline int linux"
    " long math_errhandling mips module mutable namespace new noexcept noreturn not not_eq nullptr"
    " operator or or_eq private protected public register reinterpret_cast requires restrict return"
    " short signed sizeof st_atime st_ctime st_mtime static static_assert static_cast stderr stdin"
    " stdout struct switch template this thread_local throw true try typedef typeid typename typeof"
    " typeof_unqual union unix unsigned using virtual void volatile while xor xor_eq ";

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
    result.needs_doubles = needs_doubles_;
    return result;
  }

 private:
  bool is_read(size_t input) const { return inputs_read_.empty() || inputs_read_[input]; }

  const char* type_of(const Scale& scale) const {
    return encoding_.takes_int16 ? "int16_t" : scale.needs_doubles ? "double" : "float";
  }

  // Returns the call that gives a level.
  std::string level(const Input& input, std::string_view value) {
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
    return fmt::format("{}_level(({}){}, cuts_{}, {})", type == "int16_t" ? "int16" : type, type,
                       value, input.scale, scale.cuts.size());
  }

  // The byte for a variable of that type.
  std::string number_byte(const Input& input, std::string_view type, const std::string& variable,
                          std::string_view fallback) {
    if (type == "int16_t") return level(input, variable);
    needs_doubles_ = needs_doubles_ || type == "double";
    const std::string number =
        input.period == 0
            ? variable
            : fmt::format("phase({} + {}, {})", variable, -kCycleStart, c_double(input.period));
    const bool is_flag = input.kind == Input::kMissing;
    return fmt::format("is_missing_{}(&{}) ? {} : {}", type, variable, is_flag ? "255" : fallback,
                       is_flag ? "0" : level(input, number));
  }

  CEncoder write_for_array() {
    const auto& inputs = encoding_.inputs;
    const bool has_doubles = std::ranges::any_of(encoding_.scales, &Scale::needs_doubles);
    const std::string_view type = type_of({{}, has_doubles});
    const std::string parameter = fmt::format("const {} *values", type);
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
                 !any_is_read
                     ? "0"
                     : number_byte(input, type, value, fmt::format("fallbacks[{}]", index)));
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
    if (!std::exchange(has_spellings_, true)) {
      tables_ += "struct spelling { const char *text; int16_t category; };\n" +
                 c_array("static const char *const spaces[]", kSpaces, c_string) + '\n';
    }
    auto [list, loose] = spellings_of(encoding_, inputs);
    const size_t exact = list.size();
    for (const auto& [text, category] : loose)
      list.push_back({bare_decimal(text).value_or(ascii_lower(text)), category});
    tables_ += c_array(fmt::format("static const struct spelling spellings_{}[]", inputs[0]), list,
                       [](const Spelling& one) {
                         return fmt::format("{{{}, {}}}", c_string(one.text), one.category);
                       }) +
               '\n';
    body_.line("{{");
    body_.line("const int found = find_category(row->{}, spellings_{}, {}, {});", field, inputs[0],
               exact, list.size());
    const auto count_of = [&](size_t i) { return encoding_.inputs[i].categories.size(); };
    if (count_of(inputs[0]) == 1) {
      body_.line("for (int i = 0; i < {}; ++i) input[{} + i] = i == found ? 255 : 0;",
                 inputs.size(), inputs[0]);
    }
    for (size_t first = 0;
         const size_t i : inputs.first(count_of(inputs[0]) > 1 ? inputs.size() : 0)) {
      body_.line(
          "input[{0}] = (uint8_t)(found >= {1} && found < {2} ? (found - {1} + 1) * {3} : 0);", i,
          first, first + count_of(i), category_code(0, count_of(i)));
      first += count_of(i);
    }
    body_.line("}}");
  }

  CEncoder write_for_row() {
    std::string fields;
    body_.line("void $_encode(const $_row *row, uint8_t *input) {{");
    body_.line("(void)row;");
    for (const auto& [column, inputs] : encoding_.inputs_by_column()) {
      const ColumnKind kind = encoding_.kinds[column];
      const std::string field = field_name(column), value = "row->" + field;
      const Input& first = encoding_.inputs[inputs[0]];
      const bool is_wide =
          kind == ColumnKind::kDate ||
          (first.kind == Input::kLevel && encoding_.scales[first.scale].needs_doubles);
      const std::string unit = kind == ColumnKind::kNumber ? encoding_.notation(column).unit : "";
      fields += fmt::format("    {}{}; /* {}{} */\n",
                            kind == ColumnKind::kText ? "const char *"
                            : is_wide                 ? "double "
                                                      : "float ",
                            field, c_string(encoding_.name(column)),
                            kind == ColumnKind::kDate ? ", in days from 1970-01-01"
                            : unit.empty()            ? ""
                                                      : ", in " + c_string(unit));
      if (kind == ColumnKind::kText) write_categories(field, inputs);
      for (size_t i = 0; i < inputs.size() && kind != ColumnKind::kText; ++i) {
        const Input& input = encoding_.inputs[inputs[i]];
        body_.line("input[{}] = {};", inputs[i],
                   is_read(inputs[i]) ? number_byte(input, is_wide ? "double" : "float", value,
                                                    kCInteger(input.fallback))
                                      : "0");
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
  bool has_spellings_ = false, needs_doubles_ = false;
};

}  // namespace

CEncoder c_encoder(const Encoding& encoding, const std::vector<bool>& inputs_read) {
  if (!encoding.planes) return EncoderWriter(encoding, inputs_read).write();
  CEncoder encoder = c_planes(*encoding.planes, encoding.takes_int16);
  encoder.code = with_helpers(kEncoderHelpers, std::move(encoder.code));
  return encoder;
}

}  // namespace ratoon
