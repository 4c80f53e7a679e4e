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

@test "another GCC in the same build folder rebuilds, and the same one does not" {
  ! cmp -s {"$BUILD","$CSSPGO_SYSTEM_BUILD"}/obj/compiler || skip "this is the system's GCC"
  object=$PWD/build/obj/runtime/counters/table.o
  product_make BUILD="$PWD/build" GCC=gcc "$object"
  cp -p "$object" first.o
  product_make BUILD="$PWD/build" GCC=gcc "$object"
  [ ! "$object" -nt first.o ]
  product_make BUILD="$PWD/build" "$object"
  run -1 cmp "$object" first.o
}
