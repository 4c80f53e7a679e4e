/* Preloaded, with address randomisation off, so that two builds of a program take the same paths:
   they get the same time of day and the same heap addresses, which programs use as seeds. */
#include <stdint.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

enum { NOW = 1700000000, HEAP_ALIGNMENT = 1 << 28 };

__attribute__((constructor)) static void align_heap(void) {
  sbrk(HEAP_ALIGNMENT - (intptr_t)sbrk(0) % HEAP_ALIGNMENT);
}

int gettimeofday(struct timeval *restrict tv, void *restrict tz) {
  (void)tz;
  *tv = (struct timeval){.tv_sec = NOW};
  return 0;
}

time_t time(time_t *timer) {
  if (timer)
    *timer = NOW;
  return NOW;
}
