/* Preloaded, with address randomisation off, so that two builds of a program take the same paths:
   they get the same time of day, random bytes and heap addresses, which programs use as seeds. */
#include <fcntl.h>
#include <malloc.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

enum { NOW = 1700000000, HEAP_ALIGNMENT = 1 << 28 };

/* Mapped blocks would lie wherever the counters leave room. */
__attribute__((constructor)) static void align_heap(void) {
  mallopt(M_MMAP_MAX, 0);
  sbrk(HEAP_ALIGNMENT - (intptr_t)sbrk(0) % HEAP_ALIGNMENT);
}

int gettimeofday(struct timeval *restrict tv, void *restrict tz) {
  (void)tz;
  *tv = (struct timeval){.tv_sec = NOW};
  return 0;
}

int open(const char *file, int oflag, ...) {
  va_list rest;
  va_start(rest, oflag);
  const bool has_mode = (oflag & O_CREAT) || (oflag & O_TMPFILE) == O_TMPFILE;
  const mode_t mode = has_mode ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  return openat(AT_FDCWD, strcmp(file, "/dev/urandom") == 0 ? "/dev/zero" : file, oflag, mode);
}

time_t time(time_t *timer) {
  if (timer)
    *timer = NOW;
  return NOW;
}
