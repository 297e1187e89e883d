// libmosquitto on one socket, without blocking. It is never opened again, as a client that
// reconnects sends publishes that have since expired.
#pragma once

#include <optional>
#include <vector>

#include <belfry/descriptor.hpp>

#include "broker.hpp"
#include "tls.hpp"
#include "topics.hpp"

struct mosquitto;

namespace belfry::mqtt {

struct Message {
  std::string topic;
  std::string payload;
  bool retained = false;
};

// One thread at a time may use it. Requests are numbered, and only `write` sends them.
class Client {
 public:
  enum class Stage : uint8_t { dialling, greeting, connected };
  // What has come from the broker. The caller takes it away.
  struct News {
    std::vector<Message> messages;
    std::vector<int> confirmed;  // publishes
    std::vector<int> answered;   // other requests
    std::vector<int> refused;    // of those
  };

  // Starts to dial one of the broker's addresses, given in digits.
  Client(const Broker& broker, const std::string& address, bool clean_session);
  Client(const Client&) = delete;

  Stage stage() const { return stage_; }
  bool had_session() const { return had_session_; }
  // Why the connection is over, in words; or empty.
  const std::string& fault() const { return fault_; }
  // The broker sent what the library cannot read, and will again while it has the session.
  bool choked() const { return choked_; }

  // It stays open until this is destroyed.
  int socket() const { return socket_.get(); }
  short wanted_events() const;
  // TLS has read more than poll() can see.
  bool has_unread() const;
  // Reads a few packets at most, given what poll() found.
  void read(short events);
  // Also acknowledges the messages that have been read.
  void write();

  // Throws std::invalid_argument.
  int publish(const Publication& publication);
  int subscribe(const Subscription& subscription);
  int unsubscribe(const std::string& filter);
  void keep_alive();
  void say_goodbye();

  News news;

 private:
  void set_callbacks();
  void check(int result);
  std::string describe(int result) const;

  const Broker& broker_;
  std::optional<Tls> tls_;
  std::unique_ptr<mosquitto, void (*)(mosquitto*)> handle_;
  Descriptor socket_;
  Stage stage_ = Stage::dialling;
  int refusal_ = 0;
  bool had_session_ = false;
  bool choked_ = false;
  size_t packets_read_ = 0;
  size_t packets_to_write_ = 0;
  std::string fault_;
};

}  // namespace belfry::mqtt
