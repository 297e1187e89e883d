#pragma once

#include <belfry/host.hpp>

namespace belfry::fleet {

// A blocking connection to the site's control socket. Throws std::runtime_error.
class ControlClient {
 public:
  explicit ControlClient(Host host);

  // The reply's value. Waits 20 seconds at most.
  Value ask(const Value& request);
  // Any thread may call this. It makes `ask` throw.
  void hang_up() const;

 private:
  Host host_;
  Descriptor socket_;
};

}  // namespace belfry::fleet
