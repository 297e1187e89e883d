// The folder that holds a running site's state file, lock and control socket.
#pragma once

#include <optional>
#include <string>

#include "loader/wire.hpp"

namespace belfry {

std::string default_state_folder();

// Nothing if no belfry runs there. Throws std::system_error if one does but cannot be reached.
std::optional<Descriptor> connect_to_site(const std::string& folder);

// Makes the folder, and keeps any other belfry out of it. Throws std::runtime_error.
class StateFolder {
 public:
  explicit StateFolder(const std::string& path);

  const std::string& path() const { return path_; }
  // The same at each start in this folder on this machine.
  std::string installation() const;
  // A control socket that only the owner and the group may use.
  Descriptor listen() const;

 private:
  std::string path_;
  Descriptor folder_;
};

}  // namespace belfry
