#include "units.h"

/* Its namesake is another function. */
static unsigned handle(unsigned x) {
  return x * 5 + 1;
}

OPAQUE handler *handler_of_a(void) {
  return handle;
}

OPAQUE void from_a(int side) {
  choose(side);
  sink++;
}
