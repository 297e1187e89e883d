#pragma once

#include <gmock/gmock.h>

#include "support/live_site.hpp"

namespace belfry::test {

using testing::ElementsAre;
using testing::HasSubstr;

// One field of each event whose signal starts so, as text.
inline std::vector<std::string> fields_of(const LiveSite& site, const std::string& signal,
                                          const char* field) {
  std::vector<std::string> all;
  for (const Value& event : site.events(signal)) all.push_back(to_text(event["fields"][field]));
  return all;
}

inline bool reaches(const LiveSite& site, const std::string& signal, size_t count) {
  return eventually([&] { return site.events(signal).size() >= count; });
}

inline bool journals(const LiveSite& site, const std::string& error) {
  return eventually([&] { return site.errors().find(error) != std::string::npos; });
}

}  // namespace belfry::test
