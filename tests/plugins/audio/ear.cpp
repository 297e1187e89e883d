#include "plugins/audio/ear.hpp"

#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <stdexcept>

namespace belfry::test {

uint32_t Packet::number(size_t offset, size_t size) const {
  uint32_t value = 0;
  for (size_t i = 0; i < size; ++i) value = (256 * value) + (bytes.at(offset + i) & 0xFF);
  return value;
}

Ear::Ear(const std::string& host)
    : address_(host + ":" + std::to_string(port_)),
      socket_(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0)) {
  const int on = 1;
  const int room = 1 << 22;
  setsockopt(socket_, SOL_SOCKET, SO_TIMESTAMP, &on, sizeof on);
  setsockopt(socket_, SOL_SOCKET, SO_RCVBUF, &room, sizeof room);
  const sockaddr_in local{AF_INET, htons(port_), {inet_addr(host.c_str())}, {}};
  if (bind(socket_, reinterpret_cast<const sockaddr*>(&local), sizeof local) != 0) {
    throw std::runtime_error("cannot listen on " + address_);
  }
  thread_ = std::jthread([this](const std::stop_token& stop) { listen(stop); });
}

Ear::~Ear() {
  thread_.request_stop();
  shutdown(socket_, SHUT_RD);
  thread_.join();
  close(socket_);
}

size_t Ear::count() const {
  const std::scoped_lock lock(mutex_);
  return packets_.size();
}

std::vector<Packet> Ear::packets() const {
  const std::scoped_lock lock(mutex_);
  return packets_;
}

std::string Ear::payload() const {
  std::string all;
  for (const Packet& packet : packets()) all += packet.bytes.substr(12);
  return all;
}

void Ear::send(const std::string& bytes, int port) const {
  const sockaddr_in to{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
  sendto(socket_, bytes.data(), bytes.size(), 0, reinterpret_cast<const sockaddr*>(&to), sizeof to);
}

void Ear::listen(const std::stop_token& stop) {
  std::string bytes(65536, '\0');
  while (!stop.stop_requested()) {
    iovec space{bytes.data(), bytes.size()};
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(timeval))> control{};
    msghdr message{nullptr, 0, &space, 1, control.data(), control.size(), 0};
    const ssize_t size = recvmsg(socket_, &message, 0);
    if (size <= 0) continue;
    timeval at{};
    std::memcpy(&at, &control[CMSG_LEN(0)], sizeof at);
    const auto since_1970 = std::chrono::seconds(at.tv_sec) + std::chrono::microseconds(at.tv_usec);
    const std::scoped_lock lock(mutex_);
    packets_.push_back({bytes.substr(0, size), std::chrono::system_clock::time_point(since_1970)});
  }
}

}  // namespace belfry::test
