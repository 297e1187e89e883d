#include "loader/control_socket.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

namespace belfry {
namespace {

// A socket's path may have only 107 bytes, so it is reached through the open folder.
struct Address {
  explicit Address(const std::string& path)
      : folder(open(path.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)) {
    fmt::format_to(local.sun_path, "/proc/self/fd/{}/control.sock", folder.get());
  }
  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&local); }

  Descriptor folder;
  sockaddr_un local{AF_UNIX, {}};
};

Descriptor unix_socket() { return Descriptor(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)); }

}  // namespace

Descriptor listen_in(const std::string& folder) {
  Descriptor socket = unix_socket();
  const Address address(folder);
  unlink(address.local.sun_path);
  if (bind(socket.get(), address.get(), sizeof address.local) != 0 ||
      chmod(address.local.sun_path, 0660) != 0 || listen(socket.get(), SOMAXCONN) != 0) {
    throw_errno("cannot make the control socket in " + folder);
  }
  return socket;
}

std::optional<Descriptor> connect_to_site(const std::string& folder) {
  Descriptor socket = unix_socket();
  const Address address(folder);
  if (address.folder.get() >= 0 && connect(socket.get(), address.get(), sizeof address.local) == 0)
    return socket;
  if (errno != ENOENT && errno != ECONNREFUSED) throw_errno("cannot reach the belfry in " + folder);
  return std::nullopt;
}

}  // namespace belfry
