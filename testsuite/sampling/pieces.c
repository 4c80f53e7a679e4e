/* GCC makes split.part.0, scale.constprop.0.isra.0 or the like, and main.cold out of these. */
volatile int sink, zero, four = 4;

__attribute__((noipa)) void leaf(void) {
  sink++;
}
__attribute__((noipa, cold)) void rare(void) {
  sink--;
}

void split(int x) {
  if (__builtin_expect(x > 7, 1))
    return;
  for (int i = 0; i < x; i++) {
    leaf();
    sink += x * sink;
    sink ^= i * sink;
    sink -= x / (sink | 1);
    sink *= i + sink;
    sink += sink >> 3;
  }
}

struct pair {
  int used, unused;
};

static __attribute__((noinline)) void scale(const struct pair *pair, int factor) {
  sink = pair->used * factor;
  leaf();
  sink++;
}

int main(int argc, char **argv) {
  (void)argv;
  for (int i = 0; i < 30 * argc; i++) {
    split(i + zero);
    split(i + four);
    scale(&(struct pair){i, 0}, 3);
    if (i % 10 == 0)
      rare();
  }
  return 0;
}
