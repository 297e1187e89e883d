// Scripts that complete commands and options, from their own declarations. All else is completed
// as a file's name.
#include <array>

#include <belfry/text.hpp>

#include "command.hpp"
#include "language/suggest.hpp"
#include "terminal.hpp"

namespace belfry {
namespace {

struct Word {
  std::string_view text;
  std::string_view help;
};

// What may follow the words of a command, a group, or none yet.
struct Context {
  std::string after;
  std::vector<Word> commands{};
  std::vector<Word> options{{"--help", "Print help"}};
};

// The longest come first, as a shell takes the first that matches.
std::vector<Context> all_contexts() {
  std::vector<Context> all{{""}};
  all[0].options.push_back({"--version", "Print the version"});
  for (const Command& command : all_commands()) {
    const auto name = split(command.name, ' ');
    const std::string group = name.size() == 1 ? "" : std::string(name.front()) + ' ';
    std::ranges::find(all, group, &Context::after)->commands.push_back({name.back(), command.help});
    Context& own = all.emplace_back(Context{std::string(command.name) + ' '});
    if (command.run != nullptr) own.options.push_back({json_argument.name, json_argument.help});
    for (const Argument& argument : command.arguments) {
      if (!argument.is_option()) continue;
      for (const std::string_view option : split(argument.name, ','))
        own.options.push_back({option, argument.help});
    }
  }
  std::ranges::reverse(all);
  return all;
}

// All three shells read this form alike.
std::string shell_word(std::string_view text) {
  std::string word = "'";
  for (const char letter : text) {
    word += letter == '\'' || letter == '\\' ? fmt::format("'\\{}'", letter) : std::string{letter};
  }
  return word + "'";
}

// `branch` gets a context's words, commands and options; `entry` gets a word and its help.
struct Shell {
  const char* name;
  const char* opening;
  const char* branch;
  const char* entry;
  const char* closing;
};

constexpr std::array shells{
    Shell{"bash", R"(_belfry() {
  local commands options word=${COMP_WORDS[COMP_CWORD]}
  case "${COMP_WORDS[*]:1:COMP_CWORD-1} " in
)",
          "    '{}'*) commands=({}) options=({}) ;;\n", "{0}", R"(  esac
  [[ $word != -* ]] || commands=("${options[@]}")
  mapfile -t COMPREPLY < <(compgen -W "${commands[*]}" -- "$word")
}
complete -o default -F _belfry belfry)"},
    Shell{"zsh", R"(#compdef belfry
local -a subcommands choices
case "${words[2,CURRENT-1]} " in
)",
          "  '{}'*) subcommands=({}) choices=({}) ;;\n", "{}:{}", R"(esac
[[ $PREFIX == -* ]] || choices=($subcommands)
_describe belfry choices || _files)"},
    Shell{"fish", R"(function __belfry_words
  set -l commands
  set -l options
  switch (string join ' ' -- (commandline -opc)[2..] '' '')
)",
          "    case '{}*'\n      set commands {}\n      set options {}\n", "{}\t{}", R"(  end
  string match -q -- '-*' (commandline -ct); and set commands $options
  string join \n -- $commands
end
complete -c belfry -n 'not __belfry_words >/dev/null' -F
complete -c belfry -f -a '(__belfry_words)')"}};

std::string script_for(const Shell& shell) {
  const auto listed = [&](const std::vector<Word>& words) {
    std::string list;
    for (const auto& [text, help] : words) {
      if (!list.empty()) list += ' ';
      list += shell_word(fmt::format(fmt::runtime(shell.entry), text, help));
    }
    return list;
  };
  std::string script = shell.opening;
  for (const auto& [after, commands, options] : all_contexts())
    script += fmt::format(fmt::runtime(shell.branch), after, listed(commands), listed(options));
  return script + shell.closing;
}

int completion(const Value& given) {
  const std::string_view name = given["SHELL"].text();
  const auto* shell = std::ranges::find(shells, name, &Shell::name);
  if (shell == shells.end()) throw UsageError(unknown("shell", name, names_of(shells)));
  const std::string script = script_for(*shell);
  given["--json"].boolean() ? print_json(Value::object({{"text", script}})) : print(script);
  return 0;
}

}  // namespace

Command completion_command() {
  return {"completion",
          "Print the script that completes belfry's commands in a shell",
          {{"SHELL", Argument::Kind::required, "bash, zsh or fish"}},
          completion};
}

}  // namespace belfry
