#include "control/client.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include <belfry/json.hpp>

namespace belfry::control {
namespace {

constexpr int deepest = 48;

// A reply wraps values that may already nest as deep as Host::parse_json allows. One such payload
// must not spoil every status, so its depths give way to an ellipsis.
std::string without_depths(std::string_view json) {
  std::string kept;
  kept.reserve(json.size());
  int depth = 0;
  bool quoted = false;
  bool escaped = false;
  for (const char letter : json) {
    if (!quoted && (letter == '[' || letter == '{') && ++depth == deepest) kept += "\"…\"";
    if (depth < deepest) kept += letter;
    if (!quoted && (letter == ']' || letter == '}')) --depth;
    if (letter == '"' && !escaped) quoted = !quoted;
    escaped = letter == '\\' && !escaped;
  }
  return kept;
}

}  // namespace

Client::Client(Host host) : host_(host), stopping_(eventfd(0, EFD_CLOEXEC), "eventfd") {}

void Client::stop() const { eventfd_write(stopping_.get(), 1); }

Value Client::ask(const Value& request, Clock::time_point deadline) {
  try {
    return exchange(request, deadline);
  } catch (const std::runtime_error&) {
    // A late reply would be taken for that of the next request.
    socket_ = Descriptor();
    throw;
  }
}

Value Client::value_of(const Value& request, Clock::duration patience) {
  const Value reply = ask(request, Clock::now() + patience);
  if (reply["error"].is_text()) throw std::runtime_error(reply["error"].string());
  return reply["value"];
}

Value Client::exchange(const Value& request, Clock::time_point deadline) {
  if (socket_.get() < 0) socket_ = host_.connect_control();
  if (socket_.get() < 0) throw std::runtime_error("belfry cannot be reached");
  const std::string line = to_json(request) + '\n';
  for (std::string_view rest = line; !rest.empty();) {
    await(POLLOUT, deadline);
    const ssize_t sent = send(socket_.get(), rest.data(), rest.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (sent < 0) throw_errno("sending to belfry");
    rest.remove_prefix(static_cast<size_t>(sent));
  }
  std::string reply;
  for (std::array<char, 16384> bytes{}; !reply.ends_with('\n');) {
    await(POLLIN, deadline);
    const ssize_t size = recv(socket_.get(), bytes.data(), bytes.size(), 0);
    if (size <= 0) throw std::runtime_error("belfry hung up");
    reply.append(bytes.data(), static_cast<size_t>(size));
  }
  const ParsedJson parsed = host_.parse_json(without_depths(reply));
  if (parsed.error != nullptr) throw std::runtime_error(parsed.error);
  return parsed.value;
}

// A request whose deadline has passed fails here, before any of it is sent.
void Client::await(short event, Clock::time_point deadline) const {
  std::array<pollfd, 2> watched{{{socket_.get(), event, 0}, {stopping_.get(), POLLIN, 0}}};
  while (watched[0].revents == 0) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
    if (left.count() > 0) poll(watched.data(), watched.size(), static_cast<int>(left.count()));
    if (left.count() <= 0 || watched[1].revents != 0) {
      throw std::runtime_error("belfry did not answer in time");
    }
  }
}

}  // namespace belfry::control
