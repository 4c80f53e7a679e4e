#include "run.h"

static inline __attribute__((always_inline)) void choose(int value) {
  switch (value) {
  case 2:
    mark = 1;
    break;
  case 203 ... 205:
    mark = 2;
    break;
  case -8 ... - 5:
    mark = 3;
    break;
  default:
    mark = 4;
  }
}

int test(int value) {
  choose(value & 7);
  choose((value & 15) + 200);
  choose((value & 15) - 20);
  return 0;
}
