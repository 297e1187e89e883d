/* Preloaded, it takes the wall clock's error, in seconds, and whether the clock is synchronised,
 * from the file that STALE_CLOCK names. libfaketime cannot give the second. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/timex.h>
#include <time.h>
#include <unistd.h>

struct Setting {
  long seconds_ahead;
  long synchronised;
};

static struct Setting setting(void) {
  char line[64] = "";
  FILE* file = fopen(getenv("STALE_CLOCK"), "re");
  if (file == NULL || fgets(line, sizeof line, file) == NULL) abort();
  fclose(file);
  char* rest = NULL;
  const long seconds_ahead = strtol(line, &rest, 10);
  return (struct Setting){seconds_ahead, strtol(rest, NULL, 10)};
}

int clock_gettime(clockid_t clock, struct timespec* time) {
  const int result = (int)syscall(SYS_clock_gettime, clock, time);
  if (clock == CLOCK_REALTIME) time->tv_sec += setting().seconds_ahead;
  return result;
}

int ntp_gettime(struct ntptimeval* time) {
  (void)time;
  return setting().synchronised ? TIME_OK : TIME_ERROR;
}
