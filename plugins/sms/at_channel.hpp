// AT commands and their answers, kept apart from what the modem says unasked.
#pragma once

#include <string>
#include <vector>

#include "serial/line.hpp"

namespace belfry::sms {

struct AtReply {
  std::vector<std::string> lines;
  std::string result;  // OK, or the line with the error

  bool ok() const { return result == "OK"; }
  // What follows `prefix` on each line that starts with it, trimmed.
  std::vector<std::string> after(std::string_view prefix) const;
};

// What the modem has announced about incoming texts.
struct News {
  bool any = false;
  std::vector<std::string> pdus;  // texts that it handed over and did not keep
};

bool is_hexadecimal(std::string_view line);

// A modem that does not answer in time throws.
class AtChannel {
 public:
  // Gets the modem's attention, even if it was left at the prompt.
  explicit AtChannel(Line& line);

  AtReply ask(const std::string& command);
  // Asks for the prompt. A reply means that the modem refused, and nothing that it awaits the PDU.
  std::optional<AtReply> offer(const std::string& pdu);
  AtReply submit(const std::string& pdu);
  // Returns at the deadline, on news, or once `wake` is up.
  void listen(Clock::time_point deadline, const Flag& wake);
  News take_news() { return std::exchange(news_, {}); }

 private:
  // Nothing at the deadline. With a `prompt`, that or an error is the result.
  std::optional<AtReply> collect(Clock::duration patience, std::string_view prompt = "");
  bool is_news(const std::string& line);

  Line* line_;
  News news_;
  bool pdu_follows_ = false;
};

}  // namespace belfry::sms
