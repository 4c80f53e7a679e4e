# shellcheck shell=bash disable=SC2034
ABOUT="libiberty's Rust demangler, from GCC 11.3 to GDB 13.1: its hottest functions gained guards"
# It is called as the C++ demangler is, so the two share a driver.
FLAGS=(-DHAVE_STRING_H -DHAVE_DECL_BASENAME=1 -Dcplus_demangle_v3=rust_demangle)
TRAINING=(training.txt 200)
TIMING=(timing.txt 55)
SHORT=(timing.txt 1)

copy_demangler() {
  cp "$1"/libiberty/{rust-demangle.c,safe-ctype.c} \
    "$1"/include/{ansidecl,demangle,libiberty,safe-ctype}.h "$2"
}

prepare() {
  local old new package
  old=$(gcc_sources 11.3.0)
  new=$(gdb_sources 13.1)
  copy_demangler "$old" old
  copy_demangler "$new" new
  add_driver driver.c
  package=$(debian_package libstd-rust-1.63 '1.63.0*')
  unpack_package "$package" rust
  nm -D --defined-only rust/usr/lib/*/librustc_driver-*.so | awk '$3 ~ /^_R/ { print $3 }' >symbols
  grep -E 'rustc_(ast|hir|parse|resolve|span)' symbols >inputs/training.txt
  grep -vE 'rustc_(ast|hir|parse|resolve|span)' symbols >inputs/timing.txt
}
