// What the mqtt tests share.
#pragma once

#include <gmock/gmock.h>

#include "plugins/mqtt/mosquitto.hpp"
#include "support/live_site.hpp"

namespace belfry::test {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using Texts = std::vector<std::string>;

inline constexpr const char* buttons = "subscribe = ['buttons/#']\n";

// Answers a press with a message on bell/.
inline constexpr const char* ring_rule = R"(
[[rule]]
id = "ring"
on = "bus/buttons/{name}"
do = [{ action = "bus.publish", topic = "bell/{name}", payload = "{value}" }]
)";

inline bool comes_online(const LiveSite& site, const std::string& device = "bus") {
  return eventually([&] { return site.online(device); });
}

// Why the device is offline, once it has said so.
inline std::string offline_reason(const LiveSite& site, const std::string& device = "bus") {
  std::string reason;
  eventually([&] {
    const Value status = site.status()["devices"][device];
    reason = status["reason"].string();
    return !status["online"].boolean() && reason.find("broker") != std::string::npos;
  });
  return reason;
}

inline std::string notes(const LiveSite& site) {
  std::string lines;
  for (const Value& entry : site.journal("note")) lines += entry["text"].string() + '\n';
  return lines;
}

// The `value` of each event of a device, as text.
inline Texts values(const LiveSite& site, const std::string& device = "bus") {
  Texts all;
  for (const Value& event : site.events(device + "/")) {
    if (event["fields"]["value"] != "marker") all.push_back(to_text(event["fields"]["value"]));
  }
  return all;
}

// Returns once belfry has handled all that was published before, so a test can see what is absent.
inline void settle(const Mosquitto& broker, const LiveSite& site,
                   const std::string& device = "bus") {
  static int made = 0;
  const std::string topic = "buttons/marker/" + std::to_string(++made);
  ASSERT_TRUE(comes_online(site, device));
  broker.publish(topic, "marker");
  ASSERT_TRUE(
      eventually([&] { return site.command({"explain", device + "/" + topic}).status == 0; }));
}

}  // namespace belfry::test
