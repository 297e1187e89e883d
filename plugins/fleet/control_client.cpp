#include "control_client.hpp"

#include <sys/socket.h>

#include <belfry/json.hpp>

namespace belfry::fleet {

ControlClient::ControlClient(Host host) : host_(host), socket_(host.connect_control()) {
  const timeval patience{20, 0};
  if (setsockopt(socket_.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) != 0)
    throw std::runtime_error("the site's control socket is not open");
}

Value ControlClient::ask(const Value& request) {
  const std::string line = to_json(request) + '\n';
  send(socket_.get(), line.data(), line.size(), MSG_NOSIGNAL);
  std::string reply;
  for (std::array<char, 16384> block; !reply.ends_with('\n');) {
    const ssize_t got = TEMP_FAILURE_RETRY(recv(socket_.get(), block.data(), block.size(), 0));
    if (got <= 0) throw std::runtime_error("the site's control socket gave no answer");
    reply.append(block.data(), static_cast<size_t>(got));
  }
  const ParsedJson parsed = host_.parse_json(reply);
  if (parsed.error != nullptr) throw std::runtime_error(parsed.error);
  if (parsed.value["error"].is_text()) throw std::runtime_error(parsed.value["error"].string());
  return parsed.value["value"];
}

void ControlClient::hang_up() const { shutdown(socket_.get(), SHUT_RDWR); }

}  // namespace belfry::fleet
