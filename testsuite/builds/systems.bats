#!/usr/bin/env bats
# The examples, built with the installed product by CMake, Meson, Make and Autotools.
load ../common
load builds

setup_file() {
  product_make install PREFIX="$BATS_FILE_TMPDIR/prefix"
  use_prefix "$BATS_FILE_TMPDIR/prefix"
}

# follows_its_profile OBJECT BUILD REFRESH STALENESS: the life of a project, by these commands.
# shellcheck disable=SC2086 # The commands are lists of words.
follows_its_profile() {
  local object=$1 build=$2 refresh=$3 staleness=$4 built
  run ! $build
  contains "$output" app.prof
  $refresh
  $build
  is_optimized "$object"
  built=$(stat -c %y "$object")
  run -0 $staleness
  contains "$output" "100.00% apply exactly"
  equals "$(stat -c %y "$object")" "$built"

  cp src/collatz.c unedited.c
  edit_example
  $build
  run $staleness
  contains "$output" collatz_steps
  built=$(stat -c %y "$object")
  $refresh
  $build
  [ "$(stat -c %y "$object")" != "$built" ]
  run -0 $staleness
  contains "$output" "100.00% apply exactly"
  cp unedited.c src/collatz.c # The mode `off` has no csspgo.h.
}

cmake_example() {
  enter_example cmake
  cmake -B build -DCMAKE_BUILD_TYPE=Release "$@"
  follows_its_profile build/CMakeFiles/collatz.dir/src/collatz.c.o "cmake --build build" \
    "cmake --build build --target app-profile" "cmake --build build --target app-staleness"
  runs_right build/app
}

@test "CMake with Make, and a static library" {
  cmake_example -G 'Unix Makefiles'
  cmake -B build -DCSSPGO_MODE=off
  cmake --build build
  run ! is_optimized build/CMakeFiles/collatz.dir/src/collatz.c.o
  run ! cmake -B build -DCSSPGO_MODE=fast
  contains "$output" "takes off, instrument or use"
}

@test "CMake with Ninja, and a shared library" {
  cmake_example -G Ninja -DBUILD_SHARED_LIBS=ON
  [ -e build/csspgo-training/libcollatz.so ]
}

@test "Meson" {
  enter_example meson
  mkdir subprojects
  cp -r "$(pkg-config --variable=meson_subproject csspgo)" subprojects/csspgo
  meson setup training -Dcsspgo:mode=instrument
  meson setup build
  follows_its_profile build/app.p/src_collatz.c.o "ninja -C build" "ninja -C training profile" \
    "ninja -C build staleness"
  runs_right build/app
  run ! ninja -C build profile
  contains "$output" "needs -Dcsspgo:mode=instrument"
}

@test "Make, with CFLAGS from the environment, below a folder with an equals sign" {
  mkdir mode=fast
  cd mode=fast
  enter_example make
  CFLAGS=-O2 follows_its_profile collatz.o make "make csspgo-profile" "make csspgo-staleness"
  runs_right ./app
  make CSSPGO_MODE=instrument CFLAGS=-O1
  has_counters app
  make CSSPGO_MODE=off
  run ! has_counters app
  run ! is_optimized collatz.o
}

@test "Autotools, whose configure finds the same with the flags as without" {
  enter_example autotools
  autoreconf -i
  pgo="-O2 $(pkg-config --cflags csspgo) $ARG"
  mkdir plain training use
  (cd plain && ../configure)
  (cd training && ../configure CC="$GCC $pgo-instrument" LDFLAGS="$(pkg-config --libs csspgo)" && make)
  profgen-lite record -o app.prof -- training/app 1000
  (cd use && ../configure CFLAGS="$pgo-profile=$OLDPWD/app.prof $ARG-max-stale=0" && make)
  cmp {plain,training}/config.h
  cmp {plain,use}/config.h
  is_optimized use/src/collatz.o
  runs_right use/app
  profgen-lite record -o app.prof -- training/app 0
  make -C use
  run ! is_optimized use/src/collatz.o
}
