#include "run.h"

static inline __attribute__((always_inline)) int look_up(int value) {
  switch (value) {
  case 1:
    return 17;
  case 2:
    return 4;
  case 3:
    return 99;
  case 4:
    return 23;
  case 5:
    return 8;
  default:
    return 1;
  }
}

int test(int value) {
  return look_up(value) + look_up(value / 8);
}
