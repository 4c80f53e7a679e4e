#!/usr/bin/env bats
# The default install, into /usr/local and GCC's plugin folder: make check-system-install, as root.
load ../../common
load ../builds

setup() {
  [ "$(id -u)" -eq 0 ] || skip "needs root"
  [ ! -e /usr/local/lib/csspgo ] || skip "csspgo is installed, and this would remove it"
  cd "$BATS_TEST_TMPDIR" || return
  INSTALLED=yes
}

teardown() {
  [ -z "${INSTALLED-}" ] || product_make uninstall
}

traces() {
  find /usr/local/{bin,include,lib,share} "$("$GCC" -print-file-name=plugin)" -maxdepth 3 \
    \( -name '*csspgo*' -o -name 'profgen-lite*' \)
  ldconfig -p | grep csspgo || true
}

@test "the plain names work after make install, and are gone after make uninstall" {
  product_make install
  PATH=${PATH//"$BUILD:"/}
  equals "$(command -v profgen-lite)" /usr/local/bin/profgen-lite
  enter_example make
  main_job csspgo.so -lcsspgo-rt
  main_job csspgo -lcsspgo-rt
  sed -i 's/^include .*/include csspgo.mk/' Makefile
  make CC="$GCC" csspgo-staleness
  cmake -S "$ROOT/examples/cmake" -B build -DCMAKE_C_COMPILER="$GCC"
  man -w csspgo profgen-lite
  product_make uninstall
  equals "$(traces)" ""
}
