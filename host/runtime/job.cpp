#include "runtime/job.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include <csignal>
#include <fstream>
#include <thread>

#include "loader/child.hpp"
#include "runtime/reply.hpp"

namespace belfry {
namespace {

constexpr int socket_to_host = 3;
constexpr Duration patience = std::chrono::seconds(50);

// Where the machine is short of time or memory, the site comes first.
void give_way() {
  setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + 5);
  std::ofstream("/proc/self/oom_score_adj") << 1000;
}

// In memory or swapped out, and without the files that are mapped.
int64_t own_kibibytes() {
  std::ifstream status("/proc/self/status");
  int64_t total = 0;
  for (std::string word; status >> word;) {
    if (int64_t size = 0; (word == "RssAnon:" || word == "VmSwap:") && status >> size)
      total += size;
  }
  return total;
}

// RLIMIT_DATA would count what the allocator has only reserved, which can be a gigabyte.
[[noreturn]] void watch_memory(Wire& wire) {
  while (own_kibibytes() <= int64_t{512} * 1024) std::this_thread::sleep_for(10ms);
  wire.send(failure("that needed more than 512 MiB of memory, and was stopped"));
  _exit(0);
}

}  // namespace

Value ask_job(const Value& request) {
  try {
    Child child(std::string(job_argument), request["say"].string());
    Wire wire(child.take_socket());
    const auto deadline = std::chrono::steady_clock::now() + patience;
    wire.send(request);
    if (auto reply = wire.receive(patience)) return std::move(*reply);
    if (std::chrono::steady_clock::now() >= deadline)
      return failure("that took more than 50 s, and was stopped");
    return failure("the process that worked on it " + child.end());
  } catch (const std::runtime_error& error) {
    return failure(error.what());
  }
}

void run_as_job(Value (*work)(const Value& request)) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  prctl(PR_SET_NAME, "belfry-job");
  for (const int number : {SIGINT, SIGHUP}) std::signal(number, SIG_IGN);
  fcntl(socket_to_host, F_SETFD, FD_CLOEXEC);
  give_way();
  Wire wire{Descriptor(socket_to_host)};
  const std::thread watch(watch_memory, std::ref(wire));
  try {
    if (const auto request = wire.receive()) wire.send(work(*request));
  } catch (const std::runtime_error& error) {
    wire.send(failure(error.what()));
  }
  _exit(0);
}

}  // namespace belfry
