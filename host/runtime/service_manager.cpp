#include "runtime/service_manager.hpp"

#include <sys/socket.h>
#include <sys/un.h>

#include <cstddef>
#include <cstdlib>
#include <string>

namespace belfry {
namespace {

constexpr const char* socket_variable = "NOTIFY_SOCKET";

std::string& socket_name() {
  static std::string name;
  return name;
}

}  // namespace

ServiceManager::ServiceManager() {
  const char* name = std::getenv(socket_variable);
  if (name == nullptr) return;
  socket_name() = name;
  unsetenv(socket_variable);
  socket_ = Descriptor(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (const char* limit = std::getenv("WATCHDOG_USEC"))
    watchdog_ = std::chrono::microseconds(std::strtoll(limit, nullptr, 10));
}

void ServiceManager::hand_over() {
  if (!socket_name().empty()) setenv(socket_variable, socket_name().c_str(), 1);
}

// Four times in each period, so that one lost message does no harm.
void ServiceManager::feed_watchdog() {
  const auto now = std::chrono::steady_clock::now();
  if (watchdog_.count() <= 0 || now < next_feed_) return;
  next_feed_ = now + watchdog_ / 4;
  tell("WATCHDOG=1");
}

// It never waits: a busy systemd must not hold up an alert.
void ServiceManager::tell(std::string_view message) const {
  if (socket_.get() < 0) return;
  sockaddr_un address{AF_UNIX, {}};
  const size_t size = socket_name().copy(address.sun_path, sizeof address.sun_path);
  if (address.sun_path[0] == '@') address.sun_path[0] = '\0';
  sendto(socket_.get(), message.data(), message.size(), MSG_NOSIGNAL,
         reinterpret_cast<const sockaddr*>(&address),
         static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + size));
}

}  // namespace belfry
