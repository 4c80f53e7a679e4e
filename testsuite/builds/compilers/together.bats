#!/usr/bin/env bats
# The compiler under test beside the system's GCC.  Run by scripts/check-compilers.
load ../../common
load ../builds

setup() {
  cd "$BATS_TEST_TMPDIR" || return
  enter_example make
}

@test "each compiler says how to rebuild the other's plugin" {
  ! cmp -s {"$BUILD","$CSSPGO_SYSTEM_BUILD"}/obj/compiler || skip "this is the system's GCC"
  run -1 gcc -fplugin="$BUILD/csspgo.so" -c src/main.c
  contains "$output" "rebuild it with 'make GCC=gcc'"
  equals "${#lines[@]}" 1
  run -1 "$GCC" -fplugin="$CSSPGO_SYSTEM_BUILD/csspgo.so" -c src/main.c
  contains "$output" "rebuild it with 'make GCC=$GCC'"
  equals "${#lines[@]}" 1
}

@test "a profile made with the system's GCC applies" {
  GCC=gcc BUILD=$CSSPGO_SYSTEM_BUILD train app.prof "$ROOT/testsuite/plugin/programs/server.c"
  optimize app.prof "$ARG-max-stale=0" -c "$ROOT/testsuite/plugin/programs/server.c"
  is_optimized server.o
}
