#include "run.h"

int test(int value) {
  static const void *const steps[] = {&&stop, &&halve, &&lower};
  goto *steps[value % 3];
halve:
  value /= 2;
  goto *steps[value % 3];
lower:
  value--;
  goto *steps[value % 3];
stop:
  return value;
}
