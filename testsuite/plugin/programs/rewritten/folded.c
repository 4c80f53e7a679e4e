#include "run.h"

static inline __attribute__((always_inline)) int clamp(int value, int most, _Bool checked) {
  if (checked && value < 3)
    mark = 1;
  const _Bool fits = value < most;
  if (!fits)
    mark = 2;
  for (int i = 0; i < value; i++)
    ;
  return value > most ? most : value;
}

int test(int value) {
  if (value > 20) {
    if (value > 10)
      mark = 3;
    return clamp(value, 30, 1);
  }
  return clamp(value, 5, 0);
}
