# shellcheck shell=bash disable=SC2034
ABOUT="libiberty's C++ demangler, from GCC 11.3 to GDB 13.1"
FLAGS=(-DHAVE_STDLIB_H -DHAVE_STRING_H -DHAVE_LIMITS_H -DHAVE_ALLOCA_H)
TRAINING=(llvm.txt 16)
TIMING=(clang.txt 36)
SHORT=(clang-short.txt 1)

copy_demangler() {
  cp "$1"/libiberty/{cp-demangle.[ch],safe-ctype.c} \
    "$1"/include/{ansidecl,demangle,getopt,libiberty,safe-ctype}.h "$2"
}

list_symbols() {
  local package
  package=$(debian_package "$1" '1:14.0.6-*')
  unpack_package "$package" "$1"
  find "$1" -type f -name '*.so*' -exec nm -D --defined-only --without-symbol-versions {} + |
    awk '$3 ~ /^_Z/ { print $3 }'
}

prepare() {
  local old new
  old=$(gcc_sources 11.3.0)
  new=$(gdb_sources 13.1)
  copy_demangler "$old" old
  copy_demangler "$new" new
  add_driver driver.c
  list_symbols libllvm14 >inputs/llvm.txt
  list_symbols libclang-cpp14 >inputs/clang.txt
  awk 'NR % 4 == 0' inputs/clang.txt >inputs/clang-short.txt
}
