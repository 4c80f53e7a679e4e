#include "run.h"

static inline __attribute__((always_inline)) int is_wanted(int value) {
  if (value < 7)
    return 1;
  if (value > 60)
    return 0;
  return value * 37 % 5;
}

static inline __attribute__((always_inline)) void choose(int value) {
  if (is_wanted(value))
    mark = 1;
  else
    mark = 2;
}

int test(int value) {
  choose(value);
  choose(value * 3);
  return 0;
}
