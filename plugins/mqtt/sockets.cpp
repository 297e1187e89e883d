#include "sockets.hpp"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <unistd.h>

#include <filesystem>

namespace belfry::mqtt {
namespace {

std::vector<int> sockets_to(int port) {
  std::vector<int> found;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", ignored)) {
    const int descriptor = std::stoi(entry.path().filename());
    sockaddr_in6 peer{};  // IPv4 has its family and port in the same places
    socklen_t size = sizeof peer;
    if (getpeername(descriptor, reinterpret_cast<sockaddr*>(&peer), &size) == 0 &&
        (peer.sin6_family == AF_INET || peer.sin6_family == AF_INET6) &&
        ntohs(peer.sin6_port) == port) {
      found.push_back(descriptor);
    }
  }
  return found;
}

bool is_closing(int socket) {
  tcp_info info{};
  socklen_t size = sizeof info;
  return getsockopt(socket, IPPROTO_TCP, TCP_INFO, &info, &size) == 0 &&
         info.tcpi_state != TCP_ESTABLISHED;
}

}  // namespace

void send_without_delay(int port) {
  const int on = 1;
  for (const int socket : sockets_to(port)) {
    setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  }
}

Linger::Linger(int port, std::chrono::milliseconds at_most)
    : copies_(sockets_to(port)), deadline_(std::chrono::steady_clock::now() + at_most) {
  for (int& socket : copies_) socket = fcntl(socket, F_DUPFD_CLOEXEC, 0);
}

Linger::~Linger() {
  for (const int socket : copies_) {
    const auto left =
        std::chrono::ceil<std::chrono::milliseconds>(deadline_ - std::chrono::steady_clock::now());
    pollfd end{socket, POLLRDHUP, 0};
    if (left.count() > 0 && is_closing(socket)) poll(&end, 1, static_cast<int>(left.count()));
    close(socket);
  }
}

}  // namespace belfry::mqtt
