#include "shapes.h"

/* The other unit has one of this name too. */
static __attribute__((noinline)) void helper() {
  sink = sink + 7;
}

int never_called(int x) {
  for (int i = 0; i < x; i++)
    helper();
  return clamp<99>(x);
}

int other_unit(const shape &any, int x) {
  helper();
  return any.corners() + clamp<5>(x);
}
