/* One indirect call with two hot targets and a rare one.  With PART=1 or 2 it is one of two units:
   the targets, or their caller. */
#include <stdio.h>

typedef unsigned step(unsigned);
extern step *steps[3];

#if PART != 2
unsigned twice(unsigned x) {
  return x * 2 + 1;
}
unsigned thrice(unsigned x) {
  return x * 3 + 5;
}
unsigned rare(unsigned x) {
  return x ^ 77;
}
step *steps[3] = {twice, thrice, rare};
#endif

#if PART != 1
__attribute__((noipa)) unsigned run(unsigned x, int which) {
  return steps[which](x) + 1;
}

int main(void) {
  unsigned x = 1;
  for (int i = 0; i < 100000; i++)
    x = run(x, i == 5 ? 2 : i % 3 == 0);
  printf("%u\n", x);
  return 0;
}
#endif
