#include "next_steps.h"

#include "evaluation_text.h"
#include "ratoon/base/text.h"

namespace ratoon {
namespace {

// Gains come by the doubling of the time, and two doublings are enough to see one.
constexpr double kLongerRun = 4;

// One word for a POSIX shell.
std::string shell_word(std::string_view text) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("./_-+").find(c) != std::string_view::npos;
  };
  if (std::ranges::all_of(text, is_plain)) return std::string(text);
  std::string word = "'";
  for (const char c : printable(text)) word += c == '\'' ? R"('\'')" : std::string(1, c);
  return word + '\'';
}

}  // namespace

std::string validation_text(const Json& summary) {
  if (!summary.contains("validation")) return "";
  const Json& validation = summary["validation"];
  std::string text = "validation " + summary_text(validation);
  text.pop_back();
  if (validation.contains("r2"))
    return fmt::format("{}; R2 is {:.4f}, where 1 is perfect and the mean gets 0\n", text,
                       validation.value("r2", 0.0));
  double commonest = 0;
  for (const Json& each : validation["classes"])
    commonest = std::max<double>(commonest, each["examples"]);
  return fmt::format("{}; the commonest class has {:.2f}% of them\n", text,
                     100 * commonest / validation.value("examples", 1.0));
}

std::string next_steps_text(std::string_view program, const Path& model, const JobResult& result) {
  const Path as_argument = model.string().starts_with('-') ? "." / model : model;
  std::string text = "next:\n";
  for (const auto& [command, rest] : {std::pair("eval", " NEW_DATA"),
                                      {"predict", " NEW_DATA"},
                                      {"explain", ""},
                                      {"export", " --format c -o model.c"}}) {
    text += fmt::format("  {} {} {}{}\n", shell_word(program), command,
                        shell_word(as_argument.string()), rest);
  }
  if (result.progress.may_improve) {
    text += fmt::format("  the same command with --resume --time {:.0f}s, to search for longer\n",
                        std::ceil(kLongerRun * result.progress.elapsed.count()));
  }
  return text;
}

}  // namespace ratoon
