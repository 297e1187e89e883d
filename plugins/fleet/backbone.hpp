// What both ends agree on. docs/fleet.md gives the messages.
#pragma once

#include <deque>
#include <unordered_set>

#include <belfry/option.hpp>

#include "link.hpp"

namespace belfry::fleet {

using namespace std::chrono_literals;

inline constexpr size_t most_alarms = 500;
inline constexpr size_t longest_alarm_name = 1000;
// Longer than a `watch` waits when nothing changes.
inline constexpr auto control_patience = 20s;

inline uint32_t flags_for(bool drill) { return drill ? uint32_t{BELFRY_EVENT_DRILL} : 0; }

// Topics are PREFIX/SITE/KIND.
class Topics {
 public:
  struct Parts {
    std::string site;
    std::string_view kind;
  };

  explicit Topics(const Value& options) : prefix_(options["prefix"].string() + '/') {}

  std::string of(std::string_view site, std::string_view kind) const;
  // For a topic that `of` could have made.
  Parts parts_of(std::string_view topic) const;

 private:
  std::string prefix_;
};

// Why this cannot name a site, or empty.
std::string site_fault(std::string_view name);
void check_backbone(const Value& options, const Problems& problems);

// The ids of the latest messages, as one that is unconfirmed is sent again.
class RecentIds {
 public:
  bool contains(const std::string& id) const { return known_.contains(id); }
  // False if it was there.
  bool add(const std::string& id);

 private:
  std::unordered_set<std::string> known_;
  std::deque<std::string> oldest_first_;
};

}  // namespace belfry::fleet
