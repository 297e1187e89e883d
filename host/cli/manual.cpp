// The man page, from the commands' own declarations.
#include <belfry/text.hpp>

#include "command.hpp"
#include "terminal.hpp"

namespace belfry {
namespace {

constexpr const char* opening = R"(.TH BELFRY 1 "" "belfry )" BELFRY_VERSION R"("
.nh
.ad l
.SH NAME
belfry \- turn a building's signals into the right actions
.SH SYNOPSIS
.B belfry
.I COMMAND
.RI [ ARGUMENT ...]
.SH DESCRIPTION
Belfry listens to a building's devices, and answers as a site's rules say: once, in order and on time.
A site is a folder of TOML files, called its pack.
.PP
Every command takes \fB\-\-help\fR, and \fB\-\-json\fR to print JSON.
.SH COMMANDS
)";

constexpr const char* closing = R"(.SH EXIT STATUS
0 for success, 1 for an error in the pack, the input or a test, and 2 for wrong usage.
.SH ENVIRONMENT
.TP
.B BELFRY_STATE
The state folder, unless \fB\-\-state\fR is given.
.TP
.B BELFRY_PLUGIN_PATH
Further folders of plugins, with colons between them.
.TP
.B NO_COLOR
Turns colour off.
.SH FILES
.TP
.I /etc/belfry
The site that belfry.service runs.
.TP
.I /etc/default/belfry
The service's environment, for secrets.
.TP
.I /var/lib/belfry
Its state and journal. Members of the group belfry may command the running site.
.SH SEE ALSO
.BR belfry\-password (1),
.BR belfry\-standby (1)
.PP
The manual in \fI/usr/share/doc/belfry/docs\fR, starting with \fIinstall.md\fR and \fItutorial.md\fR.)";

std::string escaped(std::string_view text) {
  std::string roff = text.starts_with('.') || text.starts_with('\'') ? "\\&" : "";
  for (const char letter : text) {
    if (letter == '-' || letter == '\\') roff += '\\';
    roff += letter == '\\' ? 'e' : letter;
  }
  return roff;
}

std::string usage_of(const Argument& argument, std::string_view between_names) {
  if (!argument.is_option()) return fmt::format("\\fI{}\\fR", argument.name);
  std::string usage;
  for (const std::string_view name : split(argument.name, ','))
    usage += fmt::format("{}\\fB{}\\fR", usage.empty() ? "" : between_names, escaped(name));
  if (argument.kind == Argument::Kind::flag) return usage;
  return fmt::format("{} \\fI{}\\fR", usage, escaped(argument.value_name));
}

std::string section_of(const Command& command) {
  std::string usage;
  std::string list;
  for (const Argument& argument : command.arguments) {
    const std::string one =
        usage_of(argument, "|") + (argument.kind == Argument::Kind::many ? "..." : "");
    usage += argument.kind == Argument::Kind::required ? " " + one : " [" + one + "]";
    list += fmt::format(".TP\n{}\n{}.\n", usage_of(argument, ", "), escaped(argument.help));
  }
  return fmt::format(".SS {0}\n\\fBbelfry {0}\\fR{1}\n.PP\n{2}.\n{3}", escaped(command.name), usage,
                     escaped(command.help), list);
}

int manual(const Value& given) {
  std::string page = opening;
  for (const Command& command : all_commands()) {
    if (command.run != nullptr) page += section_of(command);
  }
  page += closing;
  given["--json"].boolean() ? print_json(Value::object({{"text", page}})) : print(page);
  return 0;
}

}  // namespace

Command manual_command() { return {"manual", "Print the man page, as roff", {}, manual}; }

}  // namespace belfry
