#!/usr/bin/env bats
# No output destroys an input, a log or its own earlier content.
load ../common

setup_file() {
  cd "$BATS_FILE_TMPDIR" || return
  echo 'int main(int count, char **words) { return count > 1 && *words[1]; }' >app.c
  train app.prof app.c
  optimize app.prof "$ARG-persist-staleness" -c app.c
  printf 'f:10:1\n 1: 10\n' >small
  awk 'BEGIN { for (i = 1000; i < 1200; i++) print "f" i ":10:1\n 1: 10" }' >large
}

setup() {
  cd "$BATS_TEST_TMPDIR" || return
  cp "$BATS_FILE_TMPDIR"/{app.{c,o,prof},small,large} .
}

text() {
  profgen-lite merge --format=text "$@"
}

# limited KILOBYTES COMMAND...
limited() (
  ulimit -f "$1"
  "${@:2}"
)

# with_mounts SCRIPT
with_mounts() {
  unshare -rm true || skip "there are no mount namespaces here"
  run unshare -rm bash -ec "$1"
}

is_unchanged() {
  for file in "$@"; do
    cmp "$file" "$BATS_FILE_TMPDIR/$file"
  done
}

@test "a descriptor is written where it stands, by any of its names" {
  ln -s /dev/stdout link
  for name in - /dev/stdout /dev/fd/1 /proc/{self,thread-self}/fd/1 link; do
    echo old >log
    text -o "$name" small >>log
    { echo before && text -o "$name" small && echo after; } >fresh
    equals "$(cat log fresh)" "$(echo old && cat small && echo before && cat small && echo after)"
  done
  echo old >log
  {
    text -o /dev/fd/7 small
    text -o "/proc/$BASHPID/fd/7" small
  } 7>>log
  equals "$(cat log)" "$(echo old && cat small small)"
  run -1 text -o /dev/stdin small <large
  contains "$output" "/dev/stdin: cannot write: Bad file descriptor"
  is_unchanged large
}

@test "a named pipe gets the profile once, and stays a pipe" {
  mkfifo pipe
  timeout 20 cat pipe >piped &
  text -o pipe large
  wait $!
  [ -p pipe ]
  cmp piped large
}

@test "an output that cannot be written is refused before any input is read" {
  ln -s loop loop
  for name in . absent/out small/out loop /dev/fd/99 /proc/out "$(printf 'x%.0s' {1..300})"; do
    run -1 text -o "$name" missing-input
    contains "$output" "$name: cannot write"
  done
}

@test "a bind mount is overwritten, in a read-only folder too, unless it is read-only itself" {
  mkdir folder
  touch folder/out
  cp large real
  with_mounts 'mount --bind real folder/out
    profgen-lite merge --format=text -o folder/out small; cmp real small
    mount --rbind folder folder; mount -o remount,bind,ro folder
    profgen-lite merge --format=text -o folder/out large; cmp real large
    mount -o remount,bind,ro folder/out
    profgen-lite merge -o folder/out missing-input'
  equals "$output" "profgen-lite: error: folder/out: cannot write: Read-only file system"
  equals "$(ls -A folder)" out
}

@test "a link that the kernel would not follow is not followed" {
  mkdir folder
  with_mounts 'mount -t tmpfs -o nosymfollow none folder || exit 77
    ln -s ../large folder/out
    profgen-lite merge -o folder/out small'
  [ "$status" != 77 ] || skip "a mount cannot forbid links here"
  contains "$output" "folder/out: cannot write"
  is_unchanged large
}

@test "a full disk leaves the old output, also behind a bind mount" {
  mkdir disk
  touch out
  awk 'BEGIN { for (i = 0; i < 20000; i++) print "f" i ":10:1\n 1: 10" }' >huge
  with_mounts 'mount -t tmpfs -o size=128k none disk; cp small disk/out; mount --bind disk/out out
    profgen-lite merge --format=text -o disk/out huge || profgen-lite merge --format=text -o out huge ||
    cmp out small && ls -A disk'
  equals "$output" "$(printf 'profgen-lite: error: %s: cannot write: No space left on device\n' disk/out out)
out"
}

