# shellcheck shell=bash
# Building programs with probes, and tracing all of their run so that the counts are exact.
load ../common

HERE=$BATS_TEST_DIRNAME

needs_x86_64() {
  [ "$(uname -m)" = x86_64 ] || skip "the stepper follows x86-64 code only"
}

# trace PROGRAM: write PROGRAM.txt
trace() {
  "$BUILD/sampling/stepper" "./$1" 3>"$1.txt"
}

# probed PROGRAM COMPILER-ARGUMENT...: build PROGRAM with probes, and trace it.
probed() {
  local program=$1
  shift
  needs_x86_64
  "$GCC" -c "$HERE/breakpoint.c"
  with_plugin -O2 "$ARG-probes" "$@" breakpoint.o -o "$program"
  trace "$program"
}

# one_line_each < TEXT-PROFILE: "[CONTEXT]:TOTAL:HEAD| LINE| LINE|" for each record, sorted.
one_line_each() {
  awk '/^ *#|!CFGChecksum/ { next } /^[^ ]/ && seen++ { print "" } { printf "%s|", $0 } END { print "" }' |
    sort
}

# records GENERATE-ARGUMENT...: counts by probe are in thousandths, and are shown as runs.
records() {
  profgen-lite generate --format=text --keep-cold-contexts -o records.txt "$@" 2>account.txt || {
    cat account.txt >&2
    return 1
  }
  if grep -q CFGChecksum records.txt; then
    one_line_each <records.txt | sed -E 's/000([ :|])/\1/g'
  else
    one_line_each <records.txt
  fi
}

# record_of RECORDS CONTEXT: the lines of one record, without its total.
record_of() {
  grep -F "[$2]:" <<<"$1" | sed 's/^[^]]*]:[0-9]*://'
}

# calls_made RECORDS: each context's call targets, which counters and exact traces must agree on.
calls_made() {
  awk -F'|' '{ sub(/]:.*/, "]", $1); for (i = 2; i < NF; i++) if ($i ~ /[0-9] [^ ]+:[0-9]/) print $1, $i }' \
    <<<"$1"
}

# counted COMPILER-ARGUMENT...: the records that counters give for the same program.
counted() {
  with_plugin -O2 "$ARG-instrument" "$@" -L"$BUILD" -lcsspgo-rt -o counting
  profgen-lite record --format=text --keep-cold-contexts -o counted.txt -- ./counting
  one_line_each <counted.txt
}

# without_stacks < TRACE: as `perf record -b` without -g would have it.
without_stacks() {
  awk '/^\t/ { if (!leaf) leaf = $1; next } /^ 0x/ { print " " leaf $0; leaf = ""; next } NF'
}

# fails_with TEXT GENERATE-ARGUMENT...
fails_with() {
  local text=$1
  shift
  run -1 profgen-lite generate -o failed.prof "$@"
  # shellcheck disable=SC2154 # run sets it.
  contains "$output" "$text"
  [ ! -e failed.prof ]
}
