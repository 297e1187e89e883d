#include "series.hpp"

#include <charconv>

namespace belfry::schedule {
namespace {

// Each copy of an event takes on every replacement in its series.
constexpr size_t most_copied_replacements = 100'000;

int revision_of(const Component& part) {
  const std::string text = read_text(part.find("SEQUENCE"));
  int revision = 0;
  std::from_chars(text.data(), text.data() + text.size(), revision);
  return revision;
}

std::optional<LocalTime> occurrence_of(const Component& part) {
  const Property* occurrence = part.find("RECURRENCE-ID");
  return occurrence != nullptr ? std::optional(read_stamp(*occurrence).time) : std::nullopt;
}

}  // namespace

std::string series_name(const Component& part) {
  const std::string uid = read_text(part.find("UID"));
  return uid.empty() ? std::to_string(part.line) : "UID " + uid;
}

bool is_cancelled(const Component& part) { return says(part, "STATUS", "CANCELLED"); }

void Series::add(const Component& part) {
  if (const Property* occurrence = part.find("RECURRENCE-ID")) {
    if (reaches_onward(*occurrence)) onward_changes_.push_back(&part);
    replaced_.push_back(read_stamp(*occurrence));
  }
  const Version version{revision_of(part)};
  Version& latest = latest_.try_emplace(occurrence_of(part), version).first->second;
  if (version.revision > latest.revision) latest = version;
  if (version.revision == latest.revision && !is_cancelled(part)) ++latest.count;
}

bool Series::stands(const Component& part) const {
  const auto whole = latest_.find(std::nullopt);
  return (whole == latest_.end() || whole->second.count != 0) && !is_cancelled(part) &&
         is_latest(part);
}

bool Series::is_latest(const Component& part) const {
  return revision_of(part) == latest_.at(occurrence_of(part)).revision;
}

const std::vector<Stamp>& Series::replaced_in(const Component& part) const {
  static const std::vector<Stamp> none;
  if (occurrence_of(part)) return none;
  const auto copies = static_cast<uint64_t>(latest_.at(std::nullopt).count - 1);
  if (copies * replaced_.size() > most_copied_replacements)
    throw CalendarError(part.line, "too many events have this one's UID");
  return replaced_;
}

std::vector<const Component*> Series::onward_changes_in(const Component& part) const {
  if (occurrence_of(part)) return {};
  auto changes = onward_changes_;
  std::erase_if(changes, [&](const Component* change) { return !is_latest(*change); });
  return changes;
}

}  // namespace belfry::schedule
