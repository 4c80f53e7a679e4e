#include "run.h"

int test(int value) {
#ifdef __x86_64__
  __asm__ goto("cmpl $9, %0; jl %l1" : : "r"(value) : "cc" : low);
#else
  __asm__ goto("cmp %w0, 9; b.lt %l1" : : "r"(value) : "cc" : low);
#endif
  mark = 1;
  return 0;
low:
  mark = 2;
  return 1;
}
