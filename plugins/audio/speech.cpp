#include "audio/speech.hpp"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include <belfry/time.hpp>

#include "audio/sound_file.hpp"

namespace belfry::audio {
namespace {

// espeak-ng takes a control character for a command, one of which mutes it, and [[ for the start
// of phonemes.
std::string as_plain_line(std::string_view text) {
  std::string line;
  for (const char letter : text) {
    if (letter == '[' && line.ends_with('[')) line += ' ';
    line += static_cast<uint8_t>(letter) < ' ' ? ' ' : letter;
  }
  return line + '\n';
}

// Unlike a pipe, this never fills up, and lets an engine go back to finish its header.
Descriptor memory_file(std::string_view contents = {}) {
  Descriptor file(memfd_create("speech", MFD_CLOEXEC), "cannot start the speech engine");
  if (!contents.empty() && pwrite(file.get(), contents.data(), contents.size(), 0) < 0) {
    throw_errno("cannot start the speech engine");
  }
  return file;
}

std::string first_line(const Descriptor& file) {
  std::array<char, 200> start{};
  const ssize_t size = std::max<ssize_t>(pread(file.get(), start.data(), start.size(), 0), 0);
  return std::string(split(trim({start.data(), static_cast<size_t>(size)}), '\n').front());
}

// In a group of its own, so that all of a pipeline can be ended.
pid_t spawn(const std::vector<std::string>& command, const std::array<int, 3>& standard_files) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  for (int i = 0; i < 3; ++i) posix_spawn_file_actions_adddup2(&files, standard_files.at(i), i);
  posix_spawn_file_actions_addclosefrom_np(&files, 3);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

  std::vector<char*> words(command.size() + 1);
  std::ranges::transform(command, words.begin(),
                         [](const std::string& word) { return const_cast<char*>(word.c_str()); });
  pid_t pid = 0;
  const int error = posix_spawnp(&pid, words[0], &files, &attributes, words.data(), environ);
  posix_spawn_file_actions_destroy(&files);
  posix_spawnattr_destroy(&attributes);
  if (error != 0) {
    throw std::system_error(error, std::generic_category(),
                            "cannot run the speech engine " + command[0]);
  }
  constexpr rlimit most_output{128U << 20U, 128U << 20U};
  prlimit(pid, RLIMIT_FSIZE, &most_output, nullptr);
  return pid;
}

}  // namespace

Samples SpeechEngine::speak(std::string_view text, const std::stop_token& stop) const {
  const Descriptor input = memory_file(as_plain_line(text));
  Descriptor output = memory_file();
  const Descriptor complaints = memory_file();
  const pid_t pid = spawn(command, {input.get(), output.get(), complaints.get()});
  const std::string engine = "the speech engine " + command[0];

  const auto deadline = Clock::now() + timeout;
  int status = 0;
  while (waitpid(pid, &status, WNOHANG) == 0) {
    if (stop.stop_requested() || Clock::now() > deadline) {
      kill(-pid, SIGKILL);
      waitpid(pid, nullptr, 0);
      throw std::runtime_error(fmt::format("{} took longer than {}", engine, describe(timeout)));
    }
    std::this_thread::sleep_for(2ms);
  }
  if (status != 0) {
    const std::string how = WIFEXITED(status) ? fmt::format("status {}", WEXITSTATUS(status))
                                              : fmt::format("signal {}", WTERMSIG(status));
    throw std::runtime_error(
        fmt::format("{} ended with {}: {}", engine, how, first_line(complaints)));
  }
  lseek(output.get(), 0, SEEK_SET);
  Samples samples = SoundFile(std::move(output), "the output of " + engine).decode(stop);
  // As for "?", which is what a template makes of a missing value.
  if (std::ranges::all_of(samples, [](int16_t sample) { return sample == 0; })) {
    throw std::runtime_error(engine + " found nothing to say in the text");
  }
  return samples;
}

}  // namespace belfry::audio
