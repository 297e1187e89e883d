#include "serial/line.hpp"

#include <sys/ioctl.h>
#include <sys/socket.h>

#include <belfry/text.hpp>

namespace belfry {
namespace {

constexpr size_t longest_line = 1024;
// A TAP block takes nine seconds at 300 baud.
constexpr std::chrono::seconds write_patience{10};

}  // namespace

Line::Line(const Port& port, Descriptor opened, const Flag& abort)
    : port_(&port), abort_(&abort), descriptor_(std::move(opened)) {}

// Closing a serial port waits up to 30 s for output that the peer does not take.
Line::~Line() {
  int unsent = 0;
  if (ioctl(descriptor_.get(), TIOCOUTQ, &unsent) == 0 && unsent > 0) {
    tcflush(descriptor_.get(), TCOFLUSH);
  }
}

void Line::write(std::string_view bytes) {
  const int port = descriptor_.get();
  const auto deadline = Clock::now() + write_patience;
  while (!bytes.empty()) {
    if (!wait_for({port, POLLOUT, 0}, deadline, *abort_)) {
      throw Lost("the line takes no data");
    }
    const ssize_t size = port_->is_socket() ? send(port, bytes.data(), bytes.size(), MSG_NOSIGNAL)
                                            : ::write(port, bytes.data(), bytes.size());
    if (size < 0 && errno != EAGAIN) throw Lost("the line was lost");
    if (size > 0) bytes.remove_prefix(static_cast<size_t>(size));
  }
}

std::optional<std::string> Line::read(Clock::time_point deadline, std::string_view prompt,
                                      const Flag* wake) {
  while (Clock::now() < deadline) {
    if (auto line = take(prompt)) return line;
    if (!wait_for({descriptor_.get(), POLLIN, 0}, deadline, *abort_, wake)) break;
    receive();
  }
  return std::nullopt;
}

std::optional<std::string> Line::take(std::string_view prompt) {
  received_.erase(0, received_.find_first_not_of(" \t\r\n"));
  const size_t end = received_.find_first_of("\r\n");
  std::string line(trim(std::string_view(received_).substr(0, end)));
  if (end == std::string::npos && (prompt.empty() || !line.ends_with(prompt))) return std::nullopt;
  received_.erase(0, end);
  return line;
}

void Line::receive() {
  if (received_.size() > longest_line) received_.erase(0, received_.size() - longest_line);
  std::array<char, 512> bytes{};
  const ssize_t size = ::read(descriptor_.get(), bytes.data(), bytes.size());
  if (size == 0 || (size < 0 && errno != EAGAIN)) throw Lost("the line was lost");
  // A serial server may pass the parity bit on.
  const unsigned mask = port_->is_seven_bit() ? 0x7F : 0xFF;
  for (const char byte : std::span(bytes.data(), static_cast<size_t>(std::max<ssize_t>(size, 0)))) {
    if (const auto bits = static_cast<uint8_t>(byte) & mask) received_ += static_cast<char>(bits);
  }
}

}  // namespace belfry
