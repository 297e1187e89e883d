// Hosts, ports and IP addresses, as people type them.
#pragma once

#include <netinet/in.h>

#include <optional>
#include <string>
#include <string_view>

namespace belfry::net {

// The parsers throw std::invalid_argument. Its text is `usage`, unless only the port is wrong, and
// never repeats what was typed, which might hold a password.
struct HostAndPort {
  std::string host;   // a name or an IP address, in lower case and without brackets
  uint16_t port = 0;  // 0 if there is none

  // HOST, HOST:PORT, IPV6 or [IPV6]:PORT.
  static HostAndPort parse(std::string_view text, uint16_t default_port, const std::string& usage);
  // What follows a URL's `://`. It may end with a slash, and IPv6 needs its brackets.
  static HostAndPort of_url(std::string_view rest, uint16_t default_port, const std::string& usage);
  // Where to listen. PORT and :PORT are on loopback, and `localhost` becomes its address.
  static HostAndPort of_listener(std::string_view text, uint16_t default_port,
                                 const std::string& usage);

  // As in a URL.
  std::string bracketed_host() const;
  std::string text() const { return bracketed_host() + ':' + std::to_string(port); }

  bool operator==(const HostAndPort&) const = default;
};

// Takes a scheme such as "tcp://", in any letter case, from the front of `text`, if it is there.
bool strip_scheme(std::string_view& text, std::string_view scheme);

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
  // What follows the host of a link-local IPv6 address, such as "%2"; or nothing.
  std::string zone() const;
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

}  // namespace belfry::net
