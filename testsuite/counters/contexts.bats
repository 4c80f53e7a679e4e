#!/usr/bin/env bats
# Counts are exact in each calling context.
load counts

# agrees_with_itself SEED EXTENSION FLAG...
agrees_with_itself() {
  awk -v seed="$1" -f "$BATS_TEST_DIRNAME/random_program.awk" | build "random.$2" "${@:3}"
  record ./app | sort >expected
  [ -s expected ]
  contexts | grep /at | diff expected -
}

@test "random programs count for themselves what the profile says" {
  for seed in ${SEEDS:-1 2}; do
    agrees_with_itself "$seed" c
    agrees_with_itself "$((seed + 1000))" cc
  done
  agrees_with_itself 3 c -O0
  agrees_with_itself 4 cc -O3 -flto -fPIC -g
}

@test "blocks, calls and targets have their counts in each context" {
  build app.c <<'END'
static volatile int sink;
static inline void odd(int n) { if (n % 2) sink++; else sink--; }
__attribute__((noinline)) void third(int n) { if (n % 3 == 0) odd(n); sink++; }
void other(int n) { sink = n; }
void (*volatile table[])(int) = {third, other, other};
int main(void) {
  for (int i = 0; i < 90; i++) third(i);
  for (int i = 0; i < 12; i++) table[i % 3](2 * i);
}
END
  record ./app
  local counts
  counts=$(grep -v '^#\|CFGChecksum' counts.txt | tr -d '\n')
  contains "$counts" "[main:3 @ third]:240:90 1: 90 2: 30 3: 30 odd:30 4: 90["
  contains "$counts" "[main:3 @ third:3 @ odd]:90:30 1: 30 2: 15 3: 15 4: 30["
  contains "$counts" "[main:7 @ third:3 @ odd]:12:4 1: 4 3: 4 4: 4"
  contains "$counts" " 7: 12 other:8 third:4 "
}

@test "summed over contexts, a C++ program's functions run as often as gcov says" {
  cat >app.cc <<'END'
#include <algorithm>
#include <functional>
#include <map>
#include <vector>
struct shape { virtual int area(int) = 0; virtual ~shape() {} };
struct odd : shape { int area(int n) override { if (n % 7 == 0) throw n; return n; } };
struct even : shape { int area(int n) override { return n / 2; } };
int main() {
  odd a; even b; shape *shapes[] = {&a, &b};
  std::map<int, int> sums; std::vector<int> thrown;
  std::function<void(int)> keep = [&](int n) { thrown.push_back(n * 37 % 101); };
  for (int i = 0; i < 1000; i++)
    try { sums[i % 41] += shapes[i % 2]->area(i); } catch (int n) { keep(n); }
  std::sort(thrown.begin(), thrown.end());
}
END
  "$GXX" -O0 --coverage -c app.cc && "$GXX" --coverage app.o -o covered && ./covered
  "$(beside_gcc gcov)" -b -t app.cc | awk '$1 == "function" && $4 { print $2, $4 }' |
    sort -u >expected
  instrument -O0 app.cc -o app
  record ./app
  contexts | awk '{ sub(/.*\//, "", $1); sum[$1] += $2 } END { for (f in sum) print f, sum[f] }' |
    sort >unoptimized
  [ "$(wc -l <expected)" -gt 100 ]
  equals "$(comm -23 expected unoptimized)" ""

  contexts | grep '_ZN3odd4areaEi\|_Rb_tree.*_M_lower_bound[^/]* ' >expected
  instrument app.cc -o app
  record ./app
  contexts | grep '_ZN3odd4areaEi\|_Rb_tree.*_M_lower_bound[^/]* ' | diff expected -
}

@test "recursion folds into the active context, also through inlined functions" {
  build app.c <<'END'
static volatile int sink;
int ping(int n);
static inline int pong(int n) { return n ? ping(n - 1) + sink : 0; }
int ping(int n) { return pong(n) + sink; }
int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
int main(void) { sink = fib(20); sink = pong(5000); }
END
  record ./app
  equals "$(contexts)" "main 1
main/fib 21891
main/pong 5001
main/pong/ping 5000"
}

@test "an indirect call that GCC resolves or inlines keeps its target" {
  build app.c <<'END'
static volatile int sink;
static void small(void) { sink++; }
__attribute__((noinline)) static void large(void) { sink--; }
static inline __attribute__((always_inline)) void call(void (*f)(void)) { f(); }
static inline void outer(void) { call(small); call(large); }
int main(void) { for (int i = 0; i < 10; i++) outer(); }
END
  record ./app
  equals "$(calls_of small) $(calls_of large)" "10 10"
  entered main/outer/call/small 10 main/outer/call/large 10
}

@test "callbacks from a library stay under the call that led to them" {
  build app.c <<'END'
#include <stdio.h>
#include <stdlib.h>
static int compared;
__attribute__((noinline)) static int key(const void *p) { compared++; return *(const int *)p; }
static int compare(const void *a, const void *b) { return key(a) - key(b); }
int main(void) {
  int numbers[100];
  for (int i = 0; i < 100; i++) numbers[i] = i * 37 % 100;
  qsort(numbers, 100, sizeof(int), compare);
  printf("%d\n", compared);
}
END
  local compared
  compared=$(record ./app)
  entered main/compare/key "$compared" main/compare $((compared / 2))
}

@test "past the memory budget contexts fold, and no count is lost" {
  {
    echo 'static volatile int sink; __attribute__((noipa)) void f0(void) { sink++; }'
    for i in $(seq 16); do
      echo "__attribute__((noipa)) void f$i(void) { f$((i - 1))(); f$((i - 1))(); sink++; }"
    done
    echo 'int main(void) { f16(); }'
  } | build app.c
  CSSPGO_MEMORY_MB=1 run -0 record ./app
  contains "$output" "CSSPGO_MEMORY_MB allows more"
  entered f0 65536 f8 256
  CSSPGO_MEMORY_MB=1 ./app
  [ "$(cat csspgo-raw/* | wc -c)" -lt 2700000 ]
  CSSPGO_MEMORY_MB=lots CSSPGO_RAW_DIR=all run -0 ./app
  contains "$output" "ignoring CSSPGO_MEMORY_MB"
}

@test "cold contexts fold by default, into the same totals" {
  {
    echo 'static volatile int sink; void f0(void) { sink++; }'
    for i in $(seq 10); do echo "void f$i(void) { f$((i - 1))(); f$((i - 1))(); }"; done
    echo 'int main(void) { f10(); for (int i = 0; i < 50000000; i++) f0(); }'
  } | build app.c
  record ./app
  equals "$(grep -c '^\[' counts.txt)" 2049
  profgen-lite record --format=text -o counts.txt -- ./app
  [ "$(grep -c '^\[' counts.txt)" -lt 100 ]
  entered main/f0 50000000 f0 50001024 f5 32
}

@test "functions that never ran are listed, and those that counted nothing elsewhere are not" {
  echo 'void idle(void) {}' >idle.c
  echo 'int outside(int n) { return n; }' | "$GCC" -xc -c - -o outside.o
  build app.c idle.c outside.o -fno-inline <<'END'
inline int outside(int n) { return n; }
int main(void) { return outside(0); }
END
  record ./app
  grep -q '^#| function idle ' counts.txt
  run ! grep -q '^#| function outside ' counts.txt
  entered idle 0 main 1
}
