#pragma once

#include "support/process.hpp"

namespace belfry::test {

// Goes before a command, to run it in a new network that reaches nothing and has no address.
inline Command own_network() { return {"unshare", "--map-root-user", "--net"}; }

// `command`, to be run in the network of that process.
inline Command inside(pid_t process, Command command) {
  command.insert(command.begin(), {"nsenter", "--user", "--net", "--preserve-credentials",
                                   "--target", std::to_string(process)});
  return command;
}

}  // namespace belfry::test
