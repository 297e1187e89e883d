#include "runtime/state_folder.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <thread>

#include "language/stable_hash.hpp"

namespace belfry {
namespace {

namespace fs = std::filesystem;

// One that is empty counts as not set.
const char* variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : nullptr;
}

}  // namespace

std::string default_state_folder() {
  constexpr const char* system_folder = "/var/lib/belfry";
  if (const char* chosen = variable("BELFRY_STATE")) return chosen;
  if (geteuid() == 0 || access(system_folder, X_OK) == 0) return system_folder;
  if (const char* state = variable("XDG_STATE_HOME")) return std::string(state) + "/belfry";
  const char* home = variable("HOME");
  return home != nullptr ? std::string(home) + "/.local/state/belfry" : system_folder;
}

StateFolder::StateFolder(const std::string& path) {
  std::error_code error;
  if (fs::create_directories(path, error)) chmod(path.c_str(), 0750);
  if (!error) path_ = fs::canonical(path, error);
  if (error) throw std::system_error(error, "cannot make the state folder " + path);
  folder_ = Descriptor(open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (folder_.get() < 0) throw_errno("cannot open the state folder " + path);
  // A belfry that was killed as it started a plugin leaves the lock with that child for a moment.
  for (int tries = 0; flock(folder_.get(), LOCK_EX | LOCK_NB) != 0; ++tries) {
    if (tries == 100)
      throw std::runtime_error("another belfry is running with the state folder " + path);
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

// Copies of one SD card share a machine id, but are given names of their own.
std::string StateFolder::installation() const {
  std::string machine;
  std::ifstream("/etc/machine-id") >> machine;
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return fmt::format("{:012x}", stable_hash(machine + host.data() + path_) >> 16U);
}

}  // namespace belfry
