#!/usr/bin/env bats
# make install, uninstall and dist.  slow/ has the system-wide install, and builds from the tarball.
load ../common
load builds

files_in() {
  find "$1" ! -type d | sort
}

@test "a private install prints flags that do the main job, and uninstalls without a trace" {
  prefix="$PWD/my tools"
  run -0 product_make install PREFIX="$prefix"
  eval "flags=($(sed -n 's/.*To instrument: //p' <<<"$output"))"
  use_prefix "$prefix"
  equals "$(command -v profgen-lite)" "$prefix/bin/profgen-lite"
  enter_example make
  # shellcheck disable=SC2154 # Set by eval.
  main_job "${flags[0]#-fplugin=}" "${flags[@]:3}"
  eval "flags=($(pkg-config --cflags --libs csspgo))"
  "$GCC" "${flags[@]}" "$ARG-instrument" src/*.c -o app
  has_counters app
  product_make uninstall PREFIX="$prefix"
  equals "$(files_in "$prefix")" ""
}

@test "a private prefix gets all files; only a system-wide one also touches GCC's plugin folder" {
  product_make install DESTDIR="$PWD/private" PREFIX=/opt/csspgo
  equals "$(files_in private | grep -v ^private/opt/csspgo/)" ""
  run ! grep -rIl "$PWD" private
  product_make install DESTDIR="$PWD/system" PREFIX=/usr
  link=$(find system -path '*/plugin/csspgo.so')
  cmp "system$(readlink "$link")" "$BUILD/csspgo.so"
  product_make uninstall DESTDIR="$PWD/system" PREFIX=/usr
  equals "$(files_in system)" ""
}

@test "installs for two compilers live side by side, and each uninstalls alone" {
  # The same compiler under another version number.
  # shellcheck disable=SC2016 # The script expands its arguments.
  printf '#!/bin/sh\n[ "$1" = -dumpversion ] && exec echo 99\nexec %s "$@"\n' "$GCC" >other-gcc
  chmod +x other-gcc
  product_make install PREFIX="$PWD/prefix"
  product_make install PREFIX="$PWD/prefix" GCC="$PWD/other-gcc"
  use_prefix "$PWD/prefix"
  machine=$("$GCC" -dumpmachine)
  contains "$(pkg-config --variable=plugin csspgo)" "/$machine-$("$GCC" -dumpversion)/"
  product_make uninstall PREFIX="$PWD/prefix"
  contains "$(pkg-config --variable=plugin csspgo)" "/$machine-99/"
  enter_example make
  main_job "$(realpath ../prefix/lib/libcsspgo-plugin.so)" -L../prefix/lib -lcsspgo-rt
}

@test "the header and the library work wherever pkg-config's flags stand" {
  product_make install PREFIX="$PWD/prefix"
  use_prefix "$PWD/prefix"
  read -ra compile < <(pkg-config --cflags csspgo)
  read -ra link < <(pkg-config --libs csspgo)
  printf '#include <csspgo.h>\nint main(void) { csspgo_reset(); return 0; }\n' >app.c
  "$GCC" "${compile[@]}" "$ARG-instrument" -c app.c
  "$GCC" "${link[@]}" app.o -o before
  "$GCC" app.o "${link[@]}" -o after
  ./before
  ./after
}

@test "the manual pages format without warnings, and cover every command and option" {
  product_make install PREFIX="$PWD/prefix"
  for page in profgen-lite csspgo; do
    LC_ALL=C.UTF-8 MANWIDTH=120 man --warnings -M prefix/share/man $page >$page.txt 2>warnings
    equals "$(<warnings)" ""
  done
  for command in record generate merge show overlap staleness; do
    contains "$(<profgen-lite.txt)" "Usage: profgen-lite $command"
  done
  for option in instrument probes profile=FILE report-staleness max-stale rebase=DIR; do
    contains "$(<csspgo.txt)" "$option"
  done
}

@test "the tarball has every file under version control" {
  git -C "$ROOT" ls-files --error-unmatch Makefile >/dev/null 2>&1 || skip "not a git checkout"
  product_make dist DIST_DIR="$PWD"
  tar -tf csspgo-*.tar.gz | cut -d/ -f2- | sort >packed
  equals "$(git -C "$ROOT" ls-files | sort | comm -23 - packed)" ""
}

@test "the plugin loads without any of GCC's symbols, so that the wrong GCC hears how to rebuild" {
  run -0 ldd -r "$BUILD/csspgo.so"
  equals "$(grep 'undefined symbol' <<<"$output")" ""
}

@test "the plugin finds what it needs in the compilers for C, C++ and link time" {
  nm -DP --undefined-only "$BUILD/csspgo.so" | cut -d' ' -f1 | grep -Fxf "$BUILD/obj/plugin.o.weak" |
    sort >needed
  [ -s needed ]
  for program in cc1 cc1plus lto1; do
    nm -DP --defined-only "$("$GCC" -print-prog-name=$program)" | cut -d' ' -f1 | sort >defined
    equals "$(comm -23 needed defined)" ""
  done
}

@test "scripts/packages asks only for what no installed package is or provides" {
  command -v dpkg-query >/dev/null || skip "this is not Debian"
  mkdir bin dpkg packages.d
  cp "$ROOT/scripts/packages" .
  printf '%s\n' nodejs npm removed other-name >packages.d/group
  printf 'Package: %s\nStatus: %s\nProvides: %s\nVersion: 1\nArchitecture: all\nMaintainer: -\nDescription: -\n\n' \
    nodejs 'install ok installed' 'nodejs-doc, npm (= 11)' \
    removed 'deinstall ok config-files' other-name >dpkg/status
  ln -s /bin/true bin/apt-get
  ln -s /bin/true bin/sudo
  DPKG_ADMINDIR=$PWD/dpkg PATH=$PWD/bin:$PATH run -0 ./packages group
  equals "$output" "Installing: other-name removed"
}
