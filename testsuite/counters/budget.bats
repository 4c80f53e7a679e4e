#!/usr/bin/env bats
# The tree of contexts stays small, and keeps every count and every hot context.
load counts

record_as_usual() {
  profgen-lite record --format=text -o counts.txt -- "$@"
}

# at_least CONTEXT COUNT
at_least() {
  [ "$(entries "$1")" -ge "$2" ] || equals "$1 $(entries "$1")" "$1 $2 or more"
}

@test "millions of cold contexts take a few megabytes, and hot ones that come later are kept" {
  {
    call_tree 22
    cat <<'END'
static volatile long sink;
static inline void turn(void) { sink++; }
__attribute__((noipa)) void spin(long n) { REPEAT(n) turn(); }
__attribute__((noipa)) void often(void) { REPEAT(5000000) work(); }
__attribute__((noipa)) void once(void) { spin(50000000); }
void (*volatile hooks[])(void) = {work, after};
__attribute__((noipa)) void by_pointer(void) { REPEAT(6000000) hooks[i % 2](); }
__attribute__((noipa)) void deep(int n) { if (n) deep(n - 1); else often(), by_pointer(); sink++; }
int main(void) { spin(1); after(); f22(); deep(100); once(); }
END
  } | program
  run -0 record_as_usual ./app
  equals "$(other_output)" ""
  entered f0 4194304 f11 2048 work 12194304 after 3000001 main/once/spin/turn 50000000
  at_least main/deep/often/work 4990000
  at_least by_pointer/work 2990000
  at_least by_pointer/after 2990000
  equals "$(calls_of after)" 3000001
  ./app
  [ "$(cat csspgo-raw/* | wc -c)" -lt 16000000 ]
}

@test "a hot context far from the root earns its node when free ones have run out" {
  {
    call_tree 18
    echo 'static volatile long sink; static inline void turn(void) { sink++; }'
    echo '__attribute__((noipa)) void spin(long n) { REPEAT(n) turn(); }'
    echo '__attribute__((noipa)) void g0(long n) { REPEAT(n) work(); REPEAT(n / 10000) spin(200000); }'
    for i in $(seq 30); do echo "__attribute__((noipa)) void g$i(long n) { g$((i - 1))(n); sink++; }"; done
    echo 'int main(void) { spin(1); g30(0); f18(); g30(1000000); }'
  } | program
  CSSPGO_MEMORY_MB=4 run -0 record_as_usual ./app
  equals "$(other_output)" ""
  entered work 1262144 turn 20000001
  at_least g0/work 990000
  at_least g0/spin 98
}

@test "threads and forked children share the bound, and lose no count" {
  {
    call_tree 16
    cat <<'END'
static void *flood(void *unused) { f16(); return 0; }
int main(void) {
  pthread_t threads[4];
  REPEAT(4) pthread_create(&threads[i], 0, flood, 0);
  REPEAT(5) if (!fork()) f16(), _exit(0);
  REPEAT(4) pthread_join(threads[i], 0);
  while (wait(0) > 0) {}
}
END
  } | program
  CSSPGO_MEMORY_MB=2 run -0 record_as_usual ./app
  equals "$(other_output)" ""
  entered work $((9 << 16)) f8 $((9 << 8))
}

@test "with no memory at all, counts have no callers, and record says so" {
  { call_tree 3 && echo 'int main(void) { f3(); }'; } | program
  CSSPGO_MEMORY_MB=0 run -0 record_as_usual ./app
  contains "$output" "1 of 1 processes used up their memory for contexts"
  entered work 8 f0/work 0
}

@test "--keep-cold-contexts gives the program room for all of them" {
  { call_tree 16 && echo 'int main(void) { f16(); }'; } | program
  run -0 profgen-lite record --keep-cold-contexts -o all.prof -- ./app
  equals "$(other_output)" ""
  profgen-lite merge --format=text -o counts.txt all.prof
  [ "$(grep -c '^\[main.* @ work\]' counts.txt)" -eq 65536 ]
}

@test "a tree that is folded between two files keeps every count, and a wrapper's callee" {
  { call_tree 18 && echo 'int main(void) { f18(); REPEAT(9000000) after(); }'; } | program
  CSSPGO_MEMORY_MB=200 ./app
  ./app
  profgen-lite generate --format=text -o counts.txt csspgo-raw
  entered work $((2 << 18)) f9 $((2 << 9)) main/after 18000000
  at_least f0/work 500000
}
