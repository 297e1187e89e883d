#include "audio/udp.hpp"

#include <net/if.h>
#include <netinet/ip.h>

#include <array>

namespace belfry::audio {
namespace {

std::error_code error_of(ssize_t result) {
  return {result < 0 ? errno : 0, std::generic_category()};
}

void set_option(int socket, int level, int name, int value) {
  setsockopt(socket, level, name, &value, sizeof value);
}

}  // namespace

// An IPv4 socket refuses the options for IPv6, which does no harm.
UdpSocket::UdpSocket(int family)
    : socket_(socket(family, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), "no socket for audio") {
  set_option(descriptor(), IPPROTO_IP, IP_TOS, IPTOS_DSCP_EF);
  set_option(descriptor(), IPPROTO_IPV6, IPV6_TCLASS, IPTOS_DSCP_EF);
}

void UdpSocket::set_multicast_hops(int hops) const {
  set_option(descriptor(), IPPROTO_IP, IP_MULTICAST_TTL, hops);
  set_option(descriptor(), IPPROTO_IPV6, IPV6_MULTICAST_HOPS, hops);
}

std::error_code UdpSocket::use_interface(const std::string& name) const {
  return error_of(setsockopt(descriptor(), SOL_SOCKET, SO_BINDTODEVICE, name.c_str(), name.size()));
}

std::string UdpSocket::interface() const {
  std::array<char, IFNAMSIZ> name{};
  socklen_t size = name.size();
  getsockopt(descriptor(), SOL_SOCKET, SO_BINDTODEVICE, name.data(), &size);
  return name.data();
}

std::error_code UdpSocket::bind(const Endpoint& local) const {
  return error_of(::bind(descriptor(), local.raw(), sizeof local));
}

std::error_code UdpSocket::send(std::string_view bytes, const Endpoint& to) const {
  const auto error =
      error_of(sendto(descriptor(), bytes.data(), bytes.size(), 0, to.raw(), sizeof to));
  return error.value() == EAGAIN || error.value() == ENOBUFS ? std::error_code() : error;
}

std::optional<Datagram> UdpSocket::receive() const {
  std::array<char, 1500> bytes{};
  sockaddr_in6 from{};
  auto* raw = reinterpret_cast<sockaddr*>(&from);
  socklen_t from_size = sizeof from;
  const ssize_t size = recvfrom(descriptor(), bytes.data(), bytes.size(), 0, raw, &from_size);
  if (size < 0) return std::nullopt;
  return Datagram{{bytes.data(), static_cast<size_t>(size)}, Endpoint(raw)};
}

// Connecting a UDP socket sends nothing, but does choose the route.
Endpoint local_address_towards(const Endpoint& peer) {
  const UdpSocket probe(peer.family());
  sockaddr_in6 local{};
  auto* raw = reinterpret_cast<sockaddr*>(&local);
  socklen_t size = sizeof local;
  if (const auto error = error_of(connect(probe.descriptor(), peer.raw(), sizeof peer))) {
    throw std::system_error(error, "cannot reach " + peer.host());
  }
  getsockname(probe.descriptor(), raw, &size);
  return Endpoint(raw);
}

}  // namespace belfry::audio
