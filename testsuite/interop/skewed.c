/* Branches that no guess gets right: in a function that stays one, in a small one that every
   compiler inlines, and in a larger one whose two callers differ. */
#define APART __attribute__((noinline))

static volatile int sink;

#define LEAF(name, step)                                                                           \
  APART void name(void) {                                                                          \
    sink += (step);                                                                                \
  }
LEAF(often, 1)
LEAF(seldom, 2)
LEAF(small_often, 3)
LEAF(small_seldom, 4)
LEAF(even, 5)
LEAF(odd, 6)
LEAF(usual_target, 7)
LEAF(other_target, 8)

static void (*volatile const targets[])(void) = {usual_target, other_target};

static inline void small(int i) {
  if (i % 5)
    small_often();
  else
    small_seldom();
  sink++;
}

static void larger(int i) {
  if (i & 1)
    odd();
  else
    even();
  sink = sink * 3 + i;
  sink = sink / 5 + i;
  sink = sink % 7 + i;
}

APART void step(int i) {
  if (i % 10)
    often();
  else
    seldom();
  small(i);
  larger(2 * i);
  larger(2 * i + 1);
  targets[i % 4 == 0]();
  sink++;
}

int main(void) {
  for (int i = 0; i < 200; i++)
    step(i);
  return 0;
}
