#pragma once

#include <atomic>

#include <belfry/worker.hpp>

#include "control/client.hpp"

namespace belfry::console {

// A connection to the control socket that takes one request at a time. Each kind of work has its
// own, so that a search or a save never holds up an acknowledgement.
class Lane {
 public:
  // Gets the host's reply, or one with the code `busy` or `silent`. Any thread may run it.
  using Take = std::function<void(const Value& reply)>;

  Lane(Host host, std::chrono::seconds patience) : client_(host), patience_(patience) {}
  ~Lane() { client_.stop(); }

  void ask(const Value& request, const Take& take);

 private:
  control::Client client_;
  std::chrono::seconds patience_;
  std::atomic<size_t> waiting_ = 0;
  Worker worker_;
};

}  // namespace belfry::console
