#include "plugins/mqtt/mosquitto.hpp"

#include <csignal>
#include <stdexcept>

#include <belfry/text.hpp>

#include "support/network.hpp"
#include "support/wait.hpp"

namespace belfry::test {
namespace {

// Without `user`, root's Mosquitto would become a user who cannot read the folder.
constexpr const char* usual_settings = R"(per_listener_settings true
user root
persistence true
max_queued_messages 100000
set_tcp_nodelay true
log_timestamp false
log_type error
log_type notice
log_type information
log_type subscribe
log_type unsubscribe
)";

std::string next_subscriber_id() {
  static int made = 0;
  return "subscriber" + std::to_string(++made);
}

}  // namespace

Mosquitto::Mosquitto(const std::string& settings) : port_(free_port()) {
  folder_.write("mosquitto.conf", std::string(usual_settings) + "persistence_location " +
                                      folder_.path() + "/\nlistener " + std::to_string(port_) +
                                      " 127.0.0.1\nallow_anonymous true\n" + settings + "\n");
  start();
}

std::string Mosquitto::url() const { return "tcp://127.0.0.1:" + std::to_string(port_); }

std::string Mosquitto::device(const std::string& name) const {
  return "[device." + name + "]\ntype = 'mqtt'\nurl = '" + url() + "'\n";
}

void Mosquitto::start() {
  process_.emplace(Command{"/usr/sbin/mosquitto", "-c", folder_.path("mosquitto.conf")});
  const auto ready = [&] { return log().find(" running\n") != std::string::npos; };
  if (!eventually([&] { return ready() || !process_->running(); }) || !ready()) {
    throw std::runtime_error("mosquitto did not start: " + log());
  }
}

void Mosquitto::stop() {
  process_->signal(SIGTERM);
  process_->wait();
}

void Mosquitto::kill() {
  process_->signal(SIGKILL);
  process_->wait();
}

Command Mosquitto::client(const std::string& program, const Command& arguments) const {
  Command command{program, "-h", "127.0.0.1", "-p", std::to_string(port_)};
  command.insert(command.end(), arguments.begin(), arguments.end());
  return command;
}

void Mosquitto::send(Command arguments, const std::string& topic, const std::string& input) const {
  arguments.insert(arguments.end(), {"-q", "1", "-t", topic});
  const Result result = run(client("mosquitto_pub", arguments), input);
  if (result.status != 0) throw std::runtime_error("mosquitto_pub failed: " + result.err);
}

void Mosquitto::publish(const std::string& topic, const std::string& payload) const {
  send({payload.empty() ? "-n" : "-s"}, topic, payload);
}

void Mosquitto::retain(const std::string& topic, const std::string& payload) const {
  send({"-r", "-m", payload}, topic, "");
}

void Mosquitto::publish_each(const std::string& topic,
                             const std::vector<std::string>& payloads) const {
  std::string lines;
  for (const std::string& payload : payloads) lines += payload + '\n';
  send({"-l"}, topic, lines);
}

Subscriber::Subscriber(const Mosquitto& broker, const std::string& filter,
                       const std::string& format)
    : id_(next_subscriber_id()),
      process_(broker.client("mosquitto_sub",
                             {"-c", "-i", id_, "-q", "1", "-t", filter, "-F", format})) {
  if (!eventually([&] { return broker.log().find(id_ + " 1 " + filter) != std::string::npos; })) {
    throw std::runtime_error("mosquitto_sub did not subscribe: " + process_.err());
  }
}

std::vector<std::string> Subscriber::messages() const {
  const std::string out = process_.out();
  const auto lines = split(out, '\n');
  return {lines.begin(), lines.end() - 1};
}

std::vector<std::string> Subscriber::wait_for(size_t count) const {
  eventually([&] { return messages().size() >= count; });
  return messages();
}

}  // namespace belfry::test
