#!/usr/bin/env bats
# The plugin's options, and the files that `profile=` refuses.
load ../common
load code

setup_file() {
  cd "$BATS_FILE_TMPDIR" || return
  train app.prof "$PROGRAMS/server.c"
  export PROFILE=$PWD/app.prof
}

# refuses TEXT COMPILER-ARGUMENT...: one error that has TEXT, and no object.
refuses() {
  local text=$1
  shift
  run ! with_plugin -O2 -c "$PROGRAMS/server.c" -o out.o "$@"
  contains "$output" "$text"
  equals "$(grep -c error <<<"$output")" 1
  [ ! -e out.o ]
}

@test "a mistyped option or a bad value is one error that names it" {
  refuses "$ARG-profil" "$ARG-profil=$PROFILE"
  refuses "takes a file name" "$ARG-profile"
  refuses "takes no value, not 'yes'" "$ARG-instrument=yes"
  refuses "takes none, offset, lcs or shape, not 'best'" "$ARG-profile=$PROFILE" "$ARG-matcher=best"
  refuses "takes stale or function, not 'all'" "$ARG-profile=$PROFILE" "$ARG-report-staleness=all"
  for percent in abc -1 101 5x nan 0x10 . ''; do
    refuses "a percentage from 0 to 100" "$ARG-profile=$PROFILE" "$ARG-max-stale=$percent"
  done
}

@test "a limit of the planner takes a whole number in its range, and changes what is inlined" {
  for number in abc -1 1000001 1.5 ' 1' ''; do
    refuses "a whole number from 0 to 1000000" "$ARG-profile=$PROFILE" "$ARG-max-inline-insns=$number"
  done
  train two.prof "$PROGRAMS/two_callers.c" -DPADDING
  run -0 optimize two.prof -fopt-info-inline -c "$PROGRAMS/two_callers.c" -DPADDING
  contains "$output" "csspgo: inlined context"
  for limit in max-inline-insns=0 max-function-growth-insns=0 max-inline-rounds=0 inline-threshold=1000000; do
    run -0 optimize two.prof "$ARG-$limit" -fopt-info-inline -c "$PROGRAMS/two_callers.c" -DPADDING
    run -1 grep "csspgo: inlined context" <<<"$output"
  done
}

@test "an option that would do nothing without a profile says so" {
  refuses "'$ARG-max-stale' needs '$ARG-profile=FILE'" "$ARG-max-stale=5"
}

@test "another source of counts is refused" {
  for rival in -fprofile-use -fauto-profile -fprofile-generate; do
    refuses "cannot be used with '$rival'" "$ARG-profile=$PROFILE" "$rival"
  done
  refuses "cannot be used with" "$ARG-profile=$PROFILE" "$ARG-instrument"
}

@test "profile= refuses each kind of coverage that this GCC has, which would be left out" {
  for flag in -ftest-coverage -fcondition-coverage -fpath-coverage; do
    "$GCC" $flag -E - </dev/null &>/dev/null || continue
    refuses "cannot be used with '$flag'" "$ARG-profile=$PROFILE" $flag
    optimize "$PROFILE" $flag "-fno-${flag#-f}" -c "$PROGRAMS/server.c"
  done
}

@test "a missing, empty, truncated or wrong kind of file is one error that names it" {
  : >empty.prof
  head -c "$(($(wc -c <"$PROFILE") - 9))" "$PROFILE" >cut.prof
  "$GCC" -fprofile-generate "$PROGRAMS/server.c" -o gcov
  ./gcov
  printf 'PERFILE2h\0\0\0\0\0\0\0' >perf.data
  for file in missing.prof empty.prof cut.prof ./*.gcda perf.data gcov; do
    refuses "$file" "$ARG-profile=$file"
  done
}

@test "the plugin is silent, and harmless with -E, -O0 and -fsyntax-only" {
  "$GCC" "$PROGRAMS/server.c" -o plain
  for level in -O0 -O1 -Og -Os -O2 -O3; do
    run -0 optimize "$PROFILE" "$level" "$PROGRAMS/server.c" -o app
    equals "$output" ""
    equals "$(./app)" "$(./plain)"
  done
  run -0 optimize "$PROFILE" -fsyntax-only "$PROGRAMS/server.c"
  equals "$output" ""
  equals "$(optimize "$PROFILE" -E -P - <"$PROGRAMS/server.c")" "$("$GCC" -O2 -E -P - <"$PROGRAMS/server.c")"
}

@test "without options the plugin changes nothing" {
  "$GCC" -O2 -c "$PROGRAMS/server.c" -o plain.o
  with_plugin -O2 -c "$PROGRAMS/server.c" -o loaded.o
  cmp plain.o loaded.o
}

@test "a .gcda file beside the object is left unread" {
  echo damaged >server.gcda
  run -0 optimize "$PROFILE" -c "$PROGRAMS/server.c" -o server.o
  equals "$output" ""
}

@test "the same input gives the same object" {
  optimize "$PROFILE" -DEDITED "$ARG-persist-staleness" -c "$PROGRAMS/server.c" -o first.o
  optimize "$PROFILE" -DEDITED "$ARG-persist-staleness" -c "$PROGRAMS/server.c" -o second.o \
    --param=ggc-min-expand=0 --param=ggc-min-heapsize=0
  cmp first.o second.o
}

@test "-ftime-report has a line for the plugin" {
  run -0 optimize "$PROFILE" -ftime-report -c "$PROGRAMS/server.c"
  grep -E '^ csspgo +:' <<<"$output"
}
