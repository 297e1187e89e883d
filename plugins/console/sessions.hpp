#pragma once

#include <belfry/host.hpp>

#include "console/settings.hpp"

namespace belfry::console {

// Who is signed in. Sessions outlast a restart, so that a screen on the wall comes back by itself
// after a power cut; what is stored of them is of no use for signing in.
class Sessions {
 public:
  Sessions(Host host, const Value& memory, const Settings& settings);

  // Gives the token that the browser is to show.
  std::string open(const User& user);
  // Null unless the token is a live session's. This counts as using it.
  const User* user_of(std::string_view token);
  void close(std::string_view token);
  // Ends those that have lain idle, or whose user has gone or has a new password.
  void prune();

 private:
  using Clock = std::chrono::steady_clock;
  struct Session {
    std::string user;
    std::string password;  // the digest of its hash
    Clock::time_point used = Clock::now();
  };

  bool is_live(const Session& session) const;
  void store() const;

  Host host_;
  const Settings& settings_;
  std::map<std::string, Session> sessions_;  // by the digest of their token
};

}  // namespace belfry::console
