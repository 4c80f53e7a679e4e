#include "shared.h"

#ifdef EDITED
#define mix scramble
#endif

static int mix(int value) {
  for (int i = 0; i < 3; i++)
    value = value % 2 ? 3 * value + 1 : weigh(value / 2);
  return value;
}

int right(int rounds) {
  int sum = 0;
  for (int i = 0; i < rounds; i++)
    sum += mix(i) + (box<int>{4 * i} & box<int>{3});
  return sum;
}
