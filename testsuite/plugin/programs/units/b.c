#include "units.h"

OPAQUE void from_b(int side) {
  choose(side);
  sink++;
}

static unsigned handle(unsigned x) {
  return x / 7 + 3;
}

OPAQUE handler *handler_of_b(void) {
  return handle;
}
