// Turns requests into events, on a thread of its own.
#pragma once

#include <memory>
#include <string>

#include <belfry/host.hpp>

namespace belfry::http {

class Listener {
 public:
  // Throws if the address cannot be had.
  Listener(Host host, const Value& address, std::string token);
  ~Listener();

  // Takes ADDRESS:PORT, or a port alone for loopback. Throws std::invalid_argument.
  static void check_address(const Value& address);

  void stored(uint64_t receipt);

 private:
  class Server;
  std::unique_ptr<Server> server_;
};

}  // namespace belfry::http
