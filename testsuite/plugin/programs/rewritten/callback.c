#include "run.h"

static int compare(int a, int b) {
  if (a % 3 == b)
    mark = 1;
  return a - b;
}

static inline __attribute__((always_inline)) int search(int (*by)(int, int), int value) {
  return by(value, 1) + by(value, 2);
}

static int (*volatile unknown)(int, int) = compare;

int test(int value) {
  return value % 10 ? search(compare, value) : unknown(value, 0);
}
