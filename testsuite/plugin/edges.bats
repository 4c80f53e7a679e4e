#!/usr/bin/env bats
# Every edge gets the count that GCC would read from its own profile, whatever its early passes did.
load ../common
load code

# compare PROGRAM CONTEXTS: count one run in both ways, and leave the comparison in ./report.
compare() {
  local source=$PROGRAMS/rewritten/$1 driver=$GCC
  local dump=(-fno-vpt -fplugin="$BUILD/edges.so" -c "$source" -o app.o)
  [[ $source == *.cc ]] && driver=$GXX
  "$driver" -O2 -fprofile-generate -c "$source" -o app.o
  "$driver" -fprofile-generate app.o -o app
  ./app
  "$driver" -O2 -fprofile-use -Werror=missing-profile "${dump[@]}" -fplugin-arg-edges-output=gcc
  train app.prof "$source"
  optimize app.prof "$ARG-contexts=$2" "${dump[@]}" -fplugin-arg-edges-output=ours
  "$ROOT/testsuite/bench/compare-edges" gcc ours >report
  cat report
}

is_exact() {
  compare "$1" early
  grep -xE '\| ours \| [1-9][0-9]+ \| 0 \| 0 \| 0 \| 0 \|' report
}

@test "a switch that lost labels, or parts of their ranges" {
  is_exact pruned_label.c
}

@test "a switch that became a condition" {
  is_exact last_case.c
}

@test "an indirect call that became direct and was inlined" {
  is_exact callback.c
}

@test "a switch that became a table" {
  is_exact table.c
}

@test "conditions that became a switch" {
  is_exact chain.c
}

@test "a condition that was threaded on both sides" {
  is_exact threaded.c
}

@test "a switch that was threaded" {
  is_exact threaded_switch.c
}

@test "conditions that were decided, inverted or made arithmetic, and a dead loop" {
  is_exact folded.c
}

@test "recursion that became a loop" {
  is_exact tail_recursion.c
}

@test "computed goto" {
  is_exact gotos.c
}

@test "asm goto" {
  is_exact asm_goto.c
}

@test "exceptions, through inlined calls and emptied clean-ups" {
  is_exact exceptions.cc
}

# units_are_exact SOURCE...: likewise for a program of several units, which are in this folder.
units_are_exact() {
  local unit dump=(-fno-vpt -fplugin="$BUILD/edges.so" -c)
  "$GXX" -O2 -fprofile-generate -c "$@"
  "$GXX" -fprofile-generate "${@/%.cc/.o}" -o app
  ./app
  train app.prof "$@"
  mkdir gcc ours
  for unit; do
    "$GXX" -O2 -fprofile-use "${dump[@]}" -fplugin-arg-edges-output="gcc/$unit" "$unit"
    optimize app.prof "$ARG-contexts=early" "${dump[@]}" -fplugin-arg-edges-output="ours/$unit" "$unit"
  done
  "$ROOT/testsuite/bench/compare-edges" gcc ours | tee report
  grep -xE '\| ours \| [1-9][0-9]* \| 0 \| 0 \| 0 \| 0 \|' report
}

@test "virtual functions that a unit holds only as possible targets, and what they call" {
  cat >shared.h <<'END'
[[gnu::noinline]] inline int twice(int n) { return n % 3 ? 2 * n : 0; }
struct base { virtual void anchor(); virtual int get(int n) { return n + 1; } };
struct derived : base { void anchor() override; int get(int n) override { return twice(n); } };
int once(base *);
END
  echo 'int once(base *object) { return object->get(3); }' >idle.cc
  cat >busy.cc <<'END'
void base::anchor() {}
void derived::anchor() {}
base *volatile objects[] = {new base, new derived};
int main() { int sum = 0; for (int i = 0; i < 500; i++) sum += objects[i & 1]->get(i); return sum == once(objects[0]); }
END
  sed -i '1i #include "shared.h"' idle.cc busy.cc
  units_are_exact busy.cc idle.cc
}

@test "members of a template that one unit instantiates, and the others inline or call" {
  cat >shared.h <<'END'
template <class T> struct box {
  volatile T held;
  T size() const { return held; }
  T small() const;
};
extern template struct box<int>;
END
  printf '%s\n' 'template <class T> T box<T>::small() const { return held; }' 'template struct box<int>;' >home.cc
  echo 'box<int> b; int main() { for (int i = 0; i < 500; i++) b.held = b.size() + b.small() % 2 + 1; }' >busy.cc
  sed -i '1i #include "shared.h"' home.cc busy.cc
  units_are_exact busy.cc home.cc
}

@test "the comparison notices average counts in place of a copy's own" {
  compare folded.c off
  grep -E '^- [0-9.]+% differs inside a copy that was inlined early' report
}

# entries_in UNIT FUNCTION: how often that unit's copy is entered, as GCC is told.
entries_in() {
  optimize app.prof "$ARG-contexts=early" -fplugin="$BUILD/edges.so" -fplugin-arg-edges-output=ours \
    -c "$1"
  awk -v name="$2" '$1 == "function" { found = $3 == name } found && $1 == "edge" { print $4; exit }' ours
}

@test "an inline function gets the calls that another unit makes through an inlined one" {
  cat >shared.h <<'END'
inline volatile int mark;
[[gnu::noinline]] inline void inner(int value) { mark = value; }
[[gnu::always_inline]] inline void outer(int value) { inner(value); }
[[gnu::noinline, gnu::pure]] inline int peek() { return mark; }
[[gnu::always_inline]] inline int look() { return peek(); }
END
  echo 'int idle() { outer(1); return look(); }' >idle.cc
  echo 'int main() { for (int i = 0; i < 500; i++) outer(look() + i); }' >busy.cc
  sed -i '1i #include "shared.h"' idle.cc busy.cc
  train app.prof busy.cc idle.cc
  equals "$(entries_in idle.cc _Z5inneri) $(entries_in idle.cc _Z4peekv)" "500 500"
}

# The trainer inlines it, so that both copies run.
@test "an inline function gets the calls of a unit whose copy has other statements in the same graph" {
  cat >shared.h <<'END'
inline volatile int mark;
inline void step(int value) { for (int i = 0; i < 3; i++) mark = mark * value + STEP + mark / 7; }
void once();
END
  printf '%s\n' '#define STEP 100' '#include "shared.h"' 'void once() { step(mark); }' >idle.cc
  printf '%s\n' '#define STEP 200' '#include "shared.h"' \
    'int main() { once(); for (int i = 0; i < 500; i++) step(i & 1); }' >busy.cc
  train app.prof busy.cc idle.cc
  equals "$(entries_in idle.cc _Z4stepi)" 501
}

@test "two trainers of different sizes get the same heap addresses and random bytes" {
  cat >app.cc <<'END'
#include <cstdio>
#include <fcntl.h>
#include <unistd.h>
char counters[SIZE];
int main() {
  long seed = 1;
  if (read(open("/dev/urandom", O_RDONLY), &seed, sizeof seed) != sizeof seed) return 1;
  printf("%p %p %ld\n", new char, new char[1 << 20], seed);
}
END
  setarch --addr-no-randomize true || skip "address randomisation cannot be turned off here"
  for size in 1 100000; do
    "$GXX" -DSIZE=$size app.cc -o app
    setarch --addr-no-randomize env LD_PRELOAD="$BUILD/edges-steady.so" ./app >$size
  done
  equals "$(cat 1)" "$(cat 100000)"
}
