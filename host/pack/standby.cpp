// The [standby] table, which makes a site one of two hosts.
#include <arpa/inet.h>
#include <fmt/format.h>

#include <array>

#include "pack/sections.hpp"

namespace belfry {
namespace {

// Whoever records a handshake can try keys against it at leisure.
constexpr size_t shortest_key = 32;

Options standby_options() {
  constexpr uint32_t required = BELFRY_OPTION_REQUIRED;
  return {{.name = "address", .type = BELFRY_TYPE_TEXT, .flags = required},
          {.name = "hosts", .type = BELFRY_TYPE_TEXT, .flags = required | BELFRY_OPTION_LIST},
          {.name = "key", .type = BELFRY_TYPE_TEXT, .flags = required | BELFRY_OPTION_SECRET},
          {.name = "port",
           .type = BELFRY_TYPE_INTEGER,
           .flags = BELFRY_OPTION_BOUNDED,
           .default_value = 7460,
           .minimum = 1,
           .maximum = 65535},
          {.name = "wait", .type = BELFRY_TYPE_DURATION, .default_value = "15s"}};
}

// In its one standard spelling, and without the length of a network, which keepalived's file has.
std::string ip_address(const Reader& reader, const Node& node) {
  const std::string written(trim(node.value.text().substr(0, node.value.text().find('/'))));
  const int family = written.find(':') == std::string::npos ? AF_INET : AF_INET6;
  in6_addr bytes{};
  std::array<char, INET6_ADDRSTRLEN> text{};
  if (inet_pton(family, written.c_str(), &bytes) != 1 || IN6_IS_ADDR_UNSPECIFIED(&bytes)) {
    reader.error(node, fmt::format("`{}` is not a host's IP address, such as 192.168.1.11",
                                   node.value.text()));
    return {};
  }
  return inet_ntop(family, &bytes, text.data(), text.size());
}

void read_addresses(const Reader& reader, const Node& node, Value& options) {
  const Node& hosts = *node.find("hosts");
  if (hosts.one_or_many().size() != 2) {
    reader.error(hosts, "`hosts` must list the two hosts' own addresses");
    return;
  }
  const std::string address = ip_address(reader, *node.find("address"));
  const std::string first = ip_address(reader, hosts.children[0]);
  const std::string second = ip_address(reader, hosts.children[1]);
  if (address.empty() || first.empty() || second.empty()) return;
  if (first == second || address == first || address == second) {
    reader.error(hosts, "each host needs an address of its own, other than the one that moves");
  } else if ((first.find(':') == std::string::npos) != (second.find(':') == std::string::npos)) {
    reader.error(hosts, "the hosts must both use IPv4, or both IPv6");
  }
  options.set("address", address);
  options.set("hosts", Value::list({first, second}));
}

}  // namespace

Value read_standby(Reader& reader, const Node& node) {
  if (!node.value.is_object()) {
    reader.error(node, "`standby` must be a table: write its heading with single brackets");
    return {};
  }
  const size_t errors_before = reader.diagnostics.count();
  Reader::Device owner{.node = &node};
  Value options = reader.conform(
      node, node.value, standby_options(),
      {.reveal = [&](const Value& reference) { return reveal(reader, owner, reference); }});
  if (reader.diagnostics.count() != errors_before) return {};

  read_addresses(reader, node, options);
  if (options["wait"].integer() < 1000)
    reader.error(*node.find("wait"), "`wait` must be at least 1s");
  if (node.value["key"].is_object() && options["key"] == BELFRY_SECRET_PLACEHOLDER) {
    options.set("key", {});
  } else if (options["key"].size() < shortest_key) {
    reader.error(*node.find("key"),
                 "the key must have at least 32 characters; `openssl rand -hex 32` makes one");
  }
  return options;
}

}  // namespace belfry
