// Ends a csmith program that seems endless. It counts the program's own processor time, so neither compiling it nor a
// busy machine matters.

#include <cstdlib>
#include <sys/time.h>

extern "C" void start_time_limit() {
  if (const char *microseconds = std::getenv("TIME_LIMIT_MICROSECONDS")) {
    itimerval limit = {{0, 0}, {0, std::atol(microseconds)}};
    setitimer(ITIMER_VIRTUAL, &limit, nullptr);
  }
}
