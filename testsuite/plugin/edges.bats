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
