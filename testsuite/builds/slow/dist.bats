#!/usr/bin/env bats
# From nothing to the main job, with the sources gone: make check-dist.
load ../../common
load ../builds

# works_without SOURCES
works_without() {
  make -sj"$(nproc)" -C "$1" GCC="$GCC" CFLAGS=-O0 PREFIX="$PWD/prefix" install
  cp -rL "$1/examples/make" example
  rm -rf "$1"
  use_prefix "$PWD/prefix"
  cd example || return
  read -ra libraries < <(pkg-config --libs csspgo)
  main_job "$(pkg-config --variable=plugin csspgo)" "${libraries[@]}"
  [[ $("$GCC" -dumpmachine) == x86_64-* ]] || return 0
  "$GCC" -O2 -fplugin="$(pkg-config --variable=plugin csspgo)" "$ARG-probes" src/*.c -o app
  profgen-lite record --sample -o sampled.prof -- ./app 1000000
}

@test "the tarball" {
  product_make dist DIST_DIR="$PWD"
  tar -xf csspgo-*.tar.gz
  works_without csspgo-*/
}

@test "a clone" {
  [ -e "$ROOT/.git" ] || skip "not a git checkout"
  git clone -q "file://$ROOT" clone
  works_without clone
}
