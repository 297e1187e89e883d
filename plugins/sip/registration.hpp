#pragma once

#include <future>

#include <belfry/host.hpp>
#include <belfry/worker.hpp>

#include "sip/stack.hpp"

namespace belfry::sip {

// Stays registered, and reports the device online while it is. It never unregisters, so that a
// call made during a restart is still sent here, and sent again until it is answered.
class Registration {
 public:
  Registration(Host host, const Stack& stack, const Settings& settings);

  Clock::time_point due() const { return due_; }
  void tick();

  bool is_registrar(const Endpoint& address) const;
  // Throws if its name has not been found yet.
  Peer registrar() const;

 private:
  void send(const std::string& authorization);
  void take(const sip_t& response);
  Duration granted(const sip_t& response) const;
  void fail(const std::string& why);

  Host host_;
  const Stack& stack_;
  const Account& account_;
  int family_;
  std::future<std::vector<Endpoint>> lookup_;
  std::vector<Endpoint> addresses_;
  size_t failures_ = 0;  // each moves on to the server's next address
  std::chrono::seconds lifetime_;
  int repeats_ = 0;  // of the request under way
  std::string contact_;
  Backoff backoff_;
  Clock::time_point due_ = Clock::now();
  Stack::ResponseHandler on_response_;
  Leg leg_;
  Outgoing request_;
};

}  // namespace belfry::sip
