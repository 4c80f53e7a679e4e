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
