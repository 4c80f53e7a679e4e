# shellcheck shell=bash disable=SC2034
ABOUT="GCC's preprocessor, from 11.3 to 12.2, in many files"
FLAGS=(-std=gnu++14 -fno-exceptions -fno-rtti -Isrc/include)
LIBS=(-liberty)
TRAINING=(search-path training.cc 10)
TIMING=(search-path timing.cc 11)
SHORT=(search-path short.cc 1)
WITH_SYSTEM=1 # It opens 1,500 files a pass.

# GCC 12 renamed each .c to .cc.  The old files get the new names, or the peers would lose them all.
copy_libcpp() {
  local tree=$1 version=$2 unit
  mkdir "configured-$version"
  (cd "configured-$version" && "$tree/libcpp/configure" --disable-nls --enable-checking=release)
  cp -r "$tree/include" "$tree"/libcpp/{*.h,include} "configured-$version/config.h" "$version"
  echo '#define LOCALEDIR ""' >"$version/localedir.h"
  for unit in charset directives errors expr files identifiers init lex line-map macro mkdeps pch \
    symtab traditional; do
    cp "$tree/libcpp/$unit".c* "$version/$unit.cc"
  done
  sed -i 's|"../gcc/config/i386/cpuid.h"|<cpuid.h>|' "$version/lex.cc"
}

including() {
  printf '#include "predefined.h"\n'
  printf '#include <%s>\n' "$@"
}

prepare() {
  local old new
  old=$(gcc_sources 11.3.0)
  new=$(gcc_sources 12.2.0)
  copy_libcpp "$old" old
  copy_libcpp "$new" new
  add_driver driver.cc
  g++ -xc++ -E -v /dev/null 2>&1 | sed -n '/^#include </,/^End/s/^ //p' >inputs/search-path
  {
    g++ -std=gnu++17 -xc++ -E -dM /dev/null | sort
    # After a __has_include that fails, cpp_destroy frees the file's name twice.
    printf '#undef __has_include\n'
    printf '#define __has_%s(name) 0\n' attribute builtin cpp_attribute include
  } >inputs/predefined.h
  including bits/stdc++.h >inputs/training.cc
  including ext/pb_ds/{assoc_container,priority_queue}.hpp ext/{rope,random} \
    tr1/{cmath,functional,random,regex} {elf,link,netdb,pthread,sys/socket,termios}.h >inputs/timing.cc
  including tr1/{functional,tuple} {elf,netdb}.h >inputs/short.cc
}
