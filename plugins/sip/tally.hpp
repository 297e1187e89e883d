#pragma once

#include <deque>
#include <string>
#include <unordered_map>

#include "audio/sound.hpp"

namespace belfry::sip {

// Counts how often each key was added in the last minute. Past 10,000, it forgets the oldest.
class Tally {
 public:
  void add(const std::string& key) {
    entries_.emplace_back(audio::Clock::now(), key);
    ++counts_[key];
    forget();
  }

  int64_t count(const std::string& key) {
    forget();
    const auto found = counts_.find(key);
    return found != counts_.end() ? found->second : 0;
  }

 private:
  void forget() {
    const auto horizon = audio::Clock::now() - std::chrono::minutes(1);
    while (!entries_.empty() && (entries_.front().first < horizon || entries_.size() > 10'000)) {
      if (--counts_[entries_.front().second] == 0) counts_.erase(entries_.front().second);
      entries_.pop_front();
    }
  }

  std::deque<std::pair<audio::Clock::time_point, std::string>> entries_;
  std::unordered_map<std::string, int64_t> counts_;
};

}  // namespace belfry::sip
