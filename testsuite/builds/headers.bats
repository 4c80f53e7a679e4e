#!/usr/bin/env bats
# Precompiled headers, which bring the options of their own compile.
load ../common

setup_file() {
  cd "$BATS_FILE_TMPDIR" || return
  cat >all.h <<'END'
extern volatile int sink;
__attribute__((noinline, optimize("no-tree-sink"))) static void from_header(int n) {
  for (int i = 0; i < n; i++)
    sink += i;
}
END
  cat >app.c <<'END'
#include "all.h"
volatile int sink;
__attribute__((noinline, optimize("no-tree-sink"))) void own_options(void) { sink++; }
__attribute__((noinline)) void loop(int n) {
  for (int i = 0; i < n; i++)
    sink ^= i;
}
int main(int argc, char **argv) {
  (void)argv;
  own_options();
  from_header(argc * 100000);
  loop(argc * 100000);
}
END
}

setup() {
  cd "$BATS_TEST_TMPDIR" || return
  cp "$BATS_FILE_TMPDIR"/{all.h,app.c} .
}

@test "a header that was precompiled without the plugin leaves the code as it is without one" {
  for language in c c++; do
    rm -f all.h.gch
    with_plugin -O2 "$ARG-instrument" -x $language -c app.c
    "$GCC" app.o "$BUILD/libcsspgo-rt.a" -o trainer
    profgen-lite record -o app.prof -- ./trainer
    for lto in -fno-lto -flto; do
      rm -f all.h.gch
      optimize app.prof $lto -x $language app.c -o expected
      "$GCC" -O2 $lto -x $language-header all.h
      run -0 optimize app.prof $lto -H -x $language app.c -o actual
      contains "$output" "! all.h.gch"
      cmp <(objdump -d expected | tail -n +3) <(objdump -d actual | tail -n +3)
    done
  done
}

@test "counters and probes work with a precompiled header" {
  for mode in instrument probes; do
    with_plugin -O2 "$ARG-$mode" -c app.c -o expected.o
    with_plugin -O2 "$ARG-$mode" all.h
    run -0 with_plugin -O2 "$ARG-$mode" -H -c app.c -o actual.o
    contains "$output" "! all.h.gch"
    cmp <(objdump -s expected.o | tail -n +3) <(objdump -s actual.o | tail -n +3)
    rm all.h.gch
  done
}
