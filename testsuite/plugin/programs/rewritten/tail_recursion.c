#include "run.h"

static int steps(int value, int so_far) {
  if (value <= 1)
    return so_far;
  if (value % 2)
    return steps(3 * value + 1, so_far + 1);
  return 1 + steps(value / 2, so_far);
}

int test(int value) {
  return steps(value, 0) + steps(value / 4, 0);
}
