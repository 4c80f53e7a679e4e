#!/usr/bin/env bats
# report-staleness, persist-staleness and max-stale.
load ../common
load code

setup_file() {
  cd "$BATS_FILE_TMPDIR" || return
  train app.prof "$PROGRAMS/server.c"
  export PROFILE=$PWD/app.prof
}

# main, serve, parse, handle and note_line ran, and made five calls.  serve has 6000 samples.
ALL=11006

@test "unchanged code reports zeros, wherever its lines are and however it is compiled" {
  mkdir elsewhere
  local expected="server.c: note: (0/5) of functions' profile are invalid and (0/$ALL) of samples are discarded due to function hash mismatch.
server.c: note: (0/5) of callsites' profile are invalid and (0/$ALL) of samples are discarded due to callsite location mismatch.
server.c: note: Out of 0 callsites used for profile matching, 0 callsites have been recovered. After the matching, (0/5) of callsites are still invalid (0/$ALL) of samples are still discarded.
server.c: note: 0 functions were matched under a new name, and (0/$ALL) of samples, or 0.0%, are lost after matching."
  cd elsewhere
  # Some of these shifts bring a real constant onto the line of the same number.
  for shift in 0 1 2 3 5 9 971 70000; do
    { yes '' | head -n $shift && cat "$PROGRAMS/server.c"; } >server.c
    run -0 optimize "$PROFILE" "$ARG-report-staleness" -c server.c
    equals "$output" "$expected"
  done
  for flag in -g -O3 -O1 -flto -fPIC; do
    run -0 optimize "$PROFILE" "$ARG-report-staleness" $flag -c server.c
    equals "$output" "$expected"
  done
}

@test "a new call moves two call sites, and each matcher but none recovers them" {
  for matcher in offset lcs shape; do
    run -0 optimize "$PROFILE" "$ARG-report-staleness" "$ARG-matcher=$matcher" -DEDITED -c "$PROGRAMS/server.c"
    contains "$output" "(1/5) of functions' profile are invalid"
    contains "$output" "(2/5) of callsites' profile are invalid and (2000/$ALL) of samples"
    contains "$output" "Out of 2 callsites used for profile matching, 2 callsites have been recovered. After the matching, (0/5) of callsites are still invalid (0/$ALL)"
  done
  run -0 optimize "$PROFILE" "$ARG-report-staleness" "$ARG-matcher=none" -DEDITED -c "$PROGRAMS/server.c"
  contains "$output" "0 callsites have been recovered. After the matching, (2/5) of callsites"
}

@test "=stale speaks only of a stale unit, and =function names each function" {
  for level in stale function; do
    run -0 optimize "$PROFILE" "$ARG-report-staleness=$level" -c "$PROGRAMS/server.c"
    equals "$output" ""
  done
  run -0 optimize "$PROFILE" "$ARG-report-staleness=stale" -DEDITED -c "$PROGRAMS/server.c"
  equals "${#lines[@]}" 4
  run -0 optimize "$PROFILE" "$ARG-report-staleness=function" -DEDITED -Dhandle=answer -c "$PROGRAMS/server.c"
  grep -E "server.c:[0-9]+:[0-9]+: note: 'serve' has changed: recovered" <<<"$output"
  contains "$output" "'answer' takes the profile of 'handle'"
}

@test "a stale profile passes -Werror" {
  run -0 optimize "$PROFILE" -DEDITED -Wall -Wextra -Winline -Werror -c "$PROGRAMS/server.c"
  equals "$output" ""
}

@test "max-stale counts what is lost after matching" {
  optimize "$PROFILE" "$ARG-max-stale=0" -DEDITED -c "$PROGRAMS/server.c"
  optimize "$PROFILE" "$ARG-max-stale=70" "$ARG-matcher=none" -DEDITED -c "$PROGRAMS/server.c"
  run ! optimize "$PROFILE" "$ARG-max-stale=12.5" "$ARG-matcher=none" -DEDITED -c "$PROGRAMS/server.c"
  contains "$output" "server.c: error: profile '$PROFILE' is too stale"
  contains "$output" "more than max-stale=12.5 allows"
}

@test "the persisted statistics are the reported ones, once, however the program is linked" {
  local statistics='[.NumMismatchedFuncHash, .TotalProfiledFunc, .NumRecoveredCallsites, .TotalFunctionSamples]'
  local flags=("$ARG-persist-staleness" -DEDITED "$PROGRAMS/server.c")
  optimize "$PROFILE" "${flags[@]}" -c -o server.o
  optimize "$PROFILE" "${flags[@]}" -Wl,--gc-sections -s -o stripped
  optimize "$PROFILE" "${flags[@]}" -flto -o with-plugin
  optimize "$PROFILE" "${flags[@]}" -flto -c -o lto.o
  "$GCC" -O2 -flto -flto-partition=max -Wl,--gc-sections lto.o -o without-plugin
  for file in server.o stripped with-plugin without-plugin; do
    equals "$(profgen-lite staleness --json $file | jq -c "$statistics")" "[1,5,2,$ALL]"
  done
}

@test "a report never starts with a chain of includes, nor adds to the list of -H" {
  echo '#include <stddef.h>' >all.h
  "$GCC" -O2 all.h
  for flags in "$ARG-probes" "-include all.h" -save-temps "-x c++"; do
    # shellcheck disable=SC2086 # Several flags.
    run -0 optimize "$PROFILE" "$ARG-report-staleness" $flags -c "$PROGRAMS/server.c"
    equals "$(grep -vF 'server.c: note: ' <<<"$output")" ""
  done
  run -0 optimize "$PROFILE" "$ARG-report-staleness" -H -c "$PROGRAMS/server.c"
  equals "$(grep 'server\.c$' <<<"$output")" ""
}
