/* One caller calls step three times as often as the other. */
#include "scenario.h"

static volatile unsigned state;

static OPAQUE void step(void) {
  for (unsigned i = state % 4 + 4; i; i--)
    state = state * 5 + 1;
}

static OPAQUE void often(void) {
  for (int i = 0; i < 9; i++)
    step();
  state++;
}

static OPAQUE void seldom(void) {
  for (int i = 0; i < 3; i++)
    step();
  state++;
}

int main(void) {
  REPEAT_FOR(
      2 * ENOUGH_MILLISECONDS, for (int i = 0; i < 1000; i++) {
        often();
        seldom();
      });
  puts("finished");
  return 0;
}
