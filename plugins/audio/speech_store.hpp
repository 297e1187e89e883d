#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "audio/sound.hpp"

namespace belfry::audio {

// Keeps speech on disk, so that a slow engine is not waited for again after a restart. It is only
// a cache: a fault of the disk or of a file is a miss.
class SpeechStore {
 public:
  explicit SpeechStore(std::filesystem::path folder) : folder_(std::move(folder)) {}

  std::optional<Samples> find(const std::string& key) const;
  void keep(const std::string& key, const Samples& samples) const;

 private:
  std::filesystem::path path_of(const std::string& key) const;
  void prune() const;

  std::filesystem::path folder_;
};

}  // namespace belfry::audio
