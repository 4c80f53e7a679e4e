/* Correct code on which GCC warns once `helper` is inlined, since it cannot tell which of its paths
   each caller takes.  Define one of the kinds; with FAULT it has two real faults as well. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FOUR(x) x x x x
#define OPAQUE __attribute__((noipa))

volatile unsigned noise;
int wide, limits[4];
char pattern[64] = "pattern", large[64], scrap[2];

OPAQUE void set_wide(int value) {
  wide = value;
}

OPAQUE unsigned first(const char *text) {
  return *text;
}

#if defined OVERFLOW
#define WIDE memcpy(to, pattern, 64)
#elif defined BOUNDS
#define WIDE to[40] = 1
#elif defined FORMAT
#define WIDE (void)sprintf(to, "%s %u", "more than eight", x)
#elif defined RESTRICT
#define WIDE memcpy(to, from, 4)
#elif defined NONHEAP
#define WIDE free(to)
#elif defined NULLS
#define WIDE x += *optional + strlen(optional)
#elif defined ALLOCATION
#define WIDE x += first(calloc(size, 1))
#elif defined UNINITIALIZED
#define WIDE *out = x
#else
#define WIDE x++
#endif

// NOLINTBEGIN(readability-non-const-parameter): some kinds write through them.
__attribute__((hot)) int helper(char *to, const char *from, const char *optional, long size,
                                unsigned *out, unsigned x) {
  FOUR(FOUR(FOUR(x += noise * 5 >> 3;)))
#ifdef FAULT
  if (wide == 2)
    limits[5] = 1;
#endif
  if (wide)
    WIDE;
  noise = x + (to != from) + (optional != NULL) + size + (out != NULL);
  return wide ? (int)(8 - size) : 1;
}
// NOLINTEND(readability-non-const-parameter)

int main(void) {
  unsigned sum = 0;
  for (unsigned i = 0; i < 20000; i++) {
    char small[8] = "";
    unsigned filled, spare;
    set_wide(0);
    const int index = helper(small, small + 1, NULL, -1, &filled, i);
#if defined UNINITIALIZED
    if (noise == 1 && wide)
      sum += filled;
#elif defined RESULT
    if (index > 1)
      small[index] = 1;
#endif
    sum += first(small) + (index > 0);
#ifdef FAULT
    if (noise == 77 && wide == 2)
      scrap[3] = 1;
#endif
    helper(large, pattern, pattern, 1, &spare, i);
  }
  printf("%u\n", sum);
}
