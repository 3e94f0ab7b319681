#include <algorithm>

#include "ratoon/base/lines.h"
#include "ratoon/export/function_export.h"
#include "ratoon/model/function_source.h"

namespace ratoon {
namespace {

constexpr std::pair<std::string_view, std::string_view> kPythonBlocks[] = {
#include "python_blocks.inc"
};

constexpr std::string_view kLineFilter = R"(

if __name__ == "__main__":
    for line in sys.stdin:
        print(transform(line.rstrip("\n")))
)";

// Each starts on a line that is not indented.
std::vector<Definition> python_definitions() {
  std::vector<Definition> all{{{"sys"}, "import sys\n"}};
  Lines lines(kPythonBlocks[0].second);
  lines.next();
  while (const std::optional<std::string_view> line = lines.next()) {
    if (line->empty()) continue;
    if (line->starts_with("def ")) {
      all.push_back({{std::string(line->substr(4, line->find('(') - 4))}, "\n\n"});
    } else if (line->find("import ") < line->size()) {
      all.push_back({{std::string(line->substr(line->rfind(' ') + 1))}, ""});
    } else if (!line->starts_with(' ')) {
      const std::set<std::string> names = synth::names_in(line->substr(0, line->find('=')));
      all.push_back({{names.begin(), names.end()}, "\n"});
    }
    all.back().text.append(*line) += '\n';
  }
  return all;
}

}  // namespace

std::vector<std::string> needed_by(std::string_view code,
                                   const std::vector<Definition>& definitions) {
  std::set<std::string> used = synth::names_in(code);
  std::vector<std::string> texts;
  for (size_t i = definitions.size(); i-- > 0;) {
    const auto& [names, text] = definitions[i];
    if (std::ranges::none_of(names, [&](const std::string& name) { return used.contains(name); }))
      continue;
    used.merge(synth::names_in(text));
    texts.insert(texts.begin(), text);
  }
  return texts;
}

void require_expressions(const Function& function) {
  if (function.expressions.empty())
    throw InputError("a function of release 0.1 can be exported only as bytecode; run synth again");
}

std::string function_python(const Function& function) {
  require_expressions(function);
  const Signature& signature = function.signature;
  const bool takes_lines = signature.needed().size() == 1 &&
                           signature.inputs[signature.needed()[0]] == ValueType{ValueType::kString};
  const std::string own = "\n\n" + function_source(function),
                    filter(takes_lines ? kLineFilter : "");
  std::string head, helpers;
  for (const std::string& text : needed_by(own + filter, python_definitions()))
    (text.starts_with("\n\n") ? helpers : head) += text;
  return fmt::format(
      "{}: a synthesised function, and the building blocks that it calls.\"\"\"\n{}{}{}{}{}",
      kPythonOpening, head.empty() ? "" : "\n", head, own, helpers, filter);
}

}  // namespace ratoon
