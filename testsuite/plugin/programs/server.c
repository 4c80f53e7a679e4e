/* With -DEDITED, serve makes one new call before the two that were profiled. */
#include <assert.h>
#include <stdio.h>

static unsigned total;

__attribute__((noipa)) void trace(int request) {
  total += request & 1;
}
__attribute__((noipa)) int parse(int request) {
  return request % 7;
}
__attribute__((noipa)) int handle(int kind) {
  return kind * 3;
}
__attribute__((noipa)) void note_line(int line) {
  total += line > 0;
}

static inline int rarely(int kind) {
  return handle(kind) + handle(kind + 1) + handle(kind + 2);
}

int serve(int request) {
#ifdef EDITED
  trace(request);
#endif
  const int kind = parse(request);
  assert(kind < 20);
  if (kind > 17)
    return rarely(kind) + rarely(request);
  return handle(kind);
}

int main(void) {
  note_line(__LINE__);
  for (int i = 0; i < 1000; i++)
    total += serve(i) % 30;
  printf("%u\n", total);
  return 0;
}
