#include "units.h"

volatile unsigned sink;

OPAQUE void left(void) {
  sink++;
}

OPAQUE void right(void) {
  sink += 2;
}

void choose(int side) {
#ifdef EDITED
  if (sink == 1)
    sink = 2;
#endif
  TIMES_4(TIMES_4(TIMES_4(sink += 1;)))
  if (side)
    left();
  else
    right();
}
