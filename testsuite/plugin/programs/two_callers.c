/* choose goes left for from_a and right for from_b.  PADDING makes it too large for GCC's early
   inliner, HUGE_FRAME for any inliner, and EDITED is its next version. */
#include <stdio.h>

#define OPAQUE __attribute__((noipa))
#define TIMES_4(code) code code code code
#ifndef ATTRIBUTES
#define ATTRIBUTES static
#endif

volatile unsigned sink;

OPAQUE void left(void) {
  sink++;
}
OPAQUE void right(void) {
  sink += 2;
}
OPAQUE void trace(void) {
  sink += 3;
}

ATTRIBUTES void choose(int way) {
#ifdef EDITED
  trace();
#endif
#ifdef PADDING
  TIMES_4(TIMES_4(sink++;))
#endif
#ifdef HUGE_FRAME
  volatile char scratch[100000];
  scratch[way] = 1;
#endif
  if (way)
    left();
  else
    right();
}

OPAQUE void from_a(int way) {
  choose(way);
  sink++;
}

OPAQUE void from_b(int way) {
  choose(way);
  sink++;
}

OPAQUE void never_run(int times) {
  while (times-- > 0)
    sink++;
}

int main(int argc, char **argv) {
  (void)argv;
  for (int i = 0; i < 100000; i++) {
    from_a(argc == 1);
    from_b(argc != 1);
  }
  if (argc > 2)
    never_run(argc);
  printf("%u\n", sink);
  return 0;
}
