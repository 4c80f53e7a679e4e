#!/usr/bin/env bats
# What works at -O2 works from a profile.  testsuite/torture/differ mixes the same hazards at random.
load ../common
load code

# program CALLER-ATTRIBUTES CALLEE-ATTRIBUTES STATEMENTS: in app.c, a caller and a hot callee that is
# too large for GCC's own inliner, with STATEMENTS on its argument x.
program() {
  cat >app.c <<END
#include <stdio.h>
#define FOUR(x) x x x x
volatile unsigned noise;
int width = 4;
void never(void) __attribute__((error("kept")));
__attribute__((noipa)) unsigned first(const char *text) { return *text; }
$2 unsigned callee(unsigned x, int mode) {
  FOUR(FOUR(FOUR(x += noise * 5 >> 3;)))
  $3
  return x;
}
__attribute__((noinline)) $1 unsigned caller(unsigned x) { return callee(x, 1) + 1; }
__attribute__((noinline)) unsigned other(unsigned x) { return callee(x, width) + 2; }
int main(void) {
  unsigned x = 1;
  for (int i = 0; i < 20000; i++)
    x += caller(x) + other(i);
  printf("%u\n", x);
}
END
}

# refused REASON FLAG...: `caller` does not inline, for that reason, and the program works.
refused() {
  train app.prof app.c "${@:2}" >expected
  rm -f notes
  optimize app.prof app.c "${@:2}" -fopt-info-inline-all=notes -o app
  contains "$(grep 'context .caller:' notes)" "$1"
  contains "$(calls_in app caller)" callee
  equals "$(./app)" "$(cat expected)"
}

@test "functions that differ in an attribute keep their own code, unless it is harmless" {
  local attribute
  for attribute in no_stack_protector 'zero_call_used_regs("all-gpr")' 'section("own")' no_split_stack; do
    program '' "__attribute__(($attribute))" ''
    refused "differ in their attributes"
    program "__attribute__(($attribute))" '' ''
    refused "differ in their attributes"
  done
  program '__attribute__((no_stack_protector, used))' '__attribute__((no_stack_protector, nothrow))' ''
  train app.prof app.c
  optimize app.prof app.c -o app
  equals "$(calls_in app caller)" ""
}

@test "a static function that our inlining leaves one caller keeps its canary" {
  program '__attribute__((no_stack_protector))' static 'char text[16] = {x}; x += first(text);'
  refused "differ in their attributes" -fstack-protector-strong
  contains "$(objdump -d --disassemble="$(calls_in app caller)" app)" %fs:0x28 ||
    [[ $("$GCC" -dumpmachine) != x86_64* ]]
}

@test "so does one that the link leaves a caller in another unit, which never runs" {
  program '' '' 'char text[16] = {x}; x += first(text);'
  sed -i -e '/unsigned other(/s/.*/unsigned other(unsigned);/' -e 's/other(i)/(noise ? other(i) : 0)/' app.c
  cat >other.c <<'END'
unsigned callee(unsigned, int);
__attribute__((noipa, no_stack_protector)) unsigned other(unsigned x) { return callee(x, x) + 2; }
END
  train app.prof app.c other.c
  optimize app.prof -flto -fstack-protector-strong app.c other.c -o app
  run -1 grep callee <(calls_in app caller)
  contains "$(calls_in app other)" callee
}

@test "a callee that would cost its caller its tail calls is not inlined" {
  program '' '' 'char text[width]; text[0] = x; x += first(text);'
  refused "tail calls"
  program '' '' 'char text[8] = {x}; x += first(text);'
  refused "tail calls" -fstack-reuse=none
}

@test "what must exist once, or be optimised away, is not copied" {
  program '' '' 'asm volatile("nop\n only_here: nop");'
  refused "defines a symbol"
  program '' '' 'asm volatile(".macro once\n.endm");'
  refused "defines a symbol"
  program '' '' 'if (__builtin_constant_p(mode) && mode == 1) never();'
  refused "an error or a warning"
  program '' '' 'asm volatile("1: nop; again%=: nop" ::);'
  train app.prof app.c
  optimize app.prof app.c -o app
  equals "$(calls_in app caller)" ""
}

@test "GCC's limits on frames and on large functions hold, and so does a warning's" {
  program '' '' 'char text[200] = {x}; x += first(text);'
  refused "stack frame" --param large-stack-frame=100
  refused "stack frame" -fconserve-stack
  refused "stack frame" -Werror=frame-larger-than=600
  refused "would grow too much" --param large-function-insns=100
}

