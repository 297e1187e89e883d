#pragma once

#include <belfry/host.hpp>

namespace belfry::control {

// A blocking connection to the site's control socket, for one thread at a time.
class Client {
 public:
  using Clock = std::chrono::steady_clock;

  explicit Client(Host host);

  // The whole reply, which may be a refusal. Throws std::runtime_error if none comes, and then
  // connects afresh for the next request.
  Value ask(const Value& request, Clock::time_point deadline);
  // The reply's value. A refusal throws too.
  Value value_of(const Value& request, Clock::duration patience);
  // Any thread may call this. It makes each request throw, now and from now on.
  void stop() const;

 private:
  Value exchange(const Value& request, Clock::time_point deadline);
  void await(short event, Clock::time_point deadline) const;

  Host host_;
  Descriptor socket_;
  Descriptor stopping_;
};

}  // namespace belfry::control
