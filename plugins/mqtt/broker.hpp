// Where the broker is, and how to be let in.
#pragma once

#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include <belfry/host.hpp>
#include <belfry/option.hpp>

#include "net/address.hpp"

namespace belfry::mqtt {

struct Address : net::HostAndPort {
  bool tls = false;

  // Throws std::invalid_argument, whose text never repeats a password.
  static Address parse(std::string_view url);
  // Its addresses, in digits. Throws if the name is not found, or on a stop.
  std::vector<std::string> look_up(const std::stop_token& stop) const;

  bool operator==(const Address&) const = default;
};

struct Publication {
  std::string topic;
  std::string payload;
  int qos = 1;
  bool retain = false;

  bool operator==(const Publication&) const = default;
};

struct Broker {
  // The options that say all this, followed by `more`.
  static std::vector<Option> options(const char* usual_timeout, std::vector<Option> more);
  Broker(const Value& options, const std::string& default_client_id);
  static void check(const Value& options, const Problems& problems);

  Address address;
  std::string client_id;
  std::string username;
  std::string password;
  std::string ca;
  std::string cert;
  std::string key;
  std::chrono::milliseconds timeout;
  std::optional<Publication> will;  // published when the connection ends, however it does

  bool operator==(const Broker&) const = default;
};

}  // namespace belfry::mqtt
