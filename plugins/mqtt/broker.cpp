#include "broker.hpp"

#include <netdb.h>

#include <charconv>
#include <future>
#include <thread>

#include <belfry/text.hpp>

#include "tls.hpp"
#include "topics.hpp"

namespace belfry::mqtt {
namespace {

using namespace std::chrono_literals;

bool is_tls(const std::string& scheme) {
  if (scheme == "tcp" || scheme == "mqtt") return false;
  if (scheme == "ssl" || scheme == "mqtts" || scheme == "tls") return true;
  throw std::invalid_argument("url must start with tcp://, mqtt://, mqtts:// or ssl://");
}

int parse_port(std::string_view digits) {
  uint16_t port = 0;
  if (std::from_chars(digits.begin(), digits.end(), port).ptr != digits.end() || port == 0) {
    throw std::invalid_argument("the port in url must be a number from 1 to 65535");
  }
  return port;
}

std::string_view unbracketed(std::string_view host) {
  return host.starts_with('[') && host.ends_with(']') ? host.substr(1, host.size() - 2) : host;
}

}  // namespace

Address Address::parse(std::string_view url) {
  Address address;
  url = trim(url);
  if (const size_t end = url.find("://"); end != std::string_view::npos) {
    address.tls = is_tls(ascii_lower(url.substr(0, end)));
    url.remove_prefix(end + 3);
  }
  if (url.find('@') != std::string_view::npos) {
    throw std::invalid_argument("a login goes in the options username and password, not in url");
  }
  if (url.ends_with('/')) url.remove_suffix(1);
  const size_t colon = url.ends_with(']') ? std::string_view::npos : url.rfind(':');
  address.host = ascii_lower(url.substr(0, colon));
  const std::string_view name = unbracketed(address.host);
  const char* forbidden = name == address.host ? "/?#[] :" : "/?#[] ";
  if (name.empty() || name.find_first_of(forbidden) != std::string_view::npos) {
    throw std::invalid_argument("url must name a host and no path, as in tcp://127.0.0.1:1883");
  }
  const int usual_port = address.tls ? 8883 : 1883;
  address.port = colon == std::string_view::npos ? usual_port : parse_port(url.substr(colon + 1));
  return address;
}

std::string_view Address::bare_host() const { return unbracketed(host); }

std::vector<std::string> Address::look_up(const std::stop_token& stop) const {
  std::packaged_task<std::vector<std::string>()> task([name = std::string(bare_host())] {
    addrinfo hints{};
    hints.ai_socktype = SOCK_STREAM;
    addrinfo* found = nullptr;
    if (const int error = getaddrinfo(name.c_str(), nullptr, &hints, &found); error != 0)
      throw std::runtime_error("cannot find " + name + ": " + gai_strerror(error));
    std::vector<std::string> all;
    for (const addrinfo* it = found; it != nullptr; it = it->ai_next) {
      std::array<char, NI_MAXHOST> digits{};
      getnameinfo(it->ai_addr, it->ai_addrlen, digits.data(), digits.size(), nullptr, 0,
                  NI_NUMERICHOST);
      all.emplace_back(digits.data());
    }
    freeaddrinfo(found);
    return all;
  });
  auto result = task.get_future();
  std::thread(std::move(task)).detach();
  while (result.wait_for(100ms) != std::future_status::ready) {
    if (stop.stop_requested()) throw std::runtime_error("stopped");
  }
  return result.get();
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
