#include "listing.hpp"

#include <fmt/format.h>

namespace belfry::schedule {
namespace {

Calendar read_calendar(std::string_view name, const StageSetup& setup) {
  const auto text = setup.read_file(std::string(name));
  if (!text) {
    throw std::invalid_argument(fmt::format(
        "cannot read {}; it must be a file of at most 32 MiB, named relative to this one", name));
  }
  try {
    return {*text, setup.zone};
  } catch (const CalendarError& error) {
    const std::string why = percent_encode(error.what(), [&](uint8_t byte) {
      return byte < ' ' || (byte >= 0x80 && !is_utf8(error.what()));
    });
    throw std::invalid_argument(fmt::format("{}:{}: {}", name, error.line, why));
  }
}

}  // namespace

Listing::Listing(const StageSetup& setup, const char* option) {
  const auto entries = setup.options[option].items();
  for (size_t i = 0; i < entries.size(); ++i) {
    try {
      add(trim(entries[i].text()), setup);
    } catch (const std::invalid_argument& error) {
      setup.problems.add({option, i}, error.what());
    }
  }
}

void Listing::add(std::string_view entry, const StageSetup& setup) {
  // The address is not shown, as a private calendar's holds its secret.
  if (entry.find("://") != std::string_view::npos)
    throw std::invalid_argument("a calendar is not fetched; download it, and name the .ics file");
  if (ascii_lower(entry).ends_with(".ics")) {
    calendars_.emplace_back(entry, read_calendar(entry, setup));
  } else {
    ranges_.emplace_back(entry, parse_dates(entry));
  }
}

std::optional<Listing::Match> Listing::find(Day day, WallTime moment) const {
  for (const auto& [entry, range] : ranges_) {
    if (range.first <= day && day <= range.last) return Match{entry, ""};
  }
  for (const auto& [entry, calendar] : calendars_) {
    if (const Event* event = calendar.find(day, moment)) return Match{entry, event->name};
  }
  return std::nullopt;
}

}  // namespace belfry::schedule
