#include "audio/announcer.hpp"

#include <fmt/format.h>

#include <belfry/text.hpp>

#include "audio/sound_file.hpp"
#include "audio/tones.hpp"

namespace belfry::audio {
namespace {

constexpr size_t longest_text = 4000;
constexpr size_t most_jobs = 64;
constexpr size_t most_cached = 256;
constexpr size_t most_cached_samples = samples_in(20min);
constexpr const char* usual_voice = "en";
constexpr const char* text_too_long = "the text to say is longer than 4,000 bytes";
constexpr const char* nothing_to_play = "there is nothing to hear: give `tone`, `play` or `say`";

Sound failure(const char* why) {
  std::promise<Samples> failed;
  failed.set_exception(std::make_exception_ptr(std::runtime_error(why)));
  return failed.get_future();
}

// One text is a whole command line, with spaces between its words.
std::vector<std::string> speech_command(const Value& options) {
  const auto given = options["speech_command"].items();
  std::vector<std::string> words;
  if (given.size() == 1) {
    for (const auto word : split(given[0].text(), ' ')) {
      if (!word.empty()) words.emplace_back(word);
    }
  } else {
    for (const Value& word : given) words.push_back(word.string());
  }
  if (!words.empty()) return words;
  return {
      "espeak-ng", "--stdin", "--stdout", "-b", "1", "-s", "155", "-v", options["voice"].string()};
}

SpeechEngine engine_of(const Value& options) {
  return {speech_command(options), std::chrono::milliseconds(options["speech_timeout"].integer())};
}

}  // namespace

std::vector<Option> with_speech_options(std::vector<Option> own) {
  own.insert(
      own.end(),
      {option::text("voice", "A voice of espeak-ng, such as en-us or de").by_default(usual_voice),
       option::text("speech_command", "Another speech engine: text in, a sound file out").list(),
       option::duration("speech_timeout", "How long the speech engine may take")
           .between(100, 300'000)
           .by_default("20s")});
  return own;
}

std::vector<Option> with_message_options(std::vector<Option> own) {
  own.insert(own.end(), {option::text("tone", "A built-in tone, played first").one_of(tone_names()),
                         option::file("play", "A sound file, played after the tone"),
                         option::text("say", "Text to speak, last")});
  return own;
}

void check_voice(const Value& options, const Problems& problems) {
  if (options["voice"] == usual_voice || !options["speech_command"].is_null()) return;
  detail::guard([&] { engine_of(options).speak("1", {}); },
                [&](const char* why) { problems.add({"voice"}, why); });
}

void check_message(const Value& message, const Problems& problems, const char* table) {
  const auto add = [&](const char* name, const std::string& why) {
    table != nullptr ? problems.add({table, name}, why) : problems.add({name}, why);
  };
  const Value* say = message.find("say");
  const bool speaks = say != nullptr && (say->is_null() || !trim(say->text()).empty());
  if (!speaks && message.find("tone") == nullptr && message.find("play") == nullptr) {
    add("say", nothing_to_play);
  }
  if (message["say"].size() > longest_text) add("say", text_too_long);
  if (message["play"].is_text()) {
    detail::guard([&] { const SoundFile opened(message["play"].string()); },
                  [&](const char* why) { add("play", why); });
  }
}

Announcer::Announcer(const DeviceSetup& setup)
    : engine_(engine_of(setup.options)), store_(setup.cache_folder + "/speech") {}

std::vector<Sound> Announcer::sounds_of(const Value& message) {
  std::vector<Sound> sounds;
  if (message["tone"].is_text()) sounds.push_back(tone(message["tone"].text()));
  if (message["play"].is_text()) sounds.push_back(file(message["play"].string()));
  if (const auto text = trim(message["say"].text()); !text.empty()) sounds.push_back(speech(text));
  if (sounds.empty()) throw std::runtime_error(nothing_to_play);
  return sounds;
}

Sound Announcer::speech(std::string_view text) {
  if (text.size() > longest_text) return failure(text_too_long);
  const std::string key = fmt::format("{}\n{}", fmt::join(engine_.command, "\t"), text);
  return cached(key, [this, key, text = std::string(text)](std::promise<Samples>& result) {
    if (auto stored = store_.find(key)) {
      result.set_value(std::move(*stored));
      return;
    }
    const Samples samples = engine_.speak(text, stopping_.get_token());
    result.set_value(samples);  // first, as an alert never waits for the disk
    store_.keep(key, samples);
  });
}

Sound Announcer::file(const std::string& path) {
  std::error_code left_to_the_reader;
  const auto written = std::filesystem::last_write_time(path, left_to_the_reader);
  const std::string key = fmt::format("{} {} {}", written.time_since_epoch().count(),
                                      std::filesystem::file_size(path, left_to_the_reader), path);
  return cached(key, [this, path](std::promise<Samples>& result) {
    result.set_value(SoundFile(path).decode(stopping_.get_token()));
  });
}

Sound Announcer::cached(const std::string& key, Maker make) {
  forget_failed_and_oldest();
  const auto found = std::ranges::find(newest_first_, key, &std::pair<std::string, Sound>::first);
  if (found != newest_first_.end()) {
    newest_first_.splice(newest_first_.begin(), newest_first_, found);
    return found->second;
  }

  jobs_.remove_if(is_ready<std::future<void>>);
  if (jobs_.size() >= most_jobs) return failure("64 other sounds are still being made");
  std::promise<Samples> result;
  const Sound sound = result.get_future();
  auto job = [make = std::move(make), result = std::move(result)]() mutable {
    detail::guard([&] { make(result); },
                  [&](const char*) { result.set_exception(std::current_exception()); });
  };
  jobs_.push_back(std::async(std::launch::async, std::move(job)));
  return newest_first_.emplace_front(key, sound).second;
}

void Announcer::forget_failed_and_oldest() {
  size_t count = 0;
  size_t samples = 0;
  newest_first_.remove_if([&](const auto& entry) {
    bool failed = false;
    if (is_ready(entry.second)) {
      detail::guard([&] { samples += entry.second.get().size(); },
                    [&](const char*) { failed = true; });
    }
    return failed || ++count > most_cached || samples > most_cached_samples;
  });
}

}  // namespace belfry::audio
