#include "shapes.h"

volatile int sink;

static __attribute__((noinline)) void helper() {
  sink = sink + 1;
}

int main() {
  for (int i = 0; i < 20; i++) {
    const square box;
    helper();
    helper();
    sink = other_unit(box, i);
    sink = clamp<5>(2 * i);
  }
}
