#include "run.h"

int test(int value) {
  int state = value % 5;
  if (value < 9) {
    mark = 7;
    state = 1;
  } else if (value > 70) {
    mark = 8;
    state = 3;
  }
  switch (state) {
  case 1:
    mark = 1;
    break;
  case 2:
    mark = 2;
    break;
  case 3:
    mark = 3;
    break;
  default:
    mark = 4;
  }
  return 0;
}
