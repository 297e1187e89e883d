#include "plant.hpp"

#include <fmt/format.h>

#include <filesystem>

#include <belfry/text.hpp>

#include "support/network.hpp"

namespace belfry::test {
namespace {

void await_file(const std::string& path, const Process& maker) {
  if (!eventually([&] { return std::filesystem::exists(path); })) {
    throw std::runtime_error("no " + path + ": " + maker.err());
  }
}

std::string pty(const std::string& path) { return "pty,raw,echo=0,link=" + path; }

testing::AssertionResult settles(const auto& look, const Value& wanted) {
  Value found;
  if (eventually([&] { return (found = look()) == wanted; })) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "it is " << found << ", not " << wanted;
}

}  // namespace

Plant::Plant(std::string scheme)
    : scheme_(std::move(scheme)), server_port_(free_port()), client_port_(server_port_ + 1) {
  if (scheme_ == "rtu") {
    serial_line_.emplace(Command{"socat", pty(folder_.path("middle")), pty(server_place())});
    await_file(server_place(), *serial_line_);
  }
  server_.emplace(Command{"/usr/bin/python3", std::string(TEST_FOLDER) + "/units.py", scheme_,
                          server_place(), folder_.path("control")});
  await_file(folder_.path("control"), *server_);
  mend_cable();
}

std::string Plant::server_place() const {
  return scheme_ == "rtu" ? folder_.path("server") : std::to_string(server_port_);
}

std::string Plant::client_place() const {
  return scheme_ == "rtu" ? folder_.path("client") : fmt::format("127.0.0.1:{}", client_port_);
}

std::string Plant::url() const { return scheme_ + "://" + client_place(); }

// The link goes first, as another test may soon get the terminal that it points to.
void Plant::cut_cable() {
  std::filesystem::remove(folder_.path("client"));
  cable_.reset();
}

void Plant::mend_cable() {
  if (scheme_ == "rtu") {
    cable_.emplace(Command{"socat", folder_.path("middle") + ",raw,echo=0", pty(client_place())});
    await_file(client_place(), *cable_);
    return;
  }
  cable_.emplace(
      Command{"socat", "-t0",
              fmt::format("tcp-listen:{},bind=127.0.0.1,reuseaddr,fork,nodelay", client_port_),
              fmt::format("tcp:127.0.0.1:{},nodelay", server_port_)});
  if (!eventually([&] { return listening(client_port_); })) throw std::runtime_error(cable_->err());
}

Value Plant::order(const std::string& line) const {
  const Command send{"socat", "-t30", "-", "unix-connect:" + folder_.path("control") + ",retry=9"};
  return json(run(send, line).out);
}

std::vector<std::string> Plant::printed(const std::string& prefix) const {
  const std::string all = server_->out();
  auto lines = split(all, '\n');
  lines.pop_back();  // it is empty, or not yet whole
  std::erase_if(lines, [&](std::string_view line) { return !line.starts_with(prefix); });
  return {lines.begin(), lines.end()};
}

std::string Modbus::pack(const std::string& points, const std::string& options) const {
  return fmt::format(R"(
    [[rule]]
    id = "set"
    on = "set"
    do = [{{ action = "plant.set", output = "{{output}}", value = "{{value}}", retry = [] }}]
    [[rule]]
    id = "pulse"
    on = "pulse"
    do = [{{ action = "plant.pulse", output = "{{output}}", for = "{{length}}" }}]
    [device.plant]
    type = "modbus"
    url = "{}"
    {}
    [device.plant.points]
    {})",
                     plant.url(), options, points);
}

void Modbus::start(const std::string& points, const std::string& options) {
  site.emplace(pack(points, options));
}

testing::AssertionResult Modbus::becomes(const std::string& point, const Value& wanted) const {
  return settles([&] { return site->point("plant/" + point); }, wanted);
}

testing::AssertionResult Modbus::trouble_becomes(int unit, const std::string& wanted) const {
  const std::string part = fmt::format("unit {}", unit);
  return settles([&] { return site->status()["devices"]["plant"]["troubles"][part].string(); },
                 wanted);
}

testing::AssertionResult Modbus::is_printed(const std::string& prefix, size_t times) const {
  return settles([&] { return std::min(plant.printed(prefix).size(), times); }, times);
}

testing::AssertionResult Modbus::is_asked_again(const std::string& prefix, size_t times) const {
  return is_printed(prefix, plant.printed(prefix).size() + times);
}

std::string Modbus::set(const std::string& output, const std::string& value) const {
  const auto outcomes = [&] {
    auto entries = json_lines(site->command({"log", "--json", "--all"}).out);
    std::erase_if(entries, [](const Value& it) {
      return it["rule"] != "set" || (it["kind"] != "done" && it["kind"] != "error");
    });
    return entries;
  };
  const size_t before = outcomes().size();
  site->emit("set", {"output=" + output, "value=" + value});
  std::vector<Value> after;
  if (!eventually([&] { return (after = outcomes()).size() > before; })) return "no outcome";
  return after[before]["kind"] == "done" ? "done" : after[before]["error"].string();
}

std::vector<Value> Modbus::changes(const std::string& point) const {
  std::vector<Value> values;
  for (const Value& event : site->events("plant/" + point)) {
    values.push_back(event["fields"]["value"]);
  }
  return values;
}

INSTANTIATE_TEST_SUITE_P(, OnEveryLine, testing::Values("tcp", "rtu", "rtu+tcp"));

}  // namespace belfry::test
