// Holds conversations on a port from a thread of its own, and answers for the attempts that a
// broken one leaves. The device is offline only when a conversation fails before it is `ready`.
#pragma once

#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>

#include <belfry/host.hpp>

#include "serial/line.hpp"

namespace belfry {

class Link {
 public:
  // Throws when the peer is lost. After one that returns, the port stays shut until there is an
  // attempt, or for as long as it says.
  using Conversation = std::function<std::chrono::milliseconds(Link&, Line&)>;

  Link(Host host, Port port, Conversation conversation);
  ~Link();

  // For the host's thread.
  void post(const Attempt& attempt);
  void cancel(uint64_t attempt);
  // Up from a `post` until the next `take`.
  const Flag& wake() const { return wake_; }

  // For the conversation.
  void ready();
  std::optional<Attempt> take();
  // From now on the attempt that was taken may have had its effect.
  void commit();
  void finish(const Answer& answer);

 private:
  void run(const std::stop_token& stop);
  void break_off(const std::string& why);
  void abandon(const std::string& why);

  Host host_;
  Port port_;
  Conversation conversation_;
  Flag abort_;
  Flag wake_;
  bool ready_ = false;

  std::mutex mutex_;
  std::deque<Attempt> waiting_;
  std::optional<uint64_t> taken_;
  bool committed_ = false;

  std::jthread thread_;
};

}  // namespace belfry
