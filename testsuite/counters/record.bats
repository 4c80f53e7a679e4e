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
  equals "$(other_output)" working
  entered main/work 1
  equals "$(ls -A tmp)" ""
  [ ! -e csspgo-raw ]
  profgen-lite record --format=text -o - -- "$APP" 7 2>output | cmp - counts.txt
  equals "$(head -1 output)" working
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
  cp csspgo-raw/* changed
  unit=$(grep -abom1 unit changed | sed 's/:.*//; q')
  printf damage | dd of=changed bs=1 seek=$((unit + 100)) conv=notrunc status=none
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

@test "record says how much ran, and warns if that is next to nothing" {
  program <<'END'
int main(int argc, char **argv) {
  if (argc < 2) return puts("usage: app COUNT"), 0;
  before();
  REPEAT(atoi(argv[1])) i % 3 ? work() : after();
}
END
  run -0 record ./app
  contains "$output" "profgen-lite: 1 of 5 functions ran in 1 process, with "
  contains "$output" "warning: next to nothing ran"
  run -0 record sh -c './app 5 && ./app 5'
  contains "$output" "profgen-lite: 5 of 5 functions ran in 2 processes, with "
  [[ $output != *warning* ]]
}

@test "a reader that has gone does not cost the profile, and the command has the signals it was given" {
  mkfifo pipe
  exec 7<>pipe
  exec 8>pipe 7<&-
  record sh -c "'$APP' >/dev/null" 2>&8
  entered work 1
  for signals in --default-signal --ignore-signal=PIPE,CHLD,INT --block-signal=PIPE; do
    env "$signals" grep '^Sig\(Blk\|Ign\)' /proc/self/status >plain
    run -1 --separate-stderr env "$signals" profgen-lite record -o none -- grep '^Sig\(Blk\|Ign\)' /proc/self/status
    equals "$output" "$(<plain)"
  done
}

@test "neither record nor generate overwrites an input or a program" {
  cp "$APP" app
  echo data >data
  ln data link
  PATH=$PWD:$PATH run -1 profgen-lite record -o ./app -- app
  contains "$output" "./app: cannot write: it is the same file as the input"
  run -1 profgen-lite record -o app -- sh -c 'exec ./app'
  contains "$output" "app: cannot write: it is a program"
  run -1 profgen-lite record -o link -- ./app --input=data
  run -1 profgen-lite record -o link -- ./app <data
  ./app
  cp csspgo-raw/* raw
  run -1 profgen-lite generate -o csspgo-raw/* csspgo-raw
  run -1 profgen-lite generate -o data --binary=link raw
  contains "$output" "data: cannot write: it is the same file as the input link"
  cmp app "$APP"
  cmp raw csspgo-raw/*
  equals "$(<data)" data
  record ./app
  record ./app counts.txt
}

@test "a profile that cannot be written after all is kept elsewhere" {
  mkdir gone tmp
  TMPDIR=tmp run -1 profgen-lite record --format=text -o gone/app.prof -- sh -c "'$APP'; rmdir gone"
  contains "$output" "gone/app.prof: cannot write"
  contains "$output" "the profile is in $(echo tmp/*.prof) instead"
  mv tmp/*.prof counts.txt
  entered work 1
}
