#include "support/network.hpp"

#include <arpa/inet.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <stdexcept>
#include <string>

namespace belfry::test {
namespace {

bool succeeds(decltype(bind) call, int type, int port) {
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
  const int probe = socket(AF_INET, type | SOCK_CLOEXEC, 0);
  const bool worked = call(probe, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
  close(probe);
  return worked;
}

// An abstract socket's name is a lock that ends with the process.
bool reserve(int port) {
  sockaddr_un address{AF_UNIX, {}};
  ("belfry-test-port-" + std::to_string(port)).copy(address.sun_path + 1, 64);
  const int lock = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (bind(lock, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0) return true;
  close(lock);
  return false;
}

}  // namespace

// The range lies below the ports that the kernel gives to outgoing connections.
int free_port() {
  constexpr int pairs = 5000;
  for (int i = 0; i < pairs; ++i) {
    const int port = 20000 + (2 * ((getpid() + i) % pairs));
    if (reserve(port) && succeeds(bind, SOCK_STREAM, port) && succeeds(bind, SOCK_DGRAM, port)) {
      return port;
    }
  }
  throw std::runtime_error("no port is free");
}

bool listening(int port) {
  const auto call = [](int probe, const sockaddr* to, socklen_t size) noexcept {
    return connect(probe, to, size);
  };
  return succeeds(call, SOCK_STREAM, port);
}

}  // namespace belfry::test
