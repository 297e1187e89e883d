// A running site's side of a standby. The site is then a child of belfry-standby, which has the
// link to the other host.
#pragma once

#include <belfry/worker.hpp>

#include "runtime/services.hpp"

namespace belfry {

// Set for a site that belfry-standby has started, whose socket to it has this number.
constexpr const char* feed_variable = "BELFRY_UNDER_STANDBY";
constexpr int feed_socket = 3;

// {installation, terms, inherited}. Each start of the site is a term: {id, first_event}.
constexpr const char* history_setting = "standby/history";
// The host that the state was copied from, until the site has run on it.
constexpr const char* origin_setting = "standby/own/origin";

// A file in the state folder, there while this host must leave the outputs to the other.
constexpr const char* standing_by_mark = "standby/standing-by";

constexpr const char* standby_needs_restart = "[standby] has changed, which takes a restart";

// The same for the same files, wherever their folder is.
Value pack_digest(const Value& sources);
Value random_id();
// What the engine's own record says. It has id 0.
int64_t next_event_in(const Value& clocks);
// Replaces this process with belfry-standby. Throws std::system_error.
[[noreturn]] void become_half_of_pair(const std::string& site, const std::string& state_folder);

// Copies each commit to belfry-standby, on a thread of its own, and does what that asks.
class StandbyFeed {
 public:
  static bool wanted();

  // Before the engine takes `stored`.
  StandbyFeed(Services& services, Stored& stored);
  ~StandbyFeed();

  // Once the engine has started.
  void announce_takeover();
  // Waits, briefly, until the last commit has gone.
  void flush();
  const Value& status() const { return ping_["status"]; }

 private:
  void begin_term(Stored& stored);
  void copy(const Batch& batch, bool whole);
  void send_waiting();
  void hear(const Value& message);
  void inherit(const Value& legacy);
  void tick();

  Services& services_;
  Value history_;
  Value origin_;
  Value ping_;  // the last
  int seconds_unheard_ = 0;
  LoopTimer second_;

  std::mutex mutex_;
  Batch waiting_;
  bool whole_ = false;
  bool sending_ = false;
  Wire wire_{Descriptor(feed_socket)};
  Worker sender_;
  std::jthread listener_;
};

}  // namespace belfry
