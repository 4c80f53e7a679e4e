#!/usr/bin/env bats
# A profile that is of no use says so: another program's, or one from another level of optimisation.
load ../common

setup_file() {
  cd "$BATS_FILE_TMPDIR" || return
  cat >shared.h <<'END'
static __attribute__((noinline)) int odd(int x) { return x & 1; }
#ifdef __cplusplus
[[gnu::noinline]] inline int twice(int x) { return x + x; }
#else
#define twice(x) ((x) + (x))
#endif
END
  cat >app.c <<'END'
#include "shared.h"
int serve(int x);
static int scale(int x) { return x < 5 ? x * x : x - 2; }
static int rounds(void) { return 1000; }
int main(void) {
  int total = 0;
  for (int i = 0; i < rounds(); i++)
    total += serve(twice(scale(i))) + odd(i);
  return !total;
}
END
  echo 'int serve(int x) { return x > 3 && x < 100 ? 1 : x == 700 || x == 701; }' >serve.c
  cat >other.c <<'END'
#include "shared.h"
int main(int count, char **words) {
  switch (count) {
  case 1: return __builtin_puts("usage") * 3 ^ 7;
  case 2: return *words[1] == '-' ? twice(count) : 9;
  }
  return odd(words[2][1] % 5);
}
END
  printf '#include "shared.h"\nint library(int x) { return odd(twice(x) / 6); }\n' >library.c
  for name in app serve other library; do
    cp $name.c $name.cc
  done
  train c.prof app.c serve.c
  train cc.prof app.cc serve.cc
  train c-O0.prof -O0 app.c serve.c
  train cc-O0.prof -O0 app.cc serve.cc
}

setup() {
  cd "$BATS_TEST_TMPDIR" || return
  cp "$BATS_FILE_TMPDIR"/*.{c,cc,h,prof} .
}

# is_silent PROFILE COMPILER-ARGUMENT...
is_silent() {
  equals "$(optimize "$@" -c 2>&1 || echo failed)" ""
}

GATE=$ARG-max-stale=5

@test "the gate tells of another program's profile, whatever headers the two share" {
  for suffix in c cc; do
    is_silent $suffix.prof "$GATE" {app,serve}.$suffix
    is_silent $suffix.prof {other,library}.$suffix
    for asking in "$GATE" "$ARG-report-staleness=stale"; do
      run -0 optimize $suffix.prof "$asking" -Werror -c {other,library}.$suffix
      contains "$output" "other.$suffix: note: $suffix.prof: the profile does not know this main"
      contains "$output" "library.$suffix: note: $suffix.prof: the profile does not know this file"
    done
  done
}

@test "so it does of a profile from another tool, where only the unit with main must have counts" {
  profgen-lite merge -o - --format=text c.prof | grep -v '^#' | sed 's/odd/even/' >probes.txt
  printf 'main:3000:1\n 2: 1000\n 3: 1000 serve:1000\nserve:1000:1000\n 0: 1000\n' >lines.txt
  for profile in probes.txt lines.txt; do
    run -0 optimize $profile "$ARG-max-stale=99.9" -c app.c serve.c library.c
    equals "$output" ""
    run optimize $profile "$ARG-max-stale=99.9" -c other.c
    contains "$output" "another program's?"
  done
}

@test "-Wmissing-profile turns that note into a warning, an error or nothing" {
  is_silent c.prof -Werror=missing-profile app.c serve.c
  run -1 optimize c.prof -Werror=missing-profile -c other.c
  contains "$output" "[-Werror=missing-profile]"
  is_silent c.prof "$GATE" -Wno-missing-profile other.c
}

@test "nothing is said of a moved file, one without code, or a check of Autoconf's" {
  mv serve.c moved.c
  echo 'int table[] = {1, 2};' >data.c
  mv other.c conftest.c
  is_silent c.prof "$GATE" moved.c data.c conftest.c
}

@test "staleness fails another program's profile, though the two share an inline function" {
  optimize cc.prof "$ARG-persist-staleness" -c {other,library,app,serve}.cc
  "$GXX" other.o library.o -o other
  for files in other 'other.o library.o'; do
    # shellcheck disable=SC2086 # Several files.
    run -1 profgen-lite staleness --max-stale 5 $files
    contains "$output" "no sample of the profile applies"
  done
  run -0 profgen-lite staleness --max-stale 5 library.o
  run -0 profgen-lite staleness --max-stale 5 other.o serve.o
  contains "$output" "warning: other.cc: the profile does not know this main"
}

@test "a profile from -O0 is named as the cause, by the compile and by staleness" {
  for suffix in c cc; do
    run -0 optimize $suffix-O0.prof "$ARG-persist-staleness" -Werror -c {app,serve}.$suffix
    contains "${lines[0]}" "app.$suffix: note: $suffix-O0.prof: the profile was recorded from a build with -O0"
    contains "${lines[1]}" "serve.$suffix: note:"
    run -0 profgen-lite staleness app.o serve.o
    contains "$output" "app.$suffix and 1 more: the profile was recorded from a build with -O0"
  done
  profgen-lite merge -o both.prof c.prof c-O0.prof
  is_silent both.prof "$GATE" app.c serve.c
}

@test "so is a compile at -O0, but only when asked" {
  is_silent c.prof -O0 app.c serve.c
  run -0 optimize c.prof -O0 "$ARG-report-staleness" -c serve.c
  contains "$output" "the profile was recorded from an optimized build, and at -O0"
}

@test "an edit is not blamed on the level" {
  sed -i 's/{ return/{ if (x == 9) return 4; return/' serve.c
  for build in c.prof:-O{1,g,s,3} c-O0.prof:-O0; do
    run -0 optimize "${build%:*}" "${build#*:}" "$ARG-report-staleness=function" -c serve.c
    contains "$output" "'serve' has changed"
    [[ $output != *"the profile was recorded"* ]]
  done
}