@test "a recursive function takes in no buffer that would multiply its frame" {
  program '' '' 'char text[200] = {x}; x += first(text);'
  sed -i 's/return callee(x, 1) + 1;/return x % 8 ? (noise = caller(x - 1)) ^ callee(x, 1) : 0;/' app.c
  refused "stack frame"
}

@test "copies bring no warnings, also under -flto and _FORTIFY_SOURCE" {
  local kind flags=(-Wall -Wextra -Wnull-dereference -Werror "$PROGRAMS/warnings.c")
  for kind in OVERFLOW BOUNDS FORMAT RESTRICT NONHEAP NULLS ALLOCATION UNINITIALIZED RESULT; do
    train app.prof "-D$kind" "${flags[@]}"
    run -0 optimize app.prof "-D$kind" "${flags[@]}" -fopt-info-inline -o app
    contains "$output" "csspgo: inlined context"
    # GCC 11 judges this one by the outermost call, whose mark does not reach link time.
    [[ $kind == NONHEAP && $("$GCC" -dumpversion) == 11* ]] ||
      optimize app.prof "-D$kind" "${flags[@]}" -D_FORTIFY_SOURCE=2 -flto -o app
  done
  train app.prof -DOVERFLOW "${flags[@]}"
  optimize app.prof -DOVERFLOW "${flags[@]}" -flto -c -o app.o
  "$GCC" -O2 -flto -Werror app.o -o app
}

@test "nor does a static function that our inlining leaves one cold caller" {
  program '' static 'if (width > 8) ((char *)where)[20] = 1;'
  sed -i -e 's/int mode/void *where/; s/return callee(x, 1)/char large[64]; return callee(x, large) + first(large)/' \
    -e 's/return callee(x, width)/char small[8]; return callee(x, small) + first(small)/' \
    -e 's/other(i)/(noise ? other(i) : 0)/' app.c
  train app.prof -Wall -Werror app.c
  optimize app.prof -Wall -Werror app.c -o app
  run -1 grep callee <(nm app)
}

@test "real faults in a hot function and in its caller are still warned of, once" {
  train app.prof -DFAULT -w "$PROGRAMS/warnings.c"
  run -0 optimize app.prof -DFAULT -Warray-bounds -c "$PROGRAMS/warnings.c"
  equals "$(grep -o 'warning: array subscript .' <<<"$output" | sort | xargs)" \
    "warning: array subscript 3 warning: array subscript 5"
}

@test "silenced statements keep their lines and columns in the debug information" {
  train app.prof "$PROGRAMS/warnings.c"
  optimize app.prof -g "$PROGRAMS/warnings.c" -o app
  local line
  line=$(grep -n 'const int index = helper' "$PROGRAMS/warnings.c" | cut -d: -f1)
  contains "$(readelf --debug-dump=info app | grep -A1 -E "call_line *: $line$" | xargs)" "call_column : 23"
}

@test "a function that is reached through an asm label, or behind a wrapper of its name, is hot" {
  program '' '__attribute__((noinline))' ''
  sed -i -e '1a unsigned alias(unsigned, int) __asm__("callee");' -e 's/return callee(/return alias(/' app.c
  train app.prof app.c
  optimize app.prof -c app.c
  equals "$(section_of app.o callee)" .text.hot
  sed -i -e 's/unsigned callee(/unsigned alias(/; s/return alias(/return callee(/' \
    -e '2a extern inline __attribute__((gnu_inline, always_inline)) unsigned callee(unsigned x, int m) { return m ? alias(x, m) : 0; }' app.c
  train app.prof app.c
  optimize app.prof -c app.c
  equals "$(section_of app.o callee)" .text.hot
}

@test "no variadic call is promoted, in its unit or at link time" {
  cat >lib.cc <<'END'
struct A { virtual ~A() {} long a = 1; };
struct B { virtual int f(int, ...) = 0; };
#ifndef USER
struct C : A, B { int f(int n, ...) override { return n + a; } };
struct D : B { int f(int n, ...) override { return n; } };
B *make(int kind) { return kind > 1 ? static_cast<B *>(new C) : new D; }
#endif
END
  cat >app.cc <<'END'
#define USER
#include "lib.cc"
B *make(int);
int main(int argc, char **) {
  B *one = make(argc + 1), *two = make(argc);
  int sum = 0;
  for (int i = 0; i < 20000; i++)
    sum += one->f(i, 2) - two->f(i, 3.0);
  return sum != 20000;
}
END
  train app.prof app.cc lib.cc
  optimize app.prof app.cc lib.cc -flto -fdump-ipa-profile_estimate -o app
  ./app
  run -1 grep "Indirect call -> direct call" app*profile_estimate
}
