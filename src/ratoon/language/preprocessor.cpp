#include "ratoon/language/preprocessor.h"

#include <algorithm>

#include "ratoon/base/error.h"
#include "ratoon/language/parser.h"
#include "ratoon/machine/opcodes.h"

namespace ratoon {
namespace {

constexpr size_t kMaxExpansionDepth = 64;
// Tokens that macros make, plus bytes that includes read.
constexpr size_t kMaxExpansion = size_t{1} << 24;
// What opening a file counts as, so that many empty includes also reach the limit.
constexpr size_t kIncludeCost = 1024;
constexpr size_t kMaxLineTokens = size_t{1} << 16;

// An argument of several tokens is put in brackets, so that it counts as one value.
std::vector<Line> arguments_of(const Line& call) {
  std::vector<Line> arguments(call.size() > 1 ? 1 : 0);
  for (const Token& token : std::span(call).subspan(1)) {
    token.is(",") ? void(arguments.emplace_back()) : arguments.back().push_back(token);
  }
  for (Line& argument : arguments) {
    if (argument.empty()) fail_at(call.front().place, "an argument is empty");
    if (argument.size() == 1 || argument.front().is("@")) continue;
    argument.insert(argument.begin(), {Token::Kind::kSymbol, "(", argument.front().place});
    argument.push_back({Token::Kind::kSymbol, ")", argument.back().place});
  }
  return arguments;
}

}  // namespace

void Preprocessor::read(std::string_view text, const Path& path, size_t depth) {
  Lexer lexer(text, file_names_.emplace_back(path.string()));
  for (Line line; lexer.next_line(line);) {
    line.front().is(".macro") ? define_macro(line, lexer) : handle(line, depth);
  }
}

void Preprocessor::handle(const Line& line, size_t depth) {
  const Token& first = line.front();
  if (depth > kMaxExpansionDepth) {
    fail_at(first.place,
            fmt::format("macros and includes are nested over {} deep; does one use itself?",
                        kMaxExpansionDepth));
  }
  if (first.is(".endmacro")) fail_at(first.place, "there is no .macro to end");
  if (first.is(".include")) return include(line, depth);
  const auto macro = macros_.find(first.text);
  if (macro == macros_.end()) return receive_(line);
  try {
    expand(macro->second, line, depth);
  } catch (const InputError& error) {
    if (depth > 2) throw;  // The outermost calls are enough to find the way.
    throw InputError("{}\n{}: in this use of the macro '{}'", error.what(), describe(first.place),
                     first.text);
  }
}

void Preprocessor::define_macro(const Line& heading, Lexer& lexer) {
  Parser parser(heading);
  parser.take();
  const Token& name = parser.name();
  // A macro hides an instruction that the first machine lacked, so that new ones break no source.
  const auto is_mnemonic = [&](const Form& form) {
    return form.since == 1 && name.is(form.mnemonic);
  };
  if (macros_.contains(name.text) || std::ranges::any_of(kForms, is_mnemonic)) {
    fail_at(name.place, fmt::format("'{}' is already an instruction or a macro", name.text));
  }
  Macro& macro = macros_[name.text];
  while (!parser.at_end()) {
    if (!macro.parameters.empty()) parser.expect(",");
    const Token& parameter = parser.name();
    if (std::ranges::count(macro.parameters, parameter.text) > 0) {
      fail_at(parameter.place, fmt::format("'{}' is already a parameter", parameter.text));
    }
    macro.parameters.push_back(parameter.text);
  }
  for (Line line; lexer.next_line(line); macro.body.push_back(line)) {
    if (line.front().is(".macro")) fail_at(line.front().place, "a macro cannot define a macro");
    if (Parser ending(line); ending.accept(".endmacro")) return ending.expect_end();
  }
  fail_at(name.place, fmt::format("the macro '{}' has no .endmacro", name.text));
}

void Preprocessor::include(const Line& line, size_t depth) {
  Parser parser(line);
  const Place place = parser.take().place;
  const Path path = Path(*place.file).parent_path() /
                    unquote(parser.expect(Token::Kind::kText, "a file name in double quotes"));
  parser.expect_end();
  try {
    included_texts_.push_back(read_file(path, kMaxExpansion));
  } catch (const InputError& error) {
    fail_at(place, fmt::format("cannot include {}", error.what()));
  }
  included_texts_.back().shrink_to_fit();
  count_expansion(kIncludeCost + included_texts_.back().size(), place);
  read(text_of(included_texts_.back()), path, depth + 1);
}

void Preprocessor::expand(const Macro& macro, const Line& call, size_t depth) {
  const Place& place = call.front().place;
  const std::vector<Line> arguments = arguments_of(call);
  if (arguments.size() != macro.parameters.size()) {
    fail_at(place, fmt::format("the macro takes {} arguments, not {}", macro.parameters.size(),
                               arguments.size()));
  }
  Line expanded;
  for (const Line& line : macro.body) {
    expanded.clear();
    for (const Token& token : line) {
      const size_t index =
          std::ranges::find(macro.parameters, token.text) - macro.parameters.begin();
      const auto tokens =
          index < arguments.size() ? std::span(arguments[index]) : std::span(&token, 1);
      expanded.insert(expanded.end(), tokens.begin(), tokens.end());
      if (expanded.size() > kMaxLineTokens) {
        fail_at(place, fmt::format("a line expands to over {} tokens", kMaxLineTokens));
      }
    }
    count_expansion(expanded.size(), place);
    handle(expanded, depth + 1);
  }
}

void Preprocessor::count_expansion(size_t amount, const Place& place) {
  expansion_ += amount;
  if (expansion_ > kMaxExpansion) {
    fail_at(place,
            fmt::format("macros and includes expand to over {} tokens and bytes", kMaxExpansion));
  }
}

}  // namespace ratoon
