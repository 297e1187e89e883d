// Lines of text over an open port. Every call throws if the port is lost or `abort` goes up.
#pragma once

#include <optional>
#include <string>

#include "serial/port.hpp"

namespace belfry {

inline bool is_printable(std::string_view text) {
  return std::ranges::all_of(text, [](char letter) { return letter >= ' ' && letter <= '~'; });
}

class Line {
 public:
  struct Lost : std::runtime_error {
    using runtime_error::runtime_error;
  };

  // `opened` is what `port.open` gave.
  Line(const Port& port, Descriptor opened, const Flag& abort);
  ~Line();

  void write(std::string_view bytes);
  // The next line that is not blank, trimmed; nothing at the deadline, or once `wake` is up.
  // A line that ends with `prompt` needs no line end. Only the end of an overlong line is kept.
  std::optional<std::string> read(Clock::time_point deadline, std::string_view prompt = "",
                                  const Flag* wake = nullptr);

 private:
  std::optional<std::string> take(std::string_view prompt);
  void receive();

  const Port* port_;
  const Flag* abort_;
  Descriptor descriptor_;
  std::string received_;
};

}  // namespace belfry
