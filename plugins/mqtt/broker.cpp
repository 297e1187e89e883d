#include "broker.hpp"

#include <belfry/text.hpp>

#include "net/look_up.hpp"
#include "tls.hpp"
#include "topics.hpp"

namespace belfry::mqtt {
namespace {

bool is_tls(const std::string& scheme) {
  if (scheme == "tcp" || scheme == "mqtt") return false;
  if (scheme == "ssl" || scheme == "mqtts" || scheme == "tls") return true;
  throw std::invalid_argument("url must start with tcp://, mqtt://, mqtts:// or ssl://");
}

}  // namespace

Address Address::parse(std::string_view url) {
  bool tls = false;
  url = trim(url);
  if (const size_t end = url.find("://"); end != std::string_view::npos) {
    tls = is_tls(ascii_lower(url.substr(0, end)));
    url.remove_prefix(end + 3);
  }
  if (url.find('@') != std::string_view::npos) {
    throw std::invalid_argument("a login goes in the options username and password, not in url");
  }
  constexpr const char* usage = "url must name a host and no path, as in tcp://127.0.0.1:1883";
  return {of_url(url, tls ? 8883 : 1883, usage), tls};
}

std::vector<std::string> Address::look_up(const std::stop_token& stop) const {
  std::vector<std::string> all;
  for (const net::Endpoint& found : net::look_up(*this, [&] { return stop.stop_requested(); })) {
    all.push_back(found.host() + found.zone());
  }
  return all;
}

std::vector<Option> Broker::options(const char* usual_timeout, std::vector<Option> more) {
  more.insert(
      more.begin(),
      {option::text("url", "The broker, as tcp://host:1883, or mqtts://host:8883 for TLS")
           .required(),
       option::text("username", "The login's name").secret(),
       option::text("password", "The login's password").secret(),
       option::file("ca", "Whose certificates to trust; by default the system's authorities"),
       option::file("cert", "Our own certificate"),
       option::file("key", "Our certificate's private key, unless cert holds it"),
       option::text("client_id", "Names the session; by default unique to this site and device"),
       option::duration("timeout", "How long the broker may stay silent")
           .between(1'000, 300'000)
           .by_default(usual_timeout)});
  return more;
}

Broker::Broker(const Value& options, const std::string& default_client_id)
    : address(Address::parse(options["url"].text())),
      client_id(options["client_id"].is_text() ? options["client_id"].string() : default_client_id),
      username(options["username"].string()),
      password(options["password"].string()),
      ca(options["ca"].string()),
      cert(options["cert"].string()),
      key(options["key"].string()),
      timeout(options["timeout"].integer()) {}

void Broker::check(const Value& options, const Problems& problems) {
  const auto needs = [&](const std::string& given, const std::string& needed) {
    if (options[given].is_text() && options[needed].size() == 0) {
      problems.add({given}, given + " needs " + needed + " too");
    }
  };
  needs("password", "username");
  needs("key", "cert");
  if (const Value& id = options["client_id"]; id.is_text()) {
    if (const auto fault = topic_fault(id.text()); !fault.empty()) {
      problems.add({"client_id"}, "client_id " + fault);
    }
  }
  try {
    if (const Broker broker(options, {}); broker.address.tls) {
      const Tls tls(broker,
                    [&](const char* option, const char* why) { problems.add({option}, why); });
      return;
    }
    for (const std::string file : {"ca", "cert"}) {
      if (options[file].is_text()) problems.add({file}, file + " needs a url with mqtts://");
    }
  } catch (const std::invalid_argument& error) {
    problems.add({"url"}, error.what());
  }
}

}  // namespace belfry::mqtt
