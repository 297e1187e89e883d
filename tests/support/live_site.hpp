// Drives the real belfry program as its users do.
#pragma once

#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include <belfry/json.hpp>

#include "support/process.hpp"
#include "support/wait.hpp"

namespace belfry {

inline std::ostream& operator<<(std::ostream& out, const Value& value) {
  return out << to_json(value);
}

}  // namespace belfry

namespace belfry::test {

// The command line for belfry with these arguments, with the tests' own plugins on its path.
Command belfry_command(const Command& arguments);
// `belfry check` on a pack in a file named site.toml.
Result check_pack(const std::string& pack);
// Throws if the text is not JSON.
Value json(std::string_view text);
std::vector<Value> json_lines(std::string_view text);

// `belfry run` on a pack, with a state folder of its own.
class LiveSite {
 public:
  // `prefix` goes before the command, as in {"env", "TOKEN=x"}.
  explicit LiveSite(const std::string& pack, Command prefix = {});
  // Stops it, and fails the test if that does not go cleanly or a sanitizer complained.
  ~LiveSite();

  // The pack is site.toml in here, and the state is in state/.
  const Folder& folder() const { return folder_; }
  Process& process() { return *process_; }

  // The constructor starts it. This returns once it answers commands.
  void start();
  void stop();
  void kill();
  Result reload(const std::string& pack);
  // Any command for a running site, without its --state.
  Result command(Command arguments) const;
  // Each field is NAME=VALUE. Returns once the event's effects are stored.
  void emit(const std::string& signal, const Command& fields = {}) const;

  Value status() const;
  Value point(const std::string& name) const;
  bool online(const std::string& device) const;
  pid_t pid_of(const std::string& device) const;

  // The journal's entries of one kind: event, action, done, error or note. Oldest first.
  std::vector<Value> journal(const std::string& kind) const;
  std::vector<Value> events(const std::string& signal_prefix) const;
  // The texts of the `log` actions that ran.
  std::vector<std::string> logged() const;
  // The journal's errors, a line each.
  std::string errors() const;

 private:
  void check_output();

  Folder folder_;
  Command prefix_;
  std::optional<Process> process_;
};

}  // namespace belfry::test
