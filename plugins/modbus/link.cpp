#include "link.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/select.h>
#include <termios.h>
#include <unistd.h>

#include <array>

namespace belfry::modbus {
namespace {

using namespace std::chrono_literals;

// A frame has ended after this much silence, even through a USB adapter that hoards bytes.
constexpr auto frame_over = 40ms;

std::shared_ptr<modbus_t> own(modbus_t* context) {
  if (context == nullptr) throw std::runtime_error(modbus_strerror(errno));
  return {context, modbus_free};
}

std::shared_ptr<modbus_t> new_rtu(const Endpoint& line) {
  return own(modbus_new_rtu(line.name.c_str(), line.baud, line.parity, 8, line.stop_bits));
}

void set_timeout(modbus_t* context, std::chrono::microseconds timeout) {
  modbus_set_response_timeout(context, static_cast<uint32_t>(timeout / 1s),
                              static_cast<uint32_t>((timeout % 1s).count()));
}

bool readable(int descriptor, Clock::time_point until) {
  const auto left = std::max(until - Clock::now(), 0ns);
  const timespec patience{static_cast<time_t>(left / 1s), static_cast<long>((left % 1s).count())};
  pollfd watched{descriptor, POLLIN, 0};
  return ppoll(&watched, 1, &patience, nullptr) > 0;
}

// libmodbus uses select(), which writes outside its set for a high descriptor. The margin is for
// those that other threads take meanwhile.
void require_low_descriptor() {
  const Descriptor next(::open("/dev/null", O_RDONLY | O_CLOEXEC));
  if (next.get() < 0 || next.get() >= FD_SETSIZE - 64) {
    throw LinkDown("too many files are open for libmodbus; leave `isolate` on");
  }
}

std::string why_unopened(int error) {
  switch (error) {
    case EBUSY:
    case EWOULDBLOCK:
      return "another program holds it";
    case ENOTTY:
      return "it is not a serial port";
    case EINPROGRESS:
    case ETIMEDOUT:
      return "no answer";
    case ECONNREFUSED:  // libmodbus says this for all three
      return "connection refused, host unreachable or name unknown";
    default:
      return modbus_strerror(error);
  }
}

int read_into(modbus_t* context, const Span& span, Words& words) {
  if (!span.of_bits()) {
    const auto read =
        span.table == Table::holding ? modbus_read_registers : modbus_read_input_registers;
    words.resize(static_cast<size_t>(span.count));
    return read(context, span.address, span.count, words.data());
  }
  std::array<uint8_t, MODBUS_MAX_READ_BITS> bits{};
  const auto read = span.table == Table::coil ? modbus_read_bits : modbus_read_input_bits;
  const int result = read(context, span.address, span.count, bits.data());
  words.assign(bits.begin(), bits.begin() + span.count);
  return result;
}

}  // namespace

Link::Link(Endpoint endpoint, std::stop_token stop)
    : endpoint_(std::move(endpoint)),
      stop_(std::move(stop)),
      port_(endpoint_.transport == Transport::rtu
                ? new_rtu(endpoint_)
                : own(modbus_new_tcp_pi(endpoint_.server.host.c_str(),
                                        std::to_string(endpoint_.server.port).c_str()))),
      framer_(endpoint_.transport == Transport::rtu_over_tcp ? new_rtu(endpoint_) : port_) {
  // The timeout then covers a whole answer, so that one which trickles cannot hold the line.
  modbus_set_byte_timeout(framer_.get(), 0, 0);
}

void Link::prepare() {
  discard_input(quiet_at_);
  if (!is_open() && !stop_.stop_requested()) open();
  if (stop_.stop_requested()) throw LinkDown("stopping");
}

Fault Link::read(int unit, const Span& span, Words& words) {
  const auto ask = [&] {
    return exchange(unit, span, [&](modbus_t* it) { return read_into(it, span, words); });
  };
  // An RTU answer does not say which addresses it holds. So after a timeout the next one may be
  // the late one, with the true one still to come: believe neither.
  if (owes_answer_[unit]) {
    if (const Fault fault = ask(); !fault.answered()) return fault;
    quiet_at_ = Clock::now() + endpoint_.timeout;
    owes_answer_[unit] = false;
  }
  return ask();
}

Fault Link::write(int unit, const Span& span, const Words& words) {
  const auto bit = static_cast<uint8_t>(words[0]);
  if (span.count == 1) {
    const Fault fault = exchange(unit, span, [&](modbus_t* it) {
      return span.of_bits() ? modbus_write_bit(it, span.address, bit)
                            : modbus_write_register(it, span.address, words[0]);
    });
    // Some units have only the functions that write several.
    if (fault.error() != EMBXILFUN) return fault;
  }
  return exchange(unit, span, [&](modbus_t* it) {
    return span.of_bits() ? modbus_write_bits(it, span.address, 1, &bit)
                          : modbus_write_registers(it, span.address, span.count, words.data());
  });
}

void Link::open() {
  require_low_descriptor();
  const bool serial = endpoint_.transport == Transport::rtu;
  set_timeout(port_.get(), endpoint_.timeout);
  if ((serial && !lock_serial_port()) || modbus_connect(port_.get()) != 0) {
    const std::string why = why_unopened(errno);
    close();
    throw LinkDown(
        fmt::format("cannot {} {}: {}", serial ? "open" : "connect to", endpoint_.name, why));
  }
  modbus_set_socket(framer_.get(), modbus_get_socket(port_.get()));
  discard_input(Clock::now());
}

// Before libmodbus opens it, as that changes the speed under whoever holds it.
bool Link::lock_serial_port() {
  lock_ = Descriptor(::open(endpoint_.name.c_str(), O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC));
  const int port = lock_.get();
  termios settings{};
  if (port < 0 || tcgetattr(port, &settings) != 0 || flock(port, LOCK_EX | LOCK_NB) != 0) {
    return false;
  }
  // A virtual port has no parity, and glibc fails a request for it that changes nothing else, as
  // after a crash. This leaves libmodbus something to change.
  settings.c_iflag |= IGNBRK;
  return tcsetattr(port, TCSANOW, &settings) == 0;
}

void Link::close() {
  modbus_close(port_.get());
  modbus_set_socket(framer_.get(), -1);
  lock_ = Descriptor();
}

// modbus_flush cannot wait, misses a closed connection, and does nothing for RTU over TCP.
void Link::discard_input(Clock::time_point until) {
  const auto latest = std::max(until, Clock::now()) + endpoint_.timeout;
  const int descriptor = modbus_get_socket(port_.get());
  std::array<char, 512> ignored{};
  while (readable(descriptor, until) && Clock::now() < latest) {
    if (::read(descriptor, ignored.data(), ignored.size()) <= 0) return close();
    until = std::max(until, Clock::now() + frame_over);
  }
}

Fault Link::exchange(int unit, const Span& span, const std::function<int(modbus_t*)>& request) {
  prepare();
  if (!is_open()) return Fault(ECONNRESET);
  const int bytes = 20 + (span.of_bits() ? span.count / 8 : span.count * 2);
  const auto patience = endpoint_.timeout + endpoint_.byte_time * bytes;
  const auto deadline = Clock::now() + patience;
  set_timeout(framer_.get(), patience);
  modbus_set_slave(framer_.get(), unit);
  const Fault fault(request(framer_.get()) < 0 ? errno : 0);
  quiet_at_ = Clock::now() + endpoint_.pause;

  const bool timed_out = fault.error() == ETIMEDOUT;
  const bool garbled = fault.kind() == Fault::Kind::garbled;
  const bool dropped = fault.kind() == Fault::Kind::dropped;
  if (endpoint_.transport == Transport::tcp) {
    // A new connection leaves a late answer, or the rest of a bad one, behind.
    if (timed_out || garbled || dropped) close();
    return fault;
  }
  if (timed_out) owes_answer_[unit] = true;
  // A bad checksum was this unit's answer. After anything else, its answer may be yet to come.
  if (garbled) quiet_at_ = fault.error() == EMBBADCRC ? quiet_at_ + frame_over : deadline;
  if (dropped || (timed_out && endpoint_.transport == Transport::rtu_over_tcp)) close();
  return fault;
}

}  // namespace belfry::modbus
