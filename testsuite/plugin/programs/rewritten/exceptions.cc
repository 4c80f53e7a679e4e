#include "run.h"

struct guard {
  ~guard() { mark = 1; }
};

struct idle_guard {
  ~idle_guard() {}
};

__attribute__((noipa)) static void check(int value) {
  if (value % 7 == 0)
    throw value;
  if (value % 11 == 0)
    throw 'x';
}

static inline __attribute__((always_inline)) void check_twice(int value) {
  const idle_guard idle;
  check(value);
  if (value > 30)
    check(value + 1);
  mark = 2;
}

int test(int value) {
  try {
    const guard held;
    check_twice(value);
    if (value > 50)
      return 1;
    check(value + 2);
    mark = 3;
  } catch (int) {
    mark = 4;
  } catch (char) {
    mark = 5;
  }
  return 0;
}
