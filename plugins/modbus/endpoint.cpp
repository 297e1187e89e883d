#include "endpoint.hpp"

#include <fmt/ranges.h>

#include <array>
#include <stdexcept>

#include <belfry/text.hpp>

namespace belfry::modbus {
namespace {

using namespace std::chrono_literals;

// libmodbus takes any other rate for 9600, without a word.
constexpr std::array baud_rates{110,    300,    600,    1200,   2400,   4800,
                                9600,   19200,  38400,  57600,  115200, 230400,
                                460800, 500000, 576000, 921600, 1000000};

char parity_letter(std::string_view written) {
  const std::string word = ascii_lower(written);
  if (word == "none" || word == "n") return 'N';
  if (word == "even" || word == "e") return 'E';
  return word == "odd" || word == "o" ? 'O' : '\0';
}

void check_unit(const Value& unit, Transport transport, std::initializer_list<Value> path,
                const Problems& problems) {
  if (unit.is_null() || (unit.integer() >= 1 && unit.integer() <= 247)) return;
  if (transport != Transport::tcp) {
    problems.add(path, "an RTU unit is from 1 to 247");
  } else if (unit != 0 && unit != 255) {
    problems.add(path, "a TCP unit is from 0 to 247, or 255");
  }
}

}  // namespace

Endpoint::Endpoint(const Value& options)
    : baud(static_cast<int>(options["baud"].integer())),
      parity(parity_letter(options["parity"].text())),
      stop_bits(static_cast<int>(options["stop_bits"].integer())),
      timeout(options["timeout"].integer()),
      pause(std::chrono::milliseconds(options["pause"].integer())) {
  const std::string_view url = trim(options["url"].text());
  const size_t mark = url.find("://");
  const std::string scheme = ascii_lower(url.substr(0, mark));
  if (mark == std::string_view::npos ||
      (scheme != "tcp" && scheme != "rtu" && scheme != "rtu+tcp")) {
    throw std::invalid_argument("`url` must start with tcp://, rtu:// or rtu+tcp://");
  }
  if (scheme != "rtu") {
    transport = scheme == "tcp" ? Transport::tcp : Transport::rtu_over_tcp;
    server = net::HostAndPort::of_url(
        url.substr(mark + 3), 502, "`url` needs just a host and a port, as in tcp://plc.local:502");
    name = server.text();
    return;
  }
  transport = Transport::rtu;
  name = url.substr(mark + 3);
  if (!name.starts_with('/')) {
    throw std::invalid_argument("a serial `url` has three slashes, as in rtu:///dev/ttyUSB0");
  }
  byte_time = 1'000'000us * (9 + (parity == 'N' ? 0 : 1) + stop_bits) / baud;
  // The protocol ends a frame with this much silence, which libmodbus does not keep.
  pause = std::max({pause, byte_time * 7 / 2, 1750us});
}

void Endpoint::check(const Value& options, const Problems& problems) {
  if (std::ranges::count(baud_rates, options["baud"].integer()) == 0) {
    problems.add({"baud"}, fmt::format("`baud` must be one of {}", fmt::join(baud_rates, ", ")));
  }
  if (parity_letter(options["parity"].text()) == '\0') {
    problems.add({"parity"}, "`parity` must be none, even or odd");
  }
  try {
    const Transport transport = Endpoint(options).transport;
    check_unit(options["unit"], transport, {"unit"}, problems);
    for (const auto& [name, point] : options["points"].members()) {
      check_unit(point["unit"], transport, {"points", name, "unit"}, problems);
    }
  } catch (const std::invalid_argument& error) {
    problems.add({"url"}, error.what());
  }
}

}  // namespace belfry::modbus
