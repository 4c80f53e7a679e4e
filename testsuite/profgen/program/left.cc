#include "shared.h"

int left(int rounds) {
  int sum = 0;
  for (int i = 0; i < rounds; i++)
    sum += box<int>{i} & box<int>{7};
  return sum;
}

#ifdef MORE_SYMBOLS
int spare() {
  return 1;
}
#endif
