#include "serial/port.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/socket.h>

#include <belfry/text.hpp>

#include "checks/check_with.hpp"
#include "net/look_up.hpp"

namespace belfry {
namespace {

using namespace std::chrono_literals;

constexpr auto connect_patience = 5s;

speed_t parse_baud(const Value& baud) {
  constexpr auto speeds = std::to_array<std::pair<int, speed_t>>({{300, B300},
                                                                  {600, B600},
                                                                  {1200, B1200},
                                                                  {2400, B2400},
                                                                  {4800, B4800},
                                                                  {9600, B9600},
                                                                  {19200, B19200},
                                                                  {38400, B38400},
                                                                  {57600, B57600},
                                                                  {115200, B115200},
                                                                  {230400, B230400},
                                                                  {460800, B460800},
                                                                  {921600, B921600}});
  for (const auto& [rate, speed] : speeds) {
    if (rate == baud.integer()) return speed;
  }
  throw std::invalid_argument("baud must be a standard rate, such as 9600 or 115200");
}

tcflag_t parse_framing(const Value& framing) {
  std::string text = ascii_lower(trim(framing.text()));
  std::erase(text, '-');
  const auto is = [&](size_t i, std::string_view any) { return any.find(text[i]) < any.size(); };
  if (text.size() != 3 || !is(0, "78") || !is(1, "neo") || !is(2, "12")) {
    throw std::invalid_argument("framing must be data bits, parity and stop bits: 7E1 or 8N1, say");
  }
  return (is(0, "7") ? CS7 : CS8) | (is(1, "eo") ? PARENB : 0) | (is(1, "o") ? PARODD : 0) |
         (is(2, "2") ? CSTOPB : 0);
}

}  // namespace

Port::Port(const Value& options, const char* key)
    : address_(parse_address(options[key])),
      speed_(parse_baud(options["baud"])),
      framing_(parse_framing(options["framing"])) {}

void Port::check(const Value& options, const char* key, const Problems& problems) {
  check_with(parse_address, options, key, problems);
  check_with(parse_baud, options, "baud", problems);
  check_with(parse_framing, options, "framing", problems);
}

Port::Address Port::parse_address(const Value& written) {
  std::string_view text = trim(written.text());
  if (!text.starts_with('/') && text.find('@') != std::string_view::npos) {
    throw std::invalid_argument("a serial server's address takes no login");
  }
  const std::string usage =
      "'" + written.string() + "' is neither a path such as /dev/ttyUSB0 nor tcp://HOST:PORT";
  if (net::strip_scheme(text, "tcp://")) return {"", net::HostAndPort::of_url(text, 0, usage)};
  net::strip_scheme(text, "serial://");
  if (!text.starts_with('/')) throw std::invalid_argument(usage);
  return {std::string(text), {}};
}

Descriptor Port::open(const Flag& abort) const {
  return is_socket() ? open_socket(abort) : open_serial();
}

Descriptor Port::open_serial() const {
  const std::string& path = address_.path;
  const std::string failure = "cannot open " + path;
  Descriptor port(::open(path.c_str(), O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC),
                  failure.c_str());
  termios mode{};
  if (tcgetattr(port.get(), &mode) != 0) throw std::runtime_error(path + " is not a serial port");
  if (flock(port.get(), LOCK_EX | LOCK_NB) != 0) throw std::runtime_error(path + " is in use");
  cfmakeraw(&mode);
  mode.c_iflag = 0;
  mode.c_cflag = framing_ | CLOCAL | CREAD;
  cfsetspeed(&mode, speed_);
  // A virtual port takes everything but the framing, and Debian's C library calls that EINVAL.
  if (tcsetattr(port.get(), TCSANOW, &mode) != 0 && errno != EINVAL) throw_errno(failure);
  tcflush(port.get(), TCIOFLUSH);
  return port;
}

Descriptor Port::open_socket(const Flag& abort) const {
  int error = 0;
  for (const net::Endpoint& it : net::look_up(address_.server, [&] { return abort.is_up(); })) {
    Descriptor peer(socket(it.family(), SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0),
                    "cannot make a socket");
    error = connect(peer.get(), it.raw(), sizeof it) == 0 ? 0 : errno;
    if (error == EINPROGRESS) {
      error = ETIMEDOUT;
      socklen_t size = sizeof error;
      if (wait_for({peer.get(), POLLOUT, 0}, Clock::now() + connect_patience, abort)) {
        getsockopt(peer.get(), SOL_SOCKET, SO_ERROR, &error, &size);
      }
    }
    if (error == 0) return peer;
  }
  throw std::system_error(error, std::generic_category(),
                          "cannot connect to " + address_.server.text());
}

}  // namespace belfry
