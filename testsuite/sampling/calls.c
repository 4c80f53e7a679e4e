/* Every way in which one function reaches another, each with counts of its own. */
#include <stdlib.h>

#define APART __attribute__((noipa))
#define INLINE static inline __attribute__((always_inline))

static volatile int sink;

APART void low(void) {
  sink += 1;
}
APART void high(void) {
  sink += 2;
}

APART void choose(int x) {
  if (x < 10)
    low();
  else
    high();
  sink++;
}

INLINE void inner(int x) {
  choose(x);
  sink++;
}

/* Leaves no instruction of its own. */
INLINE void outer(int x) {
  inner(x);
}

/* Two calls at one line and column. */
#define BOTH(a, b) (inner(a), inner(b))

APART void recurse(int depth) {
  if (depth)
    recurse(depth - 1);
  else
    low();
  sink++;
}

APART void tail_end(void) {
  sink += 3;
}
APART void tail_middle(void) {
  tail_end();
}
APART void tail_start(void) {
  tail_middle();
}

APART void shared_end(void) {
  sink += 4;
}
APART void left(void) {
  shared_end();
}
APART void right(void) {
  shared_end();
}
APART void either(int x) {
  if (x & 1)
    left();
  else
    right();
}

static int compare(const void *a, const void *b) {
  high();
  return *(const int *)a - *(const int *)b;
}

static void (*volatile const handlers[])(void) = {low, high, high, high};

int main(void) {
  for (int i = 0; i < 40; i++) {
    choose(0);
    outer(i);
    BOTH(1, 99);
    handlers[i % 4]();
    recurse(5);
    tail_start();
    either(i);
    if (sink < 0)
      abort();
  }
  int numbers[] = {2, 1};
  qsort(numbers, 2, sizeof *numbers, compare);
  return numbers[0] - 1;
}
