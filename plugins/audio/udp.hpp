#pragma once

#include <netinet/in.h>

#include <optional>
#include <string>
#include <string_view>

#include <belfry/descriptor.hpp>

namespace belfry::audio {

// HOST, HOST:PORT, or [IPV6]:PORT.
struct HostAndPort {
  std::string host;
  uint16_t port = 0;  // 0 if there is none

  static std::optional<HostAndPort> parse(std::string_view text);
};

// A whole decimal number, with blanks around it or none.
std::optional<unsigned> parse_number(std::string_view text, unsigned most);

// An IPv4 or IPv6 address, and a port.
class Endpoint {
 public:
  Endpoint() = default;
  explicit Endpoint(const sockaddr* raw);
  // Looks up no name, but knows `localhost`.
  static std::optional<Endpoint> parse(std::string_view text, uint16_t default_port = 0);

  const sockaddr* raw() const { return reinterpret_cast<const sockaddr*>(&v6_); }
  int family() const { return v6_.sin6_family; }
  uint16_t port() const { return ntohs(v6_.sin6_port); }
  Endpoint with_port(uint16_t port) const;
  // The 4 or 16 bytes of the address.
  std::string_view bytes() const;
  std::string host() const;
  std::string text() const;

  bool is_any() const { return bytes().find_first_not_of('\0') == std::string_view::npos; }
  bool is_loopback() const;
  bool is_multicast() const;

 private:
  // Both start with the family and the port.
  union {
    sockaddr_in6 v6_{};
    sockaddr_in v4_;
  };
};

struct Datagram {
  std::string bytes;
  Endpoint from;
};

// Never blocks, and marks its packets as voice for the switches on the way.
class UdpSocket {
 public:
  explicit UdpSocket(int family);

  int descriptor() const { return socket_.get(); }
  void set_multicast_hops(int hops) const;
  std::error_code use_interface(const std::string& name) const;
  std::error_code bind(const Endpoint& local) const;
  // A packet for which there is no room just now is lost, as it might be on the wire.
  std::error_code send(std::string_view bytes, const Endpoint& to) const;
  std::optional<Datagram> receive() const;

 private:
  Descriptor socket_;
};

// The address of this machine from which packets for `peer` leave. Throws if there is no route.
Endpoint local_address_towards(const Endpoint& peer);

}  // namespace belfry::audio
