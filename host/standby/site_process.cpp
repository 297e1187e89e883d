#include "standby/site_process.hpp"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>

#include "runtime/standby_feed.hpp"

namespace belfry::standby {
namespace {

using namespace std::chrono_literals;

constexpr Duration time_to_start = 60s;
constexpr Duration time_to_answer_when_covered = 3s;
constexpr Duration time_to_answer = 10s;
constexpr Duration time_to_reset = 5s;

}  // namespace

SiteProcess::SiteProcess(Loop& loop, std::string site, std::string folder, Replica& replica,
                         std::function<void(const std::string&)> ended)
    : loop_(loop),
      site_(std::move(site)),
      folder_(std::move(folder)),
      replica_(replica),
      ended_(std::move(ended)),
      reaper_(loop, [this] { reap(); }) {}

// After an upgrade the link to this program ends in " (deleted)", but its folder is still right.
void SiteProcess::spawn(const char* command, int socket) {
  const auto program = std::filesystem::read_symlink("/proc/self/exe").replace_filename("belfry");
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  if (socket >= 0) posix_spawn_file_actions_adddup2(&files, socket, feed_socket);
  posix_spawn_file_actions_addclosefrom_np(&files, feed_socket + 1);
  const std::array<const char*, 7> arguments{"belfry", command,       "--state", folder_.c_str(),
                                             "--",     site_.c_str(), nullptr};
  const int error = posix_spawn(&pid_, program.c_str(), &files, nullptr,
                                const_cast<char* const*>(arguments.data()), environ);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0)
    throw std::system_error(error, std::generic_category(), "cannot start " + program.string());
  silence_ = {};
}

void SiteProcess::start() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw_errno("cannot make a socket");
  Descriptor own(ends[0]);
  spawn("run", Descriptor(ends[1]).get());
  phase_ = Phase::running;
  answered_ = false;
  fault_.clear();
  commit_ = {};
  channel_.emplace(
      loop_, std::move(own), [this](const Value& message) { hear(message); },
      [this] {
        channel_.reset();
        reap();
      });
}

void SiteProcess::stop() {
  if (phase_ != Phase::running) return;
  phase_ = Phase::stopping;
  kill(pid_, SIGTERM);
}

// One that has yet to answer is reading the pack anyway.
void SiteProcess::reload() const {
  if (started()) kill(pid_, SIGHUP);
}

void SiteProcess::send(const Value& message) {
  if (channel_) channel_->send(message);
}

void SiteProcess::hear(const Value& message) {
  silence_ = {};
  answered_ |= message["say"] == "pong";
  for (const Value& record : message["records"].items())
    commit_.state[static_cast<uint64_t>(record.items()[0].integer())] = record.items()[1];
  if (message["say"] != "commit") return;
  for (const auto& [name, value] : message["settings"].members())
    commit_.settings[name.string()] = value;
  if (const Value* digest = message.find("pack")) pack_digest_ = *digest;
  replica_.write(std::exchange(commit_, {}), message["whole"].boolean());
}

// A site that hangs is killed, as its devices would go on polling beside the other host's.
void SiteProcess::tick(Duration elapsed, bool covered) {
  if (phase_ == Phase::down) return;
  Duration patience = covered ? time_to_answer_when_covered : time_to_answer;
  if (!answered_) patience = time_to_start;
  if (phase_ == Phase::resetting) patience = time_to_reset;
  if (silence_ += elapsed; silence_ < patience) return;
  if (fault_.empty()) fault_ = "hung, and was killed";
  kill(pid_, SIGKILL);
}

// The service's ExecStopPost does not run when only this child ends.
void SiteProcess::reap() {
  int status = 0;
  if (waitpid(pid_, &status, WNOHANG) == 0) {
    reaper_.fire_within(5ms);
    return;
  }
  const bool clean = status == 0 || (WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM);
  if (fault_.empty() && (!clean || phase_ == Phase::running)) {
    fault_ = WIFEXITED(status) ? fmt::format("exited with status {}", WEXITSTATUS(status))
                               : fmt::format("crashed ({})", strsignal(WTERMSIG(status)));
  }
  if (!clean && phase_ != Phase::resetting) {
    spawn("reset-outputs", -1);
    phase_ = Phase::resetting;
    reaper_.fire_within(5ms);
    return;
  }
  phase_ = Phase::down;
  ended_(fault_);
}

}  // namespace belfry::standby
