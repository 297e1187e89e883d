#include "net/address.hpp"

#include <arpa/inet.h>

#include <array>
#include <charconv>
#include <cstring>
#include <stdexcept>

#include <belfry/text.hpp>

namespace belfry::net {
namespace {

constexpr size_t longest_host = 253;
constexpr std::string_view host_letters = "abcdefghijklmnopqrstuvwxyz0123456789.:-_%";
constexpr const char* loopback = "127.0.0.1";

bool is_bare_ipv6(std::string_view text) {
  return !text.starts_with('[') && text.find(':') != text.rfind(':');
}

}  // namespace

bool strip_scheme(std::string_view& text, std::string_view scheme) {
  const bool there = ascii_lower(text).starts_with(scheme);
  if (there) text.remove_prefix(scheme.size());
  return there;
}

std::optional<unsigned> parse_number(std::string_view text, unsigned most) {
  text = trim(text);
  unsigned number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end() || number > most) return std::nullopt;
  return number;
}

HostAndPort HostAndPort::parse(std::string_view text, uint16_t default_port,
                               const std::string& usage) {
  text = trim(text);
  const bool has_port = !is_bare_ipv6(text) && !text.ends_with(']');
  const size_t colon = has_port ? text.rfind(':') : std::string_view::npos;
  std::string_view host = text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  HostAndPort parsed{ascii_lower(host), default_port};
  if (host.empty() || host.size() > longest_host || text.find('@') != std::string_view::npos ||
      parsed.host.find_first_not_of(host_letters) != std::string::npos) {
    throw std::invalid_argument(usage);
  }
  // An interface's name, as in fe80::1%enP1s0, keeps its capitals.
  if (const size_t zone = host.find('%'); zone != std::string_view::npos) {
    parsed.host.replace(zone, std::string::npos, host.substr(zone));
  }
  if (colon == std::string_view::npos) return parsed;
  parsed.port = parse_number(text.substr(colon + 1), UINT16_MAX).value_or(0);
  if (parsed.port == 0) throw std::invalid_argument("the port must be a number from 1 to 65535");
  return parsed;
}

HostAndPort HostAndPort::of_url(std::string_view rest, uint16_t default_port,
                                const std::string& usage) {
  rest = trim(rest);
  if (rest.ends_with('/')) rest.remove_suffix(1);
  if (is_bare_ipv6(rest)) throw std::invalid_argument(usage);
  HostAndPort parsed = parse(rest, default_port, usage);
  if (parsed.port == 0) throw std::invalid_argument(usage);
  return parsed;
}

HostAndPort HostAndPort::of_listener(std::string_view text, uint16_t default_port,
                                     const std::string& usage) {
  text = trim(text);
  const std::string_view port = text.substr(text.starts_with(':') ? 1 : 0);
  const bool port_alone = port.find_first_not_of("0123456789") == std::string_view::npos;
  HostAndPort parsed =
      parse(port_alone ? "localhost:" + std::string(port) : text, default_port, usage);
  if (parsed.host == "localhost") parsed.host = loopback;
  if (parsed.port == 0) throw std::invalid_argument(usage);
  return parsed;
}

std::string HostAndPort::bracketed_host() const {
  return host.find(':') == std::string::npos ? host : '[' + host + ']';
}

Endpoint::Endpoint(const sockaddr* raw) {
  std::memcpy(&v6_, raw, raw->sa_family == AF_INET ? sizeof v4_ : sizeof v6_);
}

std::optional<Endpoint> Endpoint::parse(std::string_view text, uint16_t default_port) {
  HostAndPort parts;
  try {
    parts = HostAndPort::parse(text, default_port, "");
  } catch (const std::invalid_argument&) {
    return std::nullopt;
  }
  const char* host = parts.host == "localhost" ? loopback : parts.host.c_str();
  Endpoint parsed;
  if (inet_pton(AF_INET, host, &parsed.v4_.sin_addr) == 1) {
    parsed.v6_.sin6_family = AF_INET;
  } else if (inet_pton(AF_INET6, host, &parsed.v6_.sin6_addr) == 1) {
    parsed.v6_.sin6_family = AF_INET6;
  } else {
    return std::nullopt;
  }
  return parsed.with_port(parts.port);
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

std::string Endpoint::zone() const {
  const bool scoped = family() == AF_INET6 && v6_.sin6_scope_id != 0;
  return scoped ? '%' + std::to_string(v6_.sin6_scope_id) : "";
}

std::string Endpoint::text() const { return HostAndPort{host(), port()}.text(); }

bool Endpoint::is_loopback() const {
  return family() == AF_INET ? bytes()[0] == IN_LOOPBACKNET : IN6_IS_ADDR_LOOPBACK(&v6_.sin6_addr);
}

bool Endpoint::is_multicast() const {
  return family() == AF_INET ? IN_MULTICAST(ntohl(v4_.sin_addr.s_addr))
                             : IN6_IS_ADDR_MULTICAST(&v6_.sin6_addr);
}

}  // namespace belfry::net
