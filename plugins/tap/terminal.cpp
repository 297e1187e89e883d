#include "tap/terminal.hpp"

#include <belfry/text.hpp>

namespace belfry::tap {
namespace {

using namespace std::chrono_literals;

// The protocol's own figures.
constexpr int most_tries = 3;
constexpr auto prompt_patience = 2s;
constexpr auto reply_patience = 10s;

constexpr std::string_view prompt = "ID=";
constexpr std::string_view try_later_code = "512";

}  // namespace

void Terminal::log_on(const std::string& password) {
  if (!gets_prompt()) throw std::runtime_error("the terminal gave no ID= prompt");
  Signal signal = Signal::again;
  for (int i = 0; i < most_tries && signal == Signal::again; ++i) {
    line_->write("\x1BPG1" + password + '\r');
    signal = expect_signal();
  }
  if (signal == Signal::accepted) signal = expect_signal();
  if (signal != Signal::go_ahead) {
    throw std::runtime_error(with_remark("the terminal refused the logon"));
  }
}

bool Terminal::gets_prompt() {
  for (int i = 0; i < most_tries; ++i) {
    // A terminal that is still in an earlier session prompts only once that has ended.
    if (i == most_tries - 1) log_off();
    line_->write("\r");
    const auto deadline = Clock::now() + prompt_patience;
    while (const auto text = line_->read(deadline, prompt)) {
      if (text->ends_with(prompt)) return true;
    }
  }
  return false;
}

Answer Terminal::send(const std::string& block) {
  for (int i = 0; i < most_tries; ++i) {
    line_->write(block);
    Signal signal = expect_signal();
    if (signal == Signal::go_ahead) signal = expect_signal();
    if (signal == Signal::accepted) return Answer::done();
    if (signal == Signal::goodbye) throw std::runtime_error(with_remark("the terminal hung up"));
    if (signal == Signal::rejected) {
      const std::string why = with_remark("the terminal rejected the page");
      return remark_.starts_with(try_later_code) ? Answer::retry(why) : Answer::failed(why);
    }
  }
  return Answer::retry(with_remark("the terminal could not read the page"));
}

void Terminal::log_off() {
  try {
    line_->write("\x04\r");
    next_signal(Clock::now() + 1s);
  } catch (const Line::Lost&) {  // NOLINT(bugprone-empty-catch): many just hang up
  }
}

std::optional<Terminal::Signal> Terminal::next_signal(Clock::time_point deadline) {
  constexpr auto signals =
      std::to_array<std::pair<std::string_view, Signal>>({{"\x06", Signal::accepted},
                                                          {"\x15", Signal::again},
                                                          {"\x1E", Signal::rejected},
                                                          {"\x1B[p", Signal::go_ahead},
                                                          {"\x1B\x04", Signal::goodbye}});
  remark_.clear();
  while (const auto text = line_->read(deadline)) {
    const auto* found =
        std::ranges::find_if(signals, [&](const auto& it) { return text->ends_with(it.first); });
    const size_t words = text->size() - (found != signals.end() ? found->first.size() : 0);
    // An echo of what was sent holds control characters, and may hold the password.
    const std::string remark = text->substr(0, words);
    if (words > 0 && is_printable(remark)) remark_ = remark;
    if (found != signals.end()) return found->second;
  }
  return std::nullopt;
}

Terminal::Signal Terminal::expect_signal() {
  const auto signal = next_signal(Clock::now() + reply_patience);
  if (!signal) throw std::runtime_error("the terminal did not answer");
  return *signal;
}

std::string Terminal::with_remark(const std::string& what) const {
  return remark_.empty() ? what : what + ": " + remark_;
}

}  // namespace belfry::tap
