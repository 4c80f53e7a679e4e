#!/usr/bin/env bats
# The compiler under test beside the system's GCC.  Run by scripts/check-compilers.
load ../../common
load ../builds

setup() {
  cd "$BATS_TEST_TMPDIR" || return
  enter_example make
}

needs_native_compiler() {
  [[ $("$GCC" -dumpmachine) == "$(uname -m)"-* ]] || skip "this runs what the compiler builds"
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

@test "installed side by side, each compiler's plugin starts the other's" {
  needs_native_compiler
  ! cmp -s {"$BUILD","$CSSPGO_SYSTEM_BUILD"}/obj/compiler || skip "this is the system's GCC"
  product_make install PREFIX="$PWD/prefix"
  GCC=gcc BUILD=$CSSPGO_SYSTEM_BUILD product_make install PREFIX="$PWD/prefix"
  use_prefix "$PWD/prefix"
  main_job "$(pkg-config --variable=plugin csspgo)" prefix/lib/libcsspgo-rt.a
  GCC=gcc main_job prefix/lib/csspgo/*-"$("$GCC" -dumpversion)"/csspgo.so prefix/lib/libcsspgo-rt.a
}

@test "Meson, CMake and Make build C++ with this compiler, whether or not the one for C has a plugin" {
  needs_native_compiler
  ! cmp -s {"$BUILD","$CSSPGO_SYSTEM_BUILD"}/obj/compiler || skip "this is the system's GCC"
  product_make install PREFIX="$PWD/prefix"
  use_prefix "$PWD/prefix"
  export CC=gcc
  cp "$ROOT/testsuite/plugin/programs/virtual.cc" app.cc
  train app.prof app.cc
  cat >meson.build <<'END'
project('app', 'cpp', default_options: ['buildtype=release'])
pgo = subproject('csspgo', default_options: ['profile=app.prof'])
executable('app', 'app.cc', dependencies: pgo.get_variable('csspgo_dep'))
END
  mkdir subprojects
  cp -r prefix/share/csspgo/meson subprojects/csspgo
  printf '%s\n' 'cmake_minimum_required(VERSION 3.20)' 'project(app)' 'add_executable(app app.cc)' \
    'find_package(csspgo REQUIRED)' 'csspgo_optimize(app)' >CMakeLists.txt
  printf '%s\n' 'CSSPGO_PROGRAM = app' 'include prefix/include/csspgo.mk' >Makefile
  for installed in one both; do
    meson setup meson-$installed
    ninja -C meson-$installed
    cmake -B cmake-$installed
    cmake --build cmake-$installed
    make -B app
    for program in {meson,cmake}-$installed/app app; do
      profgen-lite staleness --profile app.prof "$program"
    done
    GCC=gcc BUILD=$CSSPGO_SYSTEM_BUILD product_make install PREFIX="$PWD/prefix"
  done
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
