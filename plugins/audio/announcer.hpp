// From a pack's `tone`, `play` and `say` to sounds.
#pragma once

#include <functional>
#include <list>
#include <stop_token>

#include <belfry/host.hpp>
#include <belfry/option.hpp>

#include "audio/speech.hpp"
#include "audio/speech_store.hpp"

namespace belfry::audio {

// `own`, and then the options of a device that speaks.
std::vector<Option> with_speech_options(std::vector<Option> own);
// `own`, and then `tone`, `play` and `say`, which together are a message.
std::vector<Option> with_message_options(std::vector<Option> own);

// Tries a voice that the pack names, as a wrong one would take the words out of every message.
void check_voice(const Value& options, const Problems& problems);
// `table` is where the message is among a device's options, if it is not an action's parameters.
void check_message(const Value& message, const Problems& problems, const char* table = nullptr);

// Makes each sound once, on a thread of its own, so that none waits behind a slow one. For use
// from one thread.
class Announcer {
 public:
  explicit Announcer(const DeviceSetup& setup);
  ~Announcer() { stopping_.request_stop(); }

  // Throws if the message has nothing in it.
  std::vector<Sound> sounds_of(const Value& message);
  Sound speech(std::string_view text);

 private:
  using Maker = std::function<void(std::promise<Samples>&)>;

  Sound file(const std::string& path);
  Sound cached(const std::string& key, Maker make);
  void forget_failed_and_oldest();

  SpeechEngine engine_;
  SpeechStore store_;
  std::list<std::pair<std::string, Sound>> newest_first_;
  std::stop_source stopping_;
  std::list<std::future<void>> jobs_;  // last, as its destructor waits for them
};

}  // namespace belfry::audio
