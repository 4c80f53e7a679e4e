#include "run.h"

static inline __attribute__((always_inline)) int choose(int value) {
  if (value == 1)
    mark = 1;
  else if (value == 2)
    return 7;
  else if (value == 3 || value == 4)
    mark = 3;
  else if (value == 6)
    return 9;
  else if (value == 8)
    mark = 5;
  else if (value != 9)
    return 11;
  return mark;
}

int test(int value) {
  return choose(value) + choose(value / 8);
}
