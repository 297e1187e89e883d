#include "loader/child.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <system_error>
#include <thread>

#include "loader/device_server.hpp"

namespace belfry {
namespace {

constexpr int child_socket = 3;

// The link still leads to this very program after an upgrade has replaced its file, but under
// valgrind only its target does.
std::string own_program() {
  std::error_code ignored;
  const auto file = std::filesystem::read_symlink("/proc/self/exe", ignored);
  return exists(file, ignored) ? file.string() : "/proc/self/exe";
}

pid_t spawn(std::string plugin_file, std::string label, int socket) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, socket, child_socket);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&files, child_socket + 1);
  std::string program = "belfry";
  std::string role(child_argument);
  const std::array<char*, 5> arguments{program.data(), role.data(), plugin_file.data(),
                                       label.data()};
  pid_t pid = 0;
  const int error =
      posix_spawn(&pid, own_program().c_str(), &files, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot start a process");
  return pid;
}

}  // namespace

Child::Child(const std::string& plugin_file, const std::string& label, bool isolate) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw_errno("cannot make a socket");
  }
  socket_ = Descriptor(ends[0]);
  Descriptor theirs(ends[1]);
  if (isolate) {
    pid_ = spawn(plugin_file, label, theirs.get());
    return;
  }
  std::thread([plugin_file, socket = std::move(theirs)]() mutable {
    Wire wire(std::move(socket));
    serve_plugin(wire, plugin_file, [] {});
  }).detach();
}

std::string Child::end() {
  const pid_t pid = std::exchange(pid_, 0);
  if (pid == 0) return "ended";
  kill(pid, SIGKILL);
  int status = 0;
  for (int tries = 0; waitpid(pid, &status, WNOHANG) == 0; ++tries) {
    if (tries == 500) {
      // It is stuck in the kernel, perhaps on a USB device that has gone.
      std::thread([pid] { waitpid(pid, nullptr, 0); }).detach();
      return "would not end";
    }
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
  if (WIFEXITED(status)) return fmt::format("exited with status {}", WEXITSTATUS(status));
  return fmt::format("crashed ({})", strsignal(WTERMSIG(status)));
}

// It dies with the host even if the plugin hangs, so that it takes in nothing that nobody will
// handle; only one with outputs to make safe gets time to stop. A terminal's signals are the host's
// to act on.
void run_as_child(const std::string& plugin_file) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  prctl(PR_SET_NAME, "belfry-plugin");
  for (const int number : {SIGINT, SIGHUP, SIGPIPE}) std::signal(number, SIG_IGN);
  fcntl(child_socket, F_SETFD, FD_CLOEXEC);
  Wire wire{Descriptor(child_socket)};
  serve_plugin(wire, plugin_file, [] {
    std::signal(SIGUSR2, [](int) { alarm(3); });
    prctl(PR_SET_PDEATHSIG, SIGUSR2);
  });
  _exit(0);
}

}  // namespace belfry
