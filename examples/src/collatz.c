#include "collatz.h"

static unsigned long next(unsigned long n) {
  return n % 2 ? 3 * n + 1 : n / 2;
}

unsigned collatz_steps(unsigned long start) {
  unsigned steps = 0;
  for (unsigned long n = start; n != 1; n = next(n))
    steps++;
  return steps;
}
