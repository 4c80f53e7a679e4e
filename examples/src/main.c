/* Prints the number up to LIMIT with the longest Collatz sequence. */
#include "collatz.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  if (argc != 2) {
    fprintf(stderr, "usage: %s LIMIT\n", argv[0]);
    return 2;
  }
  const unsigned long limit = strtoul(argv[1], NULL, 10);
  unsigned long best = 1;
  unsigned most = 0;
  for (unsigned long start = 1; start <= limit; start++) {
    const unsigned steps = collatz_steps(start);
    if (steps > most) {
      best = start;
      most = steps;
    }
  }
  printf("%lu takes %u steps\n", best, most);
  return 0;
}
