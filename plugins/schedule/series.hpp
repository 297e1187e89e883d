// What the VEVENTs that share a UID say about one another.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "values.hpp"

namespace belfry::schedule {

// The same for all of a series. An event with no UID is a series by itself.
std::string series_name(const Component& part);

bool is_cancelled(const Component& part);

class Series {
 public:
  // The part must outlast this.
  void add(const Component& part);
  // False if the event or its whole series is cancelled, or if there is a later revision.
  bool stands(const Component& part) const;
  // The starts of the event's occurrences that other events move or cancel.
  const std::vector<Stamp>& replaced_in(const Component& part) const;
  // Those other events that change or cancel all later occurrences too.
  std::vector<const Component*> onward_changes_in(const Component& part) const;

 private:
  bool is_latest(const Component& part) const;

  struct Version {
    int revision;
    int count = 0;  // of the events that have this revision and are not cancelled
  };

  // By RECURRENCE-ID, or by nothing for the series as a whole.
  std::map<std::optional<LocalTime>, Version> latest_;
  std::vector<Stamp> replaced_;
  std::vector<const Component*> onward_changes_;
};

}  // namespace belfry::schedule
