// Hot code whose values live across rare calls, some of which throw.
#include <cstdio>
#define OPAQUE __attribute__((noipa))

struct state {
  state *next[2];
};

static state states[3] = {{{states + 1, states + 2}}, {{states + 2, states}}, {{states, nullptr}}};
volatile long sink;

struct guard {
  ~guard() { sink = sink + 1; }
};

OPAQUE state *restart(long turn) {
  if (turn % 3 == 0)
    throw turn;
  return states + turn % 3;
}

extern "C" OPAQUE long walk(const char *text, long length, long a, long b, long c, long d) {
  state *now = states;
  double weight = 0.5;
  for (long at = 0; at < length; at++) {
    a += at, b ^= a, c += b, d ^= c;
    weight += double(at);
    if (!(now = now->next[text[at] & 1]))
      try {
        const guard held;
        now = restart(a + at);
      } catch (long turn) {
        now = states;
        d += turn;
      }
  }
  return a + b + c + d + (now - states) + long(weight);
}

int main() {
  static char text[3000];
  long sum = 0;
  for (int turn = 0; turn < 200; turn++) {
    text[turn * 7] = text[turn * 7 + 1] = char(turn);
    sum ^= walk(text, sizeof text, turn, 1, 2, 3);
    text[turn * 7] = text[turn * 7 + 1] = 0;
  }
  std::printf("%ld %ld\n", sum, sink);
}
