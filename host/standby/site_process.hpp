#pragma once

#include <sys/types.h>

#include "runtime/loop.hpp"
#include "standby/replica.hpp"

namespace belfry::standby {

// `belfry run` as a child, whose commits go into the replica.
class SiteProcess {
 public:
  // `ended` is given the fault, or nothing after a stop that was asked for. By then the site's
  // outputs are safe.
  SiteProcess(Loop& loop, std::string site, std::string folder, Replica& replica,
              std::function<void(const std::string& fault)> ended);

  // Throws std::system_error.
  void start();
  void stop();
  void reload() const;
  void send(const Value& message);
  // One that hangs is killed sooner if the other host is there to take over.
  void tick(Duration elapsed, bool covered);

  // It is running, or has yet to finish stopping.
  bool busy() const { return phase_ != Phase::down; }
  bool running() const { return phase_ == Phase::running; }
  bool started() const { return running() && answered_; }
  // Of the pack that it last loaded.
  const Value& pack_digest() const { return pack_digest_; }

 private:
  enum class Phase : uint8_t { down, running, stopping, resetting };

  void spawn(const char* command, int socket);
  void hear(const Value& message);
  void reap();

  Loop& loop_;
  std::string site_;
  std::string folder_;
  Replica& replica_;
  std::function<void(const std::string&)> ended_;
  Phase phase_ = Phase::down;
  pid_t pid_ = 0;
  bool answered_ = false;
  Duration silence_{};
  std::string fault_;
  Value pack_digest_;
  Batch commit_;
  std::optional<Channel> channel_;
  LoopTimer reaper_;
};

}  // namespace belfry::standby
