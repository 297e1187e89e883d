// libfaketime 0.9.10 leaves out the call behind std::condition_variable's timed waits, which would
// then wait for a fast clock's time on the real one.
#include <dlfcn.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>
#include <ctime>

namespace {

constexpr int64_t second = 1'000'000'000;

int64_t nanoseconds(const timespec& time) { return (time.tv_sec * second) + time.tv_nsec; }

}  // namespace

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int pthread_cond_clockwait(pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t clock,
                           const timespec* until) {
  static const auto wait = reinterpret_cast<decltype(&pthread_cond_clockwait)>(
      dlsym(RTLD_NEXT, "pthread_cond_clockwait"));
  timespec fast{};
  timespec real{};
  clock_gettime(clock, &fast);
  syscall(SYS_clock_gettime, clock, &real);
  const int64_t end = nanoseconds(real) + ((nanoseconds(*until) - nanoseconds(fast)) / CLOCK_SPEED);
  real = {end / second, end % second};
  return wait(condition, mutex, clock, &real);
}
