#include <CLI/CLI.hpp>
#include <fcntl.h>
#include <unistd.h>

#include "command.hpp"
#include "language/lists.hpp"
#include "language/suggest.hpp"
#include "loader/child.hpp"
#include "terminal.hpp"

namespace belfry {
namespace {

constexpr int wrong_usage = 2;

void declare(CLI::App& app, const Argument& argument) {
  using Kind = Argument::Kind;
  if (argument.kind == Kind::flag) {
    app.add_flag(argument.name)->description(argument.help);
    return;
  }
  CLI::Option* option = app.add_option(argument.name, CLI::callback_t(), argument.help)
                            ->type_name(argument.value_name);
  if (argument.kind == Kind::required) option->required();
  if (argument.kind == Kind::many) option->expected(0, -1)->allow_extra_args();
}

Value given_to(const CLI::App& app, const Command& command) {
  Value given = Value::object();
  for (const Argument& argument : command.arguments) {
    const std::string name(split(argument.name, ',').back());
    const CLI::Option& option = *app.get_option(name);
    if (option.empty()) continue;
    if (argument.kind == Argument::Kind::flag) {
      given.add(name, true);
    } else {
      const Value words = list_of(option.results());
      given.add(name, argument.kind == Argument::Kind::many ? words : words.items().back());
    }
  }
  return given;
}

int run(const Command& command, const Value& given) {
  try {
    const int status = command.run(given);
    flush_output();
    return status;
  } catch (const std::exception& error) {
    complain(std::string("belfry: ") + error.what());
    return dynamic_cast<const UsageError*>(&error) != nullptr ? wrong_usage : 1;
  }
}

// A standard stream that was closed would give its number to a file or a socket, here and in each
// plugin's process, and what is printed would go there.
void fill_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
}

int parse_and_run(int count, char** words) {
  std::vector commands{run_command(),          check_command(),   test_command(),
                       replay_command(),       emit_command(),    status_command(),
                       log_command(),          explain_command(), ack_command(),
                       shelve_command(),       reload_command(),  plugins_command(),
                       reset_outputs_command()};
  CLI::App app("Turns a building's signals into the right actions: once, in order and on time.",
               "belfry");
  app.set_version_flag("--version", "belfry " BELFRY_VERSION);
  app.require_subcommand(0, 1);
  for (Command& command : commands) {
    command.arguments.push_back({"--json", Argument::Kind::flag, "Print JSON"});
    CLI::App& own = *app.add_subcommand(command.name, command.help);
    for (const Argument& argument : command.arguments) declare(own, argument);
  }
  try {
    app.parse(count, words);
  } catch (const CLI::ParseError& error) {
    const auto names = names_of(commands);
    if (count > 1 && words[1][0] != '-' && std::ranges::count(names, words[1]) == 0) {
      complain("belfry: " + unknown("command", words[1], names));
      return wrong_usage;
    }
    return app.exit(error) == 0 ? 0 : wrong_usage;
  }
  for (const Command& command : commands) {
    const CLI::App& own = *app.get_subcommand(command.name);
    if (own.parsed()) return run(command, given_to(own, command));
  }
  std::cerr << app.help();
  return wrong_usage;
}

}  // namespace
}  // namespace belfry

int main(int count, char** words) {
  if (count > 2 && words[1] == belfry::child_argument) belfry::run_as_child(words[2]);
  belfry::fill_closed_streams();
  return belfry::parse_and_run(count, words);
}
