// A libmodbus server that times what it is asked. It is far faster than any real unit, so that
// the client's own cost shows in full.
#pragma once

#include <modbus.h>
#include <sys/socket.h>
#include <unistd.h>

#include <chrono>
#include <functional>
#include <thread>
#include <vector>

#include "support/network.hpp"

namespace belfry::test {

using Clock = std::chrono::steady_clock;

struct Request {
  int unit;
  int function;
  int address;
  Clock::time_point at;
};

class Server {
 public:
  // Sees each request first. It may change the tables, and returns whether to answer.
  using Script = std::function<bool(const Request&, modbus_mapping_t&)>;

  explicit Server(const Script& script) : thread_([this, script] { serve(script); }) {}
  Server(const Server&) = delete;
  ~Server() {
    finish();
    close(listener_);
    modbus_mapping_free(tables_);
    modbus_free(context_);
  }

  int port() const { return port_; }

  // For once the client has gone.
  std::vector<Request> finish() {
    shutdown(listener_, SHUT_RDWR);
    if (thread_.joinable()) thread_.join();
    return requests_;
  }

 private:
  void serve(const Script& script) {
    for (int client = 0; (client = accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
      modbus_set_socket(context_, client);
      std::vector<uint8_t> frame(MODBUS_TCP_MAX_ADU_LENGTH);
      for (int size = 0; (size = modbus_receive(context_, frame.data())) > 0;) {
        requests_.push_back({frame[6], frame[7], (frame[8] * 256) + frame[9], Clock::now()});
        if (script(requests_.back(), *tables_)) modbus_reply(context_, frame.data(), size, tables_);
      }
      close(client);
    }
  }

  int port_ = free_port();
  modbus_t* context_ = modbus_new_tcp("127.0.0.1", port_);
  modbus_mapping_t* tables_ = modbus_mapping_new(1, 1, 1000, 0);
  int listener_ = modbus_tcp_listen(context_, 4);
  std::vector<Request> requests_;
  std::thread thread_;
};

}  // namespace belfry::test
