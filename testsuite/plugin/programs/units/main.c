#include "units.h"

#include <stdio.h>

OPAQUE unsigned dispatch(handler *chosen, unsigned x) {
  return chosen(x) + 1;
}

int main(int argc, char **argv) {
  (void)argv;
  unsigned x = 1;
  for (int i = 0; i < 100000; i++) {
    from_a(argc == 1);
    from_b(argc != 1);
    x += dispatch(i % 5 < 2 ? handler_of_a() : handler_of_b(), x);
  }
  printf("%u %u\n", sink, x);
  return 0;
}
