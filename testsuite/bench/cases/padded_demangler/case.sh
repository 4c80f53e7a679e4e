# shellcheck shell=bash disable=SC2034
ABOUT="libiberty's C++ demangler of GDB 13.1, with lines inserted throughout its functions"
FLAGS=(-DHAVE_STDLIB_H -DHAVE_STRING_H -DHAVE_LIMITS_H -DHAVE_ALLOCA_H)
TRAINING=(llvm.txt 16)
TIMING=(clang.txt 36)
SHORT=(clang-short.txt 1)

# Every function gains a guarded call at its top, and a comment at every third of its blank lines.
insert_lines() {
  echo 'int tracing; void trace (const char *name) { __builtin_puts (name); }' >new/trace.c
  awk 'NR == 1 { print "extern int tracing; void trace (const char *);" }
    { print }
    $0 == "}" { inside = 0 }
    $0 == "{" && last ~ /\)$/ { inside = 1; print "  if (tracing)\n    trace (__func__);\n" }
    inside && !NF && ++blanks % 3 == 0 { print "  // Two more\n  // lines." }
    { last = $0 }' old/cp-demangle.c >new/cp-demangle.c
}

prepare() {
  (
    load_case "$BENCH/cases/demangler"
    prepare
  )
  cp new/* old
  insert_lines
}
