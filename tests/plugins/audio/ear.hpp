#pragma once

#include <chrono>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "support/network.hpp"

namespace belfry::test {

struct Packet {
  std::string bytes;
  std::chrono::system_clock::time_point at;  // as the kernel saw it

  // Big-endian.
  uint32_t number(size_t offset, size_t size) const;
};

// A UDP port on loopback that keeps all that it is sent.
class Ear {
 public:
  Ear() : Ear("127.0.0.1") {}
  explicit Ear(const std::string& host);
  ~Ear();

  int port() const { return port_; }
  const std::string& address() const { return address_; }
  size_t count() const;
  std::vector<Packet> packets() const;
  // What follows each packet's RTP header.
  std::string payload() const;
  // From this port to one of 127.0.0.1.
  void send(const std::string& bytes, int port) const;

 private:
  void listen(const std::stop_token& stop);

  int port_ = free_port();
  std::string address_;
  int socket_;
  mutable std::mutex mutex_;
  std::vector<Packet> packets_;
  std::jthread thread_;
};

}  // namespace belfry::test
