#pragma once

#include <fmt/format.h>

#include "plugins/sip/peers.hpp"
#include "plugins/sip/phone.hpp"
#include "support/live_site.hpp"

namespace belfry::test {

// A site with the device `phones`.
class PhoneSite : public testing::Test {
 protected:
  std::string pack(const std::string& rest) const {
    return fmt::format("[device.phones]\ntype = 'sip'\nlisten = '{}:{}'\n{}\n", host, port, rest);
  }

  void start(const std::string& rest, const Command& prefix = {}) {
    site.emplace(pack(rest), prefix);
    ASSERT_TRUE(eventually([&] { return site->online("phones"); }));
  }

  // A rule that answers the signal `ring` by calling its field `to`, and logs when that has ended.
  static std::string ring_rule(const std::string& parameters) {
    return fmt::format(R"(
[[rule]]
id = "ring"
on = "ring"
do = [{{ action = "phones.call", to = "{{to}}", {} }}, {{ action = "log", text = "ended" }}]
)",
                       parameters);
  }

  // Waits for that many of the device's events, and gives all their signals.
  std::vector<std::string> signals(size_t count) const {
    eventually([&] { return site->events("phones/").size() >= count; });
    std::vector<std::string> names;
    for (const Value& event : site->events("phones/")) names.push_back(event["signal"].string());
    return names;
  }

  testing::AssertionResult journal_has(const std::string& text) const {
    const auto there = [&] { return site->command({"log", "--all"}).out.find(text) != text.npos; };
    return testing::AssertionResult(eventually(there)) << text;
  }

  bool done(size_t count) const {
    return eventually([&] { return site->journal("done").size() == count; });
  }

  std::string host = "127.0.0.1";
  int port = free_port();
  std::optional<LiveSite> site;
};

}  // namespace belfry::test
