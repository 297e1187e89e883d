#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include <belfry/descriptor.hpp>

#include "audio/sound.hpp"

struct sf_private_tag;

namespace belfry::audio {

// A file in any format that libsndfile knows, at any rate, depth or channel count. What is wrong
// with one is thrown, in words that begin with `name`.
class SoundFile {
 public:
  explicit SoundFile(const std::string& path);
  SoundFile(Descriptor source, std::string name);

  Samples decode(const std::stop_token& stop);

 private:
  [[noreturn]] void refuse(const std::string& why) const;
  bool read_block();

  Descriptor source_;
  std::string name_;
  std::unique_ptr<sf_private_tag, int (*)(sf_private_tag*)> file_;
  int rate_ = 0;
  size_t channels_ = 0;
  std::vector<int16_t> block_;  // read and mixed to one channel, but not yet resampled
};

}  // namespace belfry::audio
