#include "run.h"

int test(int value) {
  switch (value & 63) {
  case -1:
  case 10:
    mark = 1;
    break;
  case -9 ... - 3:
  case 60 ... 70:
    mark = 2;
    break;
  case 3:
  case 100:
    mark = 3;
    break;
  default:
    mark = 4;
  }
  return 0;
}
