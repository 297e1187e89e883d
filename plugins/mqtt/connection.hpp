// One connection to the broker: the waiting, the watch for silence, and the attempts under way.
#pragma once

#include <deque>
#include <functional>
#include <mutex>
#include <unordered_map>

#include "client.hpp"

namespace belfry::mqtt {

enum class Start : uint8_t {
  resume,     // take what the broker has queued
  if_absent,  // stay deaf if the broker has a session already
  wipe,       // make the broker forget its session
};

// The broker has queued a message that cannot be read, and only a new session gets past it.
struct Choked : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// One thread opens it and waits on it. Those calls throw, in words, once the connection is lost or
// a stop is requested. Any thread may publish, cancel and wake.
class Connection {
 public:
  // Called on the waiting thread, which acknowledges the message afterwards.
  using Receiver = std::function<void(const Message&)>;

  Connection(const Broker& broker, Host host, Receiver receiver, const std::stop_token& stop);
  Connection(const Connection&) = delete;
  // Attempts that are still open are answered `unknown`.
  ~Connection();

  // Tries each address in turn. Returns whether the broker had a session.
  bool open(const std::vector<std::string>& addresses, Start start);
  // Returns the filters that the broker refused.
  std::vector<std::string> change_subscriptions(const std::vector<Subscription>& wanted,
                                                const std::vector<std::string>& unwanted);
  // Waits a second at most, or for `wake`. Returns whether the broker is still answering.
  bool watch();
  void wake();

  void publish(std::optional<uint64_t> attempt, const Publication& publication);
  void cancel(uint64_t attempt);

 private:
  using Clock = std::chrono::steady_clock;
  using Lock = std::unique_lock<std::mutex>;

  template <class Condition>
  bool wait_one_beat(Lock& lock, const Condition& done);
  void write();
  void exchange(Lock& lock, Clock::time_point deadline);
  void send(std::optional<uint64_t> attempt, const Publication& publication);
  void answer_confirmed(Lock& lock);
  void rouse() const;
  std::chrono::milliseconds beat() const;
  void close(Lock& lock);

  const Broker& broker_;
  Host host_;
  Receiver receiver_;
  Descriptor alarm_;  // ends a wait
  std::stop_token stop_;
  std::stop_callback<std::function<void()>> on_stop_;

  std::mutex mutex_;  // never held while waiting, or while calling the host
  std::optional<Client> client_;
  Start start_ = Start::resume;
  bool heard_ = false;
  bool woken_ = false;
  Clock::time_point last_write_;
  bool will_write_ = false;  // the waiting thread is awake, or has been roused
  std::chrono::milliseconds silence_{};
  std::unordered_map<int, uint64_t> attempts_;  // by the number of their publish

  // At QoS 2 one publish goes at a time. Mosquitto confirms and drops whatever comes while 20 are
  // unfinished, and those that a broken connection left count too.
  std::optional<int> unfinished_;
  std::deque<std::pair<std::optional<uint64_t>, Publication>> held_back_;
};

}  // namespace belfry::mqtt
