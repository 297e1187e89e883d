#include "audio/udp.hpp"

#include <arpa/inet.h>
#include <netinet/ip.h>

#include <array>
#include <charconv>
#include <cstring>

#include <belfry/text.hpp>

namespace belfry::audio {
namespace {

std::error_code error_of(ssize_t result) {
  return {result < 0 ? errno : 0, std::generic_category()};
}

void set_option(int socket, int level, int name, int value) {
  setsockopt(socket, level, name, &value, sizeof value);
}

}  // namespace

std::optional<unsigned> parse_number(std::string_view text, unsigned most) {
  text = trim(text);
  unsigned number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end() || number > most) return std::nullopt;
  return number;
}

std::optional<HostAndPort> HostAndPort::parse(std::string_view text) {
  text = trim(text);
  HostAndPort parsed;
  const size_t colon = text.rfind(':');
  if (colon != std::string_view::npos && (colon == text.find(':') || text[colon - 1] == ']')) {
    parsed.port = parse_number(text.substr(colon + 1), UINT16_MAX).value_or(0);
    if (parsed.port == 0) return std::nullopt;
    text = text.substr(0, colon);
  }
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  parsed.host = ascii_lower(text);
  constexpr std::string_view permitted = "abcdefghijklmnopqrstuvwxyz0123456789.:-_";
  if (text.empty() || parsed.host.find_first_not_of(permitted) != std::string::npos) {
    return std::nullopt;
  }
  return parsed;
}

Endpoint::Endpoint(const sockaddr* raw) {
  std::memcpy(&v6_, raw, raw->sa_family == AF_INET ? sizeof v4_ : sizeof v6_);
}

std::optional<Endpoint> Endpoint::parse(std::string_view text, uint16_t default_port) {
  const auto parts = HostAndPort::parse(text);
  if (!parts) return std::nullopt;
  const char* host = parts->host == "localhost" ? "127.0.0.1" : parts->host.c_str();
  Endpoint parsed;
  if (inet_pton(AF_INET, host, &parsed.v4_.sin_addr) == 1) {
    parsed.v6_.sin6_family = AF_INET;
  } else if (inet_pton(AF_INET6, host, &parsed.v6_.sin6_addr) == 1) {
    parsed.v6_.sin6_family = AF_INET6;
  } else {
    return std::nullopt;
  }
  return parsed.with_port(parts->port != 0 ? parts->port : default_port);
}

Endpoint Endpoint::with_port(uint16_t port) const {
  Endpoint other = *this;
  other.v6_.sin6_port = htons(port);
  return other;
}

std::string_view Endpoint::bytes() const {
  if (family() == AF_INET) return {reinterpret_cast<const char*>(&v4_.sin_addr), sizeof(in_addr)};
  return {reinterpret_cast<const char*>(&v6_.sin6_addr), sizeof(in6_addr)};
}

std::string Endpoint::host() const {
  std::array<char, INET6_ADDRSTRLEN> written{};
  inet_ntop(family(), bytes().begin(), written.data(), written.size());
  return written.data();
}

std::string Endpoint::text() const {
  return (family() == AF_INET ? host() + ":" : "[" + host() + "]:") + std::to_string(port());
}

bool Endpoint::is_loopback() const {
  return family() == AF_INET ? bytes()[0] == IN_LOOPBACKNET : IN6_IS_ADDR_LOOPBACK(&v6_.sin6_addr);
}

bool Endpoint::is_multicast() const {
  return family() == AF_INET ? IN_MULTICAST(ntohl(v4_.sin_addr.s_addr))
                             : IN6_IS_ADDR_MULTICAST(&v6_.sin6_addr);
}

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
