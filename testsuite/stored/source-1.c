/* The source of source-1.c.prof.  Never edit it. */
struct point {
  int x, y;
  unsigned flags : 3;
};

static volatile long sink;
static void *landing[5];

static inline int clamp(int value, int limit) {
  return value < 0 ? 0 : value > limit ? limit : value;
}

static int classify(int c) {
  switch (c % 9) {
  case 0:
  case 1:
    return 10;
  case 2 ... 4:
    sink++;
    __attribute__((fallthrough));
  case 7:
    return c;
  default:
    return -c;
  }
}

static double average(const struct point *points, int count) {
  double sum = 0;
  for (int i = 0; i < count; i++)
    if (points[i].flags & 1 && (points[i].x > 2 || points[i].y == 0))
      sum += points[i].x * 0.5;
  return sum / count;
}

static long interpret(const char *code) {
  static void *const labels[] = {&&add, &&twice, &&end};
  long value = __LINE__;
  goto *labels[*code++ - '0'];
add:
  value++;
  goto *labels[*code++ - '0'];
twice:
  value *= 2;
  goto *labels[*code++ - '0'];
end:
  return value;
}

static int depth(int n) {
  return n > 1 ? 1 + depth(n / 2) : 0;
}

__attribute__((noinline)) static void leave(void) {
  __builtin_longjmp(landing, 1);
}

int (*volatile steps[])(int) = {classify, depth};

int main(void) {
  struct point points[8] = {{1, 0, 1}, {5, 2, 3}};
  int round = 0;
  do
    sink += steps[round % 2](round) + clamp(round - 3, 20) + (long)average(points, 8);
  while (++round < 100);
  sink += interpret("0101002");
  if (!__builtin_setjmp(landing))
    leave();
  return 0;
}
