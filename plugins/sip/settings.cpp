#include "sip/settings.hpp"

#include <fmt/format.h>

#include "audio/announcer.hpp"

namespace belfry::sip {
namespace {

using net::HostAndPort, net::parse_number, net::strip_scheme;

bool consists_of(std::string_view text, std::string_view letters) {
  return text.find_first_not_of(letters) == std::string_view::npos;
}

Endpoint read_listen(std::string_view text, const Settings::Complaint& complain) {
  const std::string usage =
      fmt::format("`{}` is not an IP address and a port, such as 0.0.0.0:5060", text);
  try {
    const auto listen =
        Endpoint::parse(HostAndPort::of_listener(text, standard_port, usage).text());
    if (listen) return *listen;
    complain({"listen"}, usage);
  } catch (const std::invalid_argument& error) {
    complain({"listen"}, error.what());
  }
  return {};
}

Account read_account(const Value& given, const Settings::Complaint& complain) {
  const auto text_or = [&](const char* key, const char* otherwise) {
    return given[given[key].is_null() ? otherwise : key].text();
  };
  const auto host_in = [&](const char* key) {
    std::string_view text = trim(given[key].text());
    strip_scheme(text, "sip:");
    // What comes before an @ may hold a password.
    const bool has_login = text.find('@') != std::string_view::npos;
    try {
      return HostAndPort::parse(
          text, standard_port,
          fmt::format("`{}` is not HOST or HOST:PORT", has_login ? key : text));
    } catch (const std::invalid_argument& error) {
      complain({"register", key}, error.what());
      return HostAndPort();
    }
  };
  if (given["user"].text().empty()) complain({"register", "user"}, "`user` is empty");
  const auto server = host_in("server");
  return {.server = server,
          .tcp = given["transport"] == "tcp",
          .domain = (given["domain"].is_null() ? server : host_in("domain")).bracketed_host(),
          .user = given["user"].string(),
          .auth_user = std::string(text_or("auth_user", "user")),
          .password = given["password"].string(),
          .every = Duration(given["every"].integer())};
}

// Without what people put between digits: +1 (555) 010-0123.
std::string plain_user(std::string_view typed) {
  std::string user(trim(typed));
  if (consists_of(user, "0123456789*#+ ()-./")) {
    std::erase_if(user, [](char letter) { return consists_of({&letter, 1}, " ()-./"); });
  }
  return user;
}

}  // namespace

std::optional<Network> Network::parse(std::string_view text) {
  const auto parts = split(text, '/');
  const auto address = Endpoint::parse(parts[0]);
  if (!address || address->port() != 0 || parts.size() > 2) return std::nullopt;
  const auto all_bits = static_cast<unsigned>(8 * address->bytes().size());
  const auto bits = parts.size() == 2 ? parse_number(parts[1], all_bits) : all_bits;
  if (!bits) return std::nullopt;
  return Network{*address, *bits};
}

bool Network::contains(const Endpoint& other) const {
  if (other.family() != address.family()) return false;
  for (size_t bit = 0; bit < prefix_bits; ++bit) {
    const auto differences =
        static_cast<uint8_t>(address.bytes()[bit / 8] ^ other.bytes()[bit / 8]);
    if ((differences & (0x80U >> (bit % 8))) != 0) return false;
  }
  return true;
}

Settings::Settings(const Value& options, const Complaint& complain)
    : listen(read_listen(trim(options["listen"].text()), complain)),
      callers(options["callers"]),
      collect(options["collect"]),
      confirmation(options["confirmation"]) {
  if (!options["register"].is_null()) account = read_account(options["register"], complain);
  if (confirmation.is_null()) confirmation.set("tone", "confirm");

  const auto networks = options["allow"].items();
  for (size_t i = 0; i < networks.size(); ++i) {
    if (const auto network = Network::parse(networks[i].text())) {
      allow.push_back(*network);
    } else {
      complain({"allow", i}, fmt::format("`{}` is not an IP address, or a network such as "
                                         "192.168.1.0/24",
                                         networks[i].text()));
    }
  }

  const auto ports = split(options["rtp_ports"].text(), '-');
  first_rtp_port = parse_number(ports.front(), UINT16_MAX).value_or(0);
  last_rtp_port = parse_number(ports.back(), UINT16_MAX).value_or(0);
  first_rtp_port += first_rtp_port % 2;
  if (ports.size() != 2 || first_rtp_port == 0 || last_rtp_port < first_rtp_port) {
    complain({"rtp_ports"}, "`rtp_ports` is a range such as 40000-49999");
  }
}

bool Settings::allows(const Endpoint& address) const {
  return std::ranges::any_of(allow, [&](const Network& it) { return it.contains(address); });
}

bool Settings::may_dial(std::string_view caller) const {
  const auto fits = [](char wanted, char letter) {
    return wanted == letter || ((wanted == 'x' || wanted == 'X') && letter >= '0' && letter <= '9');
  };
  return callers.is_null() || std::ranges::any_of(callers.items(), [&](const Value& pattern) {
           return std::ranges::equal(trim(pattern.text()), caller, fits);
         });
}

// An address must be in `allow`, so that text from an event cannot send a call elsewhere.
Callee Settings::callee(std::string_view to) const {
  const auto refuse = [whole = to](std::string_view why) {
    return std::runtime_error(fmt::format("cannot call `{:.100}`: {}", as_segment(whole), why));
  };
  to = trim(to);
  if (!strip_scheme(to, "sip:")) strip_scheme(to, "tel:");
  const auto parts = split(to, '@');
  Callee callee{plain_user(parts[0]), std::nullopt};
  const bool plain =
      consists_of(ascii_lower(callee.user), "abcdefghijklmnopqrstuvwxyz0123456789*#+-._");
  if (!plain || callee.user.empty() || callee.user.size() > 64 || parts.size() > 2) {
    throw refuse("it is not a number or USER@ADDRESS");
  }
  const std::string place = parts.size() == 2 ? ascii_lower(parts[1]) : "";
  if (parts.size() == 1 || (account && place == account->domain)) {
    if (!account) throw refuse("with no `register`, write USER@ADDRESS");
    return callee;
  }
  const auto details = split(place, ';');
  const auto address = Endpoint::parse(details[0], standard_port);
  if (!address || !allows(*address)) throw refuse("its host is not an IP address in `allow`");
  callee.direct = Peer{*address, details.back() == "transport=tcp"};
  return callee;
}

std::vector<Option> declared_options() {
  using namespace option;
  return audio::with_speech_options(
      {text("listen", "The address and port for UDP and TCP").by_default("127.0.0.1:5060"),
       table("register", "An extension of a PBX to register as",
             {text("server", "HOST or HOST:PORT").required(),
              text("user", "The extension").required(), text("password", "Its password").secret(),
              text("auth_user", "The name that goes with the password, if not `user`"),
              text("domain", "The SIP domain, if not the server's name"),
              text("transport", "How to reach the server").one_of({"udp", "tcp"}).by_default("udp"),
              duration("every", "How often to register again")
                  .between(1000, 3'600'000)
                  .by_default("30s")}),
       text("allow", "Addresses or networks that may call; by default the registrar alone").list(),
       text("callers", "Extensions that may dial, with x for any digit; by default all").list(),
       table("collect", "Codes that take keypad digits first",
             {text("prompt", "What to say; by default there is a beep"),
              integer("digits", "How many keys; # ends sooner").between(1, 32).required(),
              duration("timeout", "How long to wait for each key")
                  .between(1000, 60'000)
                  .by_default("10s"),
              integer("per_minute", "Most calls from one caller; all together get four times that")
                  .between(1, 100)
                  .by_default(5)})
           .map(),
       table("confirmation", "What a caller hears; by default the tone `confirm`",
             audio::with_message_options({})),
       text("rtp_ports", "The UDP ports for audio").by_default("40000-49999")});
}

}  // namespace belfry::sip
