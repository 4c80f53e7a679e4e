#!/usr/bin/env bats
# Loops without calls count in registers, and lose nothing by it.
load counts

# Functions that are inlined early, so that their heads count a loop's iterations.
TALLIES='static inline long each(long n) { return n + 1; } static inline long some(long n) { return 3 * n; }'

loop_program() {
  { echo "$TALLIES" && cat; } | program "$@"
}

@test "loops of every shape count exactly, at every level" {
  cat >loops.h <<'END'
static long cells[64][64];
static char bytes[5000000];
__attribute__((noipa)) void nest(int n) { REPEAT(n) for (int j = 0; j < 64; j++) cells[i][j] = each(j); }
__attribute__((noipa)) void fill(long n) { REPEAT(n) bytes[i] = each(0); }
__attribute__((noipa)) long search(long n) {
  long sum = 0;
  REPEAT(100) for (int j = 0; j < 100; j++) { if (!n--) return sum; sum = j % 4 ? each(sum) : some(sum) % 1000; }
  return 0;
}
__attribute__((noipa)) long tangled(long n) {
  if (n % 2) goto inside;
  for (; n > 0; n--) { cells[0][0] = some(n); inside: cells[1][n % 64] = each(n); }
  return n;
}
int main(void) { nest(0); nest(10); fill(7); fill(sizeof bytes); search(250); tangled(5); tangled(4); }
END
  for flags in -O1 -O2 '-O3 -masm=intel' '-O3 -flto' -Os; do
    [[ $flags != *intel ]] || [[ $("$GCC" -dumpmachine) == x86_64* ]] || continue
    # shellcheck disable=SC2086 # Several flags.
    loop_program $flags <loops.h
    record ./app
    entered nest/each 640 fill/each 5000007 search/each 187 search/some 63 tangled/each 9 tangled/some 8
  done
}

@test "a loop that plain GCC vectorises is vectorised with its counter" {
  [[ $("$GCC" -dumpmachine) == x86_64* ]] || skip "counters are promoted on x86-64 only"
  cat >scale.c <<'END'
float x[1024], y[1024];
void fixed(void) { for (int i = 0; i < 1024; i++) x[i] += y[i]; }
void any(int n) { for (int i = 0; i < n; i++) x[i] *= y[i]; }
END
  run -0 with_plugin -O3 "$ARG-instrument" -fopt-info-vec-optimized -c scale.c
  [[ $output =~ scale.c:2:[0-9]+:\ optimized:\ loop\ vectorized ]]
  [[ $output =~ scale.c:3:[0-9]+:\ optimized:\ loop\ vectorized ]]
}

@test "a process that is killed in a loop is off by at most one" {
  loop_program <<'END'
int main(int argc, char **argv) {
  volatile long *tally = mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  int child = fork();
  if (!child && argc > 1) for (;;) *tally = each(*tally);
  while (!child) { REPEAT(argc + 6) *tally = each(*tally); work(); }
  while (*tally < 100000) usleep(100);
  kill(child, SIGKILL);
  wait(0);
  printf("%ld\n", *tally);
}
END
  for round in {1..10}; do
    # shellcheck disable=SC2046 # No argument in every other round.
    truth=$(record ./app $( ((round % 2)) || echo endless))
    [[ $(($(entries each) - truth)) =~ ^(-1|0|1)$ ]]
  done
}

@test "a crash in a short loop, or in a long one that could be vectorised, leaves its count" {
  loop_program -O3 <<'END'
static long one = 1, *table[5000];
__attribute__((noipa)) long gather(long **from) { long sum = 0; REPEAT(5000) sum += each(*from[i]); return sum; }
__attribute__((noipa)) long sweep(long *from, long n) { long sum = 0; REPEAT(n) sum += some(from[i]); return sum; }
int main(int argc, char **argv) {
  REPEAT(999) table[i] = &one;
  long *pages = mmap(0, 2 << 16, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect((char *)pages + (1 << 16), 1 << 16, PROT_NONE);
  return argc > 1 ? sweep(pages, 1L << 40) : gather(table);
}
END
  ulimit -c 0
  run -139 record ./app
  [[ $(entries each) =~ ^(998|999|1000)$ ]]
  run -139 record ./app sweep
  [[ $(entries some) =~ ^819[123]$ ]]
}

@test "a handler that runs the loop it interrupted, in the same node, adds to its count" {
  [[ $("$GCC" -dumpmachine) == x86_64* ]] || skip "handlers are exact on x86-64 only"
  loop_program <<'END'
static volatile long handled, sink;
__attribute__((noipa)) void spin(long n) { REPEAT(n) sink = each(i); }
static void on_timer(int signal) { spin(10); handled++; }
int main(void) {
  long rounds = 0;
  signal(SIGALRM, on_timer);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, 0);
  for (; handled < 200; rounds++) spin(100000);
  signal(SIGALRM, SIG_IGN);
  printf("%ld\n", 100000 * rounds + 10 * handled);
}
END
  truth=$(CSSPGO_MEMORY_MB=0 record ./app)
  entered each "$truth"
}

@test "csspgo_reset leaves out what another thread has counted in a register" {
  loop_program <<'END'
static volatile long turns, phase, parked;
static void *busy(void *unused) {
  while (phase < 2) if (!phase) turns = each(turns); else parked = 1;
  return 0;
}
int main(void) {
  pthread_t thread;
  pthread_create(&thread, 0, busy, 0);
  while (turns < 100000) usleep(100);
  for (phase = 1; !parked;) usleep(100);
  csspgo_reset();
  phase = 2;
  pthread_join(thread, 0);
  work();
}
END
  record ./app
  [ "$(entries each)" -le 2 ]
  entered work 1
}
