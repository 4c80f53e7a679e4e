#!/usr/bin/env bats
# profgen-lite record and generate, on counters.
load counts

setup_file() {
  cd "$BATS_FILE_TMPDIR" || return
  build app.c <<'END'
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
void work(void) { puts("working"); }
int main(int argc, char **argv) {
  work();
  fflush(stdout);
  if (argc > 1 && *argv[1] == 's') pause();
  return argc > 1 ? atoi(argv[1]) : 0;
}
END
  export APP=$BATS_FILE_TMPDIR/app
}

await_output() {
  local _
  for _ in $(seq 600); do
    [ ! -s "$1" ] || return 0
    sleep 0.05
  done
  return 1
}

@test "record passes on output and status, and writes the profile of a failed run" {
  mkdir tmp
  TMPDIR=tmp run -7 record "$APP" 7
  equals "$output" working
  entered main/work 1
  equals "$(ls -A tmp)" ""
  [ ! -e csspgo-raw ]
  profgen-lite record --format=text -o - -- "$APP" 7 2>output | cmp - counts.txt
  equals "$(cat output)" working
}

@test "an interrupted record stops its command and writes the profile" {
  profgen-lite record --format=text -o counts.txt -- "$APP" serve >output &
  await_output output
  kill -TERM $!
  wait $! || equals $? 143
  entered work 1
}

@test "record waits for what the command left in the background" {
  record sh -c "(sleep 0.3; '$APP') & '$APP'"
  entered work 2
}

@test "record keeps raw files only of the processes that are alive" {
  # shellcheck disable=SC2016
  run -0 record bash -c 'for _ in {1..300}; do "$APP"; done >/dev/null
    for _ in {1..600}; do [ -n "$(ls "$CSSPGO_RAW_DIR")" ] || exit 0; sleep 0.05; done; exit 1'
  entered work 300
}

@test "no samples, no command or no way to write is an error, and nothing is written" {
  run -1 record true
  contains "$output" "no samples: true left no counters; build it with -fplugin-arg-csspgo-instrument"
  run -1 record false
  run -127 record ./missing
  contains "$output" "./missing: cannot run: No such file"
  run -2 record
  run -1 profgen-lite record -o no/such.prof -- "$APP"
  [[ $output == *no/such.prof* && $output != *working* ]]
  equals "$(ls -A)" ""
}

@test "generate reads live processes, and gives the same bytes in any order" {
  "$APP"
  "$APP" serve >output &
  await_output output
  local files=(csspgo-raw/*)
  run profgen-lite generate -o forward.prof "${files[@]}"
  kill $!
  profgen-lite generate -o backward.prof "${files[1]}" "${files[0]}"
  cmp forward.prof backward.prof
  profgen-lite generate --format=text -o counts.txt csspgo-raw
  entered work 2
}

@test "two builds of one program keep their own counts" {
  sed 's/puts("working");/if (getpid()) puts("changed");/' "$APP.c" | build app.c
  record sh -c "./app; ./app; '$APP'"
  equals "$(grep -c '^#| function work' counts.txt)" 2
  equals "$(calls_of getpid) $(calls_of puts)" "2 3"
}

@test "a damaged raw file is named" {
  "$APP"
  head -c 200 csspgo-raw/* >short
  run -1 profgen-lite generate -o out.prof short
  contains "$output" "short: truncated at 200 of"
  { head -c 150 csspgo-raw/* && printf 'damage' && tail -c +157 csspgo-raw/*; } >changed
  run -1 profgen-lite generate -o out.prof changed
  contains "$output" "changed: "
  contains "$output" "wrong checksum"
  [ ! -e out.prof ]
}

@test "the stored raw file opens whole" {
  profgen-lite generate --format=text -o counts.txt "$ROOT/testsuite/stored/counters-1.csraw"
  equals "$(contexts | xargs)" "main/other 2 main/work 8 main/work/odd 8"
  contains "$(tr -d '\n' <counts.txt)" "[main:5 @ work:2 @ odd]:22:8 1: 8 2: 4 3: 2 4: 8 "
  equals "$(calls_of work) $(grep -c '^#| function' counts.txt)" "8 5"
}
