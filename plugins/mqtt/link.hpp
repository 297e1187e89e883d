// Keeps a connection to the broker, with its session and subscriptions, and tells of its health.
#pragma once

#include <atomic>

#include <belfry/worker.hpp>

#include "connection.hpp"
#include "session.hpp"

namespace belfry::mqtt {

// What can change while the connection stays up.
struct Interests {
  Filters filters;
  std::optional<Duration> catch_up;  // without it, the broker keeps no session
};

class Link {
 public:
  // Its methods are called on the link's thread.
  class Listener {
   public:
    virtual void receive(const Message& message, Meaning meaning) = 0;
    // Each time that the subscriptions stand on a new connection, and each time that one fails.
    virtual void connected() {}
    virtual void disconnected() {}
    // About once a second while it is connected.
    virtual void beat() {}

   protected:
    ~Listener() = default;
  };

  Link(Host host, Broker broker, Interests interests, const Value& memory, Listener& listener);

  const Broker& broker() const { return broker_; }
  Interests interests();
  void change(Interests interests);
  void publish(uint64_t attempt, const Publication& publication);
  // For a message that is no attempt. It is dropped if there is no connection.
  void post(const Publication& publication);
  void cancel(uint64_t attempt);

 private:
  void run(const std::stop_token& stop);
  bool connect(Start start, const std::stop_token& stop);
  void disconnect();
  void open_session(const std::stop_token& stop);
  void subscribe();
  [[noreturn]] void keep_watch();
  void receive(const Message& message);
  void say_online();
  void say_offline(const std::string& why);

  const Host host_;
  const Broker broker_;
  Listener& listener_;

  // For the link's own thread alone.
  Session session_;
  std::vector<std::string> addresses_;
  Filters subscribed_;  // on this connection
  std::vector<std::string> refused_;
  Backoff backoff_{std::chrono::milliseconds(100), std::chrono::seconds(2)};

  std::mutex interests_mutex_;
  Interests interests_;
  std::atomic<bool> interests_changed_ = false;

  std::mutex health_mutex_;
  std::optional<std::string> health_;  // as last said: why offline, or empty if online

  // Only the link's thread sets the pointer.
  std::mutex connection_mutex_;
  std::unique_ptr<Connection> connection_;

  std::jthread thread_;  // last, so that it ends first
};

}  // namespace belfry::mqtt
