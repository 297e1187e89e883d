#pragma once

#include <atomic>

#include <belfry/host.hpp>
#include <belfry/worker.hpp>

namespace belfry::console {

// A connection to the control socket that takes one request at a time. Each kind of work has its
// own, so that a search or a save never holds up an acknowledgement.
class Lane {
 public:
  // Gets the host's reply, or one with the code `busy` or `silent`. Any thread may run it.
  using Take = std::function<void(const Value& reply)>;

  Lane(Host host, std::chrono::seconds patience) : host_(host), patience_(patience) {}
  ~Lane();

  void ask(const Value& request, const Take& take);

 private:
  using Clock = std::chrono::steady_clock;

  Value exchange(const Value& request, Clock::time_point deadline);
  void await(short event, Clock::time_point deadline) const;

  Host host_;
  std::chrono::seconds patience_;
  Descriptor socket_;
  Descriptor stopping_ = make_stopper();
  std::atomic<size_t> waiting_ = 0;
  Worker worker_;

  static Descriptor make_stopper();
};

}  // namespace belfry::console
