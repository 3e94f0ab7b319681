#include <CLI/CLI.hpp>
#include <csignal>

#include "command.h"
#include "ratoon/run/recipe.h"
#include "team.h"

namespace ratoon {
namespace {

// Flags are only noted while parsing, so that a recipe can be applied before them.
struct Call {
  Command* command = nullptr;
  Path recipe;
  std::vector<std::pair<std::string, std::string>> flags;
};

void add_flag(CLI::App& parser, const Option& option, Call& call) {
  const std::string names = (option.name == "output" ? "-o,--" : "--") + option.name;
  CLI::Option* flag = parser.get_option_no_throw("--" + option.name);
  if (flag != nullptr) {
    flag->description(
        fmt::format("{} With {}: {}", flag->get_description(), option.condition.text, option.help));
    flag->default_str("")->group("Search");
    return;
  }
  if (option.placeholder.empty()) {
    flag = parser.add_flag_function(
        names,
        [&](int64_t count) { call.flags.emplace_back(option.name, fmt::to_string(count > 0)); },
        option.help);
  } else {
    flag = parser.add_option_function<std::string>(
        names, [&](const std::string& text) { call.flags.emplace_back(option.name, text); },
        option.help);
    flag->type_name(option.placeholder)->default_str(option.fallback);
  }
  flag->take_last();
  if (!option.group.empty()) flag->group(option.group);
}

void add_command(CLI::App& app, Command& command, Call& call) {
  CLI::App& parser = *app.add_subcommand(command.name, command.summary);
  parser.footer("Example:\n  " + command.example);
  parser.callback([&] { call.command = &command; });
  for (const Command::Argument& argument : command.arguments) {
    CLI::Option* positional =
        argument.value != nullptr
            ? parser.add_option(argument.name, *argument.value, argument.help)->required()
            : parser.add_option(argument.name, *argument.values, argument.help);
    positional->type_name("");
  }
  if (command.takes_recipe) {
    const std::string help =
        fmt::format("A TOML file of options, or one of: {}. A flag wins over it.", recipe_names());
    parser.add_option("--recipe", call.recipe, help)->type_name("NAME|FILE");
  }
  for (const Option& option : command.options.options()) add_flag(parser, option, call);
}

ExitStatus run(int argc, char** argv, Team& team) {
  Commands commands;
  add_train_command(commands);
  add_synth_command(commands);
  add_model_commands(commands);
  add_explain_command(commands);
  add_export_command(commands);
  add_study_commands(commands);
  add_minimize_command(commands);
  add_bytecode_commands(commands);
  add_generate_command(commands);

  CLI::App app("Ratoon: machine learning by evolution.", "ratoon");
  app.set_version_flag("--version", "ratoon " RATOON_VERSION);
  app.require_subcommand(0, 1);
  Call call;
  for (const auto& command : commands) add_command(app, *command, call);
  const CLI::App& reference =
      *app.add_subcommand("reference", "Print every command's options as Markdown.");
  // The parser would split a word such as [a,b], so it never sees another program's arguments.
  char** const end = argv + argc;
  char** const dashes = std::find(argv, end, std::string_view("--"));
  const bool has_verbatim = dashes != end && std::ranges::any_of(commands, [&](const auto& own) {
                              return own->verbatim != nullptr && own->name == argv[1];
                            });
  try {
    app.parse(has_verbatim ? dashes - argv : argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? kSuccess : kBadInput;
  }

  if (reference.parsed()) {
    print(reference_page(commands));
    return kSuccess;
  }
  if (call.command == nullptr) {
    std::fputs(app.help().c_str(), stderr);
    return kBadInput;
  }
  if (has_verbatim) call.command->verbatim->insert(call.command->verbatim->end(), dashes + 1, end);
  if (call.command->takes_ranks) team.join();
  call.command->ranks = &team.ranks();
  call.command->called_as = argv[0];
  if (!call.recipe.empty()) apply_recipe(call.recipe, call.command->options);
  for (const auto& [name, text] : call.flags) call.command->options.set(name, text);
  call.command->options.check_conditions();
  return call.command->run();
}

}  // namespace
}  // namespace ratoon

int main(int argc, char** argv) {
  using namespace ratoon;
  std::signal(SIGXFSZ, SIG_IGN);  // A file size limit is then reported like a full disk.
  Team team;
  const auto fail = [&](const char* message, ExitStatus status) {
    team.fail(message, status);
    return status;
  };
  try {
    const ExitStatus status = run(argc, argv, team);
    team.succeed();
    return status;
  } catch (const InputError& error) {
    return fail(error.what(), kBadInput);
  } catch (const std::bad_alloc&) {
    return fail("out of memory", kFailure);
  } catch (const std::exception& error) {
    return fail(error.what(), kFailure);
  }
}
