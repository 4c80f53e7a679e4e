#!/usr/bin/env bats
# Each program is built instrumented, with its own profile, with probes, with another's profile and
# with nonsense counts, and must behave as it does without the plugin.
load ../common

# survives FLAGS PROGRAM...
survives() {
  cd "$BATS_TEST_DIRNAME/awkward" || return
  run -0 ../try "$@"
  equals "$(grep -c ^PASS <<<"$output")" $(($# - 1))
}

@test "a seeded slice of GCC's own tests" {
  "$BATS_TEST_DIRNAME/run" -O2 30
}

@test "generated programs keep their output, warnings, hardening and stack depth" {
  [[ $("$GCC" -dumpmachine) == x86_64* ]] || skip "it reads x86-64 assembly"
  run -0 "$BATS_TEST_DIRNAME/differ" 1 2 3 4
  equals "$(grep -c ^PASS <<<"$output")" 4
  grep -q ', [1-9]' <<<"$output"
}

@test "jumps: computed goto, asm goto, setjmp, vfork and nested functions" {
  survives -O2 jumps.c
}

@test "symbols: IFUNC, target_clones, naked, aliases, constructors, odd names, an interposed malloc" {
  [[ $("$GCC" -dumpmachine) == x86_64* ]] || skip "the program has x86-64 assembly"
  survives -O2 symbols.c
  survives '-O2 -flto' symbols.c
}

@test "C++: exceptions, thunks, virtual bases, coroutines and static initialisers" {
  survives -O2 classes.cc
  survives '-O3 -flto -fPIC -ffat-lto-objects' classes.cc
}

@test "OpenMP" {
  survives -O2 openmp.c
}

@test "sanitizers" {
  survives '-O2 -fsanitize=address,undefined' openmp.c
}

@test "-fcompare-debug" {
  survives '-O2 -fcompare-debug' jumps.c classes.cc
}

@test "a precompiled header gives the same object as the header itself" {
  cat >sum.h <<'END'
static inline unsigned step(unsigned x) { return x % 3 ? x + 1 : x * 2; }
END
  cat >sum.c <<'END'
#include "sum.h"
int main(void) { unsigned x = 1; for (int i = 0; i < 1000; i++) x = step(x); return x == 7; }
END
  with_plugin -O2 "$ARG-instrument" -x c-header sum.h
  train app.prof -Winvalid-pch -Werror sum.c
  rm sum.h.gch
  optimize app.prof "$ARG-max-stale=0" -c sum.c -o plain.o
  optimize app.prof -x c-header sum.h
  run -0 optimize app.prof "$ARG-max-stale=0" -H -c sum.c -o precompiled.o
  contains "$output" "! sum.h.gch"
  cmp plain.o precompiled.o
}
