#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <belfry/descriptor.hpp>

#include "net/address.hpp"

namespace belfry::audio {

using net::Endpoint;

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
  // Without CAP_NET_RAW, this works only once on a socket.
  std::error_code use_interface(const std::string& name) const;
  // Empty if it has none, or that has gone.
  std::string interface() const;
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
