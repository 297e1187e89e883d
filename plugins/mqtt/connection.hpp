// One connection to the broker. It is never opened again, as a paho client that reconnects sends
// publishes that have since expired.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "broker.hpp"
#include "nudger.hpp"
#include "topics.hpp"

namespace belfry::mqtt {

struct Publication {
  std::string topic;
  std::string payload;
  int qos = 1;
  bool retain = false;
};

enum class Start : uint8_t {
  resume,     // take what the broker has queued
  if_absent,  // stay deaf if the broker has a session already
  wipe,       // make the broker forget its session
};

// One thread opens it and waits on it. Those calls throw, in words, once the connection is lost or
// a stop is requested. Any thread may publish, cancel and wake.
class Connection {
 public:
  // Called on paho's thread, which acknowledges the message when this returns.
  using Receiver =
      std::function<void(const std::string& topic, std::string_view payload, bool retained)>;

  Connection(const Broker& broker, Host host, Receiver receiver, std::stop_token stop);
  Connection(const Connection&) = delete;
  // Attempts that are still open are answered `unknown`.
  ~Connection();

  // Returns whether the broker had a session.
  bool open(Start start);
  // Returns the filters that the broker refused.
  std::vector<std::string> change_subscriptions(const std::vector<Subscription>& wanted,
                                                const std::vector<std::string>& unwanted);
  // Waits half a second, or for `wake`. Returns whether the broker is still answering.
  bool watch();
  void wake();

  void publish(uint64_t attempt, Publication publication);
  void cancel(uint64_t attempt);

 private:
  struct Paho;  // keeps its heavy headers to one file

  template <class Condition>
  bool wait_one_beat(const Condition& done);
  void make_request();
  void lose(std::string why);
  void finish(uintptr_t ticket, const Answer& answer);
  void abandon_attempts();

  const Broker& broker_;
  Host host_;
  Receiver receiver_;
  std::stop_token stop_;
  std::atomic<bool> deaf_ = false;
  std::atomic<bool> heard_ = false;
  std::chrono::milliseconds silence_{};

  // Paho calls back with its own lock held, so never call paho with this one.
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::string fault_;
  size_t unanswered_ = 0;  // of the requests that the waiting thread made
  bool woken_ = false;
  bool closing_ = false;
  std::unordered_map<uintptr_t, uint64_t> attempts_;  // by a ticket that fits in a pointer

  Nudger nudger_;
  std::unique_ptr<Paho> paho_;
};

}  // namespace belfry::mqtt