@test "past ulimit -f there is one error, and no part of a file" {
  mkdir folder
  cp small folder/out
  run -1 limited 1 text -o folder/out large
  equals "$output" "profgen-lite: error: folder/out: cannot write: File too large"
  run -1 limited 1 eval 'text -o /dev/stdout large >>folder/out'
  equals "$(ls -A folder)" out
  cmp folder/out small
  run -1 limited 1 eval 'profgen-lite show --top 200 large >shown'
  contains "$output" "standard output: cannot write: File too large"
}

@test "rebase= past ulimit -f is an ordinary error" {
  for n in {1..300}; do echo "int f$n(int x) { return x > $n ? x * $n : 0; }"; done >>app.c
  train app.prof -O0 app.c
  for limit in 0 1; do
    run -1 limited $limit optimize app.prof -O0 "$ARG-rebase=fragments" -S app.c -o /dev/null
    equals "${#lines[@]}" 1
    contains "$output" "cannot write: File too large"
    equals "$(ls -A fragments)" ""
  done
}

@test "rebase= does not replace or remove the fragment that it reads" {
  optimize app.prof "$ARG-rebase=fragments" -c app.c
  fragment=$(echo fragments/*)
  cp "$fragment" before
  run -1 optimize "$fragment" "$ARG-rebase=fragments" -c app.c
  contains "$output" "the same file as the input"
  mkdir moved
  cp app.c moved
  optimize "$fragment" "$ARG-rebase=fragments" -c moved/app.c
  cmp "$fragment" before
}

@test "an input is not overwritten, by any of its names" {
  ln -s app.prof soft
  ln app.prof hard
  for page in app.o ./app.o app.prof soft hard; do
    run -1 profgen-lite staleness --html $page --profile app.prof app.o
    contains "$output" "$page: cannot write: it is the same file as the input"
  done
  for command in 'show app.prof' 'overlap small app.prof' 'staleness --profile app.prof app.o' \
    'merge -o - app.prof' 'merge -o /dev/stdout app.prof' 'merge -o app.prof --onto app.prof small'; do
    run -1 bash -c "profgen-lite $command >>app.prof"
    contains "$output" "the same file as the input app.prof"
  done
  is_unchanged app.o app.prof
}

@test "an object or an archive that is named as the output by mistake is kept" {
  ar rc lib.a app.o
  run -1 profgen-lite staleness --html app.o lib.a
  contains "$output" "app.o: cannot write: it is a program, a library or an object"
  run -1 profgen-lite merge -o lib.a small
  ar p lib.a | cmp - app.o
  is_unchanged app.o
}

@test "merge updates an input in place, with --onto too" {
  cp app.prof new.prof
  profgen-lite merge -o twice.prof app.prof new.prof
  for onto in "" --onto=app.prof; do
    cp new.prof app.prof
    run -0 profgen-lite merge -o app.prof $onto app.prof new.prof
    equals "$output" ""
    equals "$(text -o - --layout=flat app.prof)" "$(text -o - --layout=flat twice.prof)"
  done
}

@test "merge leaves its last output out of a folder, unless that is named too" {
  mkdir -p fleet/sums
  cp small fleet
  ln -s fleet alias
  run -0 text -o fleet/sums/all fleet
  equals "$output" ""
  for input in fleet alias/ --weighted-input=1,fleet; do
    run -0 text -o fleet/sums/all $input
    contains "$output" "sums/all is the output, so what it held is left out"
    cmp fleet/sums/all small
  done
  run -0 text -o fleet/sums/all fleet fleet/sums/all
  equals "$output$(cat fleet/sums/all)" $'f:20:2\n 1: 20'
  run -1 text -o fleet/sums/all fleet/sums
  contains "$output" "the folder has no other file than this output"
}

@test "a page on standard output is alone there" {
  profgen-lite staleness --json --html page.html app.o | jq -e .units
  profgen-lite staleness --json --html /dev/null app.o >/dev/null
  for name in - /dev/stdout /dev/fd/1; do
    profgen-lite staleness --html $name app.o | cmp - page.html
    run -2 profgen-lite staleness --json --html $name app.o
    contains "$output" "would both go to standard output"
  done
  run -2 bash -c 'profgen-lite staleness --json --html both app.o >both'
  run -2 bash -c 'profgen-lite staleness --json --html /dev/fd/5 app.o 5>&1'
}
