// A sip device's options, read once.
#pragma once

#include <functional>

#include <belfry/option.hpp>
#include <belfry/time.hpp>

#include "audio/sound.hpp"
#include "audio/udp.hpp"

namespace belfry::sip {

using namespace std::chrono_literals;
using audio::Clock;
using audio::Endpoint;

inline constexpr uint16_t standard_port = 5060;

struct Peer {
  Endpoint address;
  bool tcp = false;
};

struct Network {
  Endpoint address;
  size_t prefix_bits;

  static std::optional<Network> parse(std::string_view text);
  bool contains(const Endpoint& other) const;
};

struct Account {
  net::HostAndPort server;
  bool tcp;
  std::string domain;
  std::string user;
  std::string auth_user;
  std::string password;
  Duration every;
};

// Whom `call` rings.
struct Callee {
  std::string user;
  std::optional<Peer> direct;  // otherwise through the registrar
};

struct Settings {
  using Complaint = std::function<void(std::initializer_list<Value> path, const std::string&)>;

  Settings(const Value& options, const Complaint& complain);

  bool allows(const Endpoint& address) const;
  bool may_dial(std::string_view caller) const;
  // Throws if `to` is no number or address, or cannot be called with these settings.
  Callee callee(std::string_view to) const;

  Endpoint listen;
  std::optional<Account> account;
  std::vector<Network> allow;
  Value callers;
  Value collect;
  Value confirmation;
  unsigned first_rtp_port = 0;
  unsigned last_rtp_port = 0;
};

std::vector<Option> declared_options();

}  // namespace belfry::sip
