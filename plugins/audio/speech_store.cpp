#include "audio/speech_store.hpp"

#include <fmt/format.h>

#include <cstring>
#include <fstream>
#include <map>
#include <sstream>

namespace belfry::audio {
namespace {

namespace fs = std::filesystem;

constexpr uintmax_t most_bytes = 32U << 20U;

// A file is this and then the samples, so one that is damaged or is another key's is told apart.
std::string seal(const std::string& key, std::string_view bytes) {
  return fmt::format("{}\n{:016x}\n", key, std::hash<std::string_view>()(bytes));
}

}  // namespace

std::optional<Samples> SpeechStore::find(const std::string& key) const {
  std::ostringstream contents;
  contents << std::ifstream(path_of(key), std::ios::binary).rdbuf();
  const std::string_view whole = contents.view();
  const std::string_view bytes = whole.substr(std::min(seal(key, "").size(), whole.size()));
  if (!whole.starts_with(seal(key, bytes))) return std::nullopt;

  std::error_code ignored;
  fs::last_write_time(path_of(key), fs::file_time_type::clock::now(), ignored);
  Samples samples(bytes.size() / sizeof(int16_t));
  bytes.copy(reinterpret_cast<char*>(samples.data()), samples.size() * sizeof(int16_t));
  return samples;
}

void SpeechStore::keep(const std::string& key, const Samples& samples) const {
  const std::string_view bytes(reinterpret_cast<const char*>(samples.data()),
                               samples.size() * sizeof(int16_t));
  std::error_code ignored;
  fs::create_directories(folder_, ignored);
  std::ofstream(path_of(key), std::ios::binary) << seal(key, bytes) << bytes;
  prune();
}

fs::path SpeechStore::path_of(const std::string& key) const {
  return folder_ / fmt::format("{:016x}", std::hash<std::string>()(key));
}

void SpeechStore::prune() const {
  std::error_code error;
  std::multimap<fs::file_time_type, fs::path, std::greater<>> newest_first;
  for (fs::directory_iterator it(folder_, error); it != end(it); it.increment(error)) {
    newest_first.emplace(it->last_write_time(error), it->path());
  }
  uintmax_t total = 0;
  for (const auto& [used, path] : newest_first) {
    const uintmax_t size = fs::file_size(path, error);
    if (!error) total += size;
    if (total > most_bytes) fs::remove(path, error);
  }
}

}  // namespace belfry::audio
