// The folder that holds a running site's state file, lock and control socket.
#pragma once

#include <string>

#include <belfry/descriptor.hpp>

namespace belfry {

std::string default_state_folder();

// Makes the folder, and keeps any other belfry out of it. Throws std::runtime_error.
class StateFolder {
 public:
  explicit StateFolder(const std::string& path);

  const std::string& path() const { return path_; }
  // The same at each start in this folder on this machine.
  std::string installation() const;

 private:
  std::string path_;
  Descriptor folder_;
};

}  // namespace belfry
