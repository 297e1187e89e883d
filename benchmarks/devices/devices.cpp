// What an action costs on the devices that have no benchmark of their own, small and large.
#include <fmt/format.h>

#include "cost.hpp"
#include "peers/web_server.hpp"
#include "plugins/mqtt/mosquitto.hpp"

namespace belfry::test {
namespace {

constexpr size_t actions = 200;

// The peers in Python are slower than belfry, so its own processor time says more than the clock.
void measure(const char* label, const std::string& device, const std::string& action,
             size_t bytes) {
  std::string pack = device + "[[rule]]\nid = 'go'\non = 'go'\ndo = [\n";
  for (size_t i = 0; i < actions; ++i) pack += "{ " + action + " },\n";
  const LiveSite site(pack + "]\n");
  if (!eventually([&] { return site.online("out"); })) throw std::runtime_error(site.errors());
  const auto spent = [&, plugin = site.pid_of("out"), host = site.status()["pid"].integer()] {
    return processor_seconds(plugin) + processor_seconds(static_cast<pid_t>(host));
  };
  const double before = spent();
  const Stopwatch watch;
  site.emit("go", {"text=" + std::string(bytes, 'x')});
  while (site.status()["counts"]["runs"] != 0) std::this_thread::sleep_for(20ms);
  const double took = watch.seconds();
  const double used = spent() - before;
  if (!site.errors().empty()) throw std::runtime_error(site.errors());
  fmt::print("{:8} {:7} bytes: {:6.2f} ms from one to the next, of which belfry works {:.2f} ms\n",
             label, bytes, took * 1e3 / actions, used * 1e3 / actions);
}

std::string device(const char* type, const char* scheme, int port) {
  return fmt::format("[device.out]\ntype = '{}'\nurl = '{}://127.0.0.1:{}'\n", type, scheme, port);
}

}  // namespace
}  // namespace belfry::test

int main() {
  using namespace belfry::test;
  const Mosquitto broker;
  const WebServer web;
  const Peer mail(PLUGIN_TESTS "/email/mail_server.py", "{}");
  for (const size_t bytes : {100, 100'000}) {
    measure("mqtt", broker.device("out"), "action = 'out.publish', topic = 't', payload = '{text}'",
            bytes);
    measure("http", device("http", "http", web.port()), "action = 'out.request', text = '{text}'",
            bytes);
    measure("email", device("email", "smtp", mail.port()) + "from = 'a@example.org'\n",
            "action = 'out.send', to = 'b@example.org', subject = 's', text = '{text}'", bytes);
    const Peer pagers(PLUGIN_TESTS "/tap/terminal.py", R"({"tcp": true})");
    measure("tap", device("tap", "tcp", pagers.port()),
            "action = 'out.send', to = '1', text = '{text}'", std::min<size_t>(bytes, 1000));
  }
}
