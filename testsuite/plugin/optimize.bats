#!/usr/bin/env bats
# What the counts do to the machine code.
load ../common
load code

# build PROGRAM FLAG...: train on PROGRAM, and leave the result in ./app with the reasons in ./notes.
build() {
  local source=$PROGRAMS/$1
  shift
  train app.prof "$source" "$@" >expected
  rebuild "$source" "$@"
  equals "$(./app)" "$(cat expected)"
}

rebuild() {
  rm -f notes
  optimize app.prof "$@" -fopt-info-inline-all=notes -o app
}

each_caller_has_its_own_layout() {
  equals "$(calls_in app from_a.cold) $(calls_in app from_b.cold)" "right left"
}

@test "hot functions, cold functions and cold blocks go to their sections" {
  build two_callers.c
  optimize app.prof -c "$PROGRAMS/two_callers.c" -o app.o
  equals "$(section_of app.o from_a)" .text.hot
  equals "$(section_of app.o never_run)" .text.unlikely
  equals "$(calls_in app main.cold)" never_run
}

@test "partial-training leaves what never ran to be optimised normally" {
  build two_callers.c
  optimize app.prof "$ARG-partial-training" -c "$PROGRAMS/two_callers.c" -o app.o
  equals "$(section_of app.o from_a)" .text.hot
  equals "$(section_of app.o never_run)" .text
  equals "$(section_of app.o from_a.cold)" ""
}

@test "hot functions come out hottest first" {
  build server.c
  equals "$(nm -n app | grep -owE 'serve|parse' | xargs)" "serve parse"
}

@test "a function is ranked by the work that is inlined into it, by the plan or by GCC" {
  cat >ranks.c <<'END'
volatile unsigned port;
#define STEP if (x & port) port = x += x >> 3;
#define STEPS STEP STEP STEP STEP STEP STEP STEP STEP
__attribute__((noipa)) void middling(unsigned x) { STEPS }
static void kernel(unsigned x) { STEPS STEPS STEPS }
__attribute__((noipa)) void light(unsigned x) { kernel(x); }
int main(void) { for (int i = 0; i < 50000; i++) light(i), middling(i); }
END
  train app.prof ranks.c
  for flag in "$ARG-contexts=on" "$ARG-contexts=early" -flto; do
    optimize app.prof "$flag" "$ARG-disable=function-order" ranks.c -o app
    equals "$(nm -nj app | grep -xE 'light|middling|kernel' | xargs)" "light middling"
  done
}

@test "a function with computed gotos has a cold part, unless it subtracts its labels" {
  cat >labels.c <<'END'
volatile unsigned port;
__attribute__((noipa)) void interpret(int step) {
  static const TYPE steps[] = {ENTRY(stop), ENTRY(rare), ENTRY(usual)};
  goto *TARGET(steps[step]);
usual:
  port++;
  goto *TARGET(steps[port % 9 ? 2 : step - 2]);
rare:
  port = port * 3 + CODE;
  goto *TARGET(steps[port % 2]);
stop:;
}
int main(void) { for (int i = 0; i < 1000; i++) interpret(2); }
END
  cold_part_is() {
    train app.prof labels.c "${@:2}"
    optimize app.prof -c labels.c "${@:2}"
    equals "$(section_of labels.o interpret.cold)" "$1"
  }
  local addresses=('-DTYPE=void *const' '-DENTRY(l)=&&l' '-DTARGET(e)=e')
  cold_part_is .text.unlikely "${addresses[@]}" -DCODE=1
  cold_part_is "" "${addresses[@]}" '-DCODE=(&&rare - &&usual)'
  cold_part_is "" -DTYPE=int '-DENTRY(l)=&&l - &&usual' '-DTARGET(e)=(&&usual + e)' -DCODE=1
}

@test "a hot loop is vectorised and unrolled, and one that never ran is not" {
  cat >loops.c <<'END'
__attribute__((noipa)) void hot(int *a, int n) { for (int i = 0; i < n; i++) a[i] += i; }
__attribute__((noipa)) void idle(int *a, int n) { for (int i = 0; i < n; i++) a[i] += i; }
int data[1000];
int main(void) { for (int i = 0; i < 100; i++) hot(data, 1000); }
END
  train app.prof loops.c
  run -0 optimize app.prof -fopt-info-vec -fopt-info-loop -c loops.c
  grep -E '^loops.c:1:.*loop vectorized' <<<"$output"
  grep -E '^loops.c:1:.*loop.* unrolled' <<<"$output"
  [[ $output != *loops.c:2:* ]]
  run -0 optimize app.prof -fopt-info-vec -fno-tree-vectorize -c loops.c
  equals "$output" ""
}

@test "a new function that is called once is not optimised for size" {
  cat >loops.c <<'END'
int data[1000];
__attribute__((noipa)) void old(int *a, int n) { for (int i = 0; i < n; i++) a[i] += i; }
#ifdef EDITED
__attribute__((noipa)) void new(int *a, int n) { for (int i = 0; i < n; i++) a[i] ^= i / 7; }
#endif
int main(void) {
  for (int i = 0; i < 20000; i++) old(data, 1000);
#ifdef EDITED
  new(data, 1000);
#endif
}
END
  train app.prof loops.c
  run -0 optimize app.prof -DEDITED -fopt-info-vec -c loops.c
  grep -E '^loops.c:4:.*loop vectorized' <<<"$output"
}

@test "a function that GCC inlines early gets each caller's counts" {
  build two_callers.c '-DATTRIBUTES=static inline __attribute__((always_inline))'
  each_caller_has_its_own_layout
}

@test "a hot context is inlined with its own counts, also after an edit and under -flto" {
  build two_callers.c -DPADDING
  each_caller_has_its_own_layout
  contains "$(cat notes)" "inlined context [from_a:2 @ choose] (100000 calls"
  rebuild "$PROGRAMS/two_callers.c" -DPADDING -DEDITED
  each_caller_has_its_own_layout
  rebuild "$PROGRAMS/two_callers.c" -DPADDING -DEDITED -flto
  each_caller_has_its_own_layout
}

@test "with average counts the same inlining gives both callers one layout" {
  build two_callers.c -DPADDING
  rebuild "$PROGRAMS/two_callers.c" -DPADDING "$ARG-contexts=average"
  equals "$(calls_in app from_a), $(calls_in app from_b)" "left right, left right"
}

@test "a function that cannot be inlined gets a clone for the caller that differs" {
  build two_callers.c -DPADDING -DHUGE_FRAME
  contains "$(cat notes)" "the stack frame would grow too much"
  contains "$(cat notes)" "made a clone for context"
  [ "$(calls_in app from_a)" != "$(calls_in app from_b)" ]
}

@test "noinline, noipa, interposition, -fno-inline and -Os are respected" {
  build two_callers.c -DPADDING
  while IFS='|' read -r reason flag other; do
    rebuild "$PROGRAMS/two_callers.c" -DPADDING "$flag" ${other:+"$other"}
    contains "$(cat notes)" "$reason"
    equals "$(calls_in app from_a)" choose
  done <<'END'
the callee is noinline|-DATTRIBUTES=static __attribute__((noinline))
the callee is no|-DATTRIBUTES=static __attribute__((noipa))
the callee can be interposed|-DATTRIBUTES=__attribute__((weak))
the callee can be interposed|-DATTRIBUTES=|-fPIC
inlining is turned off|-fno-inline
not optimised for speed|-Os
END
}

@test "debug information shows an inlined context as its function, and -g changes no code" {
  build two_callers.c -DPADDING -g
  local address
  address=$(objdump -d --disassemble=from_a app | sed -nE 's/^ *([0-9a-f]+):.*<left>$/\1/p')
  equals "$(addr2line -fie app "$address" | sed -n '1p;3p' | xargs)" "choose from_a"
  optimize app.prof -DPADDING -fcompare-debug -c "$PROGRAMS/two_callers.c"
}

@test "an indirect call's two hot targets are promoted, and its rare one still runs" {
  build dispatch.c
  equals "$(grep -o 'promoted indirect call \[.*\]' notes | xargs)" \
    "promoted indirect call [run:2 @ twice] promoted indirect call [run:2 @ thrice]"
}

@test "a virtual call is promoted to each context's own target, through a thunk too" {
  build virtual.cc
  equals "$(grep -c 'promoted indirect call' notes)" 2
  grep -E 'promoted indirect call \[squares:.* @ _ZNK6Square4areaEj\]' notes
  grep -E 'promoted indirect call \[circles:.* @ _ZNK6Circle4areaEj\]' notes
}

@test "-flto promotes a call into another unit, with or without the plugin at link time" {
  cp "$PROGRAMS/dispatch.c" targets.c
  cp "$PROGRAMS/dispatch.c" caller.c
  sed -i '1i #define PART 1' targets.c
  sed -i '1i #define PART 2' caller.c
  train app.prof targets.c caller.c >expected
  optimize app.prof -flto -c targets.c caller.c
  optimize app.prof -flto targets.o caller.o -o with
  "$GCC" -O2 -fchecking -flto targets.o caller.o -o without
  for program in with without; do
    equals "$(./$program)" "$(cat expected)"
    objdump -d --disassemble=run $program | grep -q '<twice>'
  done
}

@test "a structure that is passed on by value survives a callee that turns out const" {
  echo '__attribute__((noinline)) int width(const unsigned char *id) { return *id * 8; }' >width.c
  cat >caller.c <<'END'
struct kind { unsigned char id; };
struct bound { char unused; struct kind kind; };
int wide;
volatile unsigned char seven = 7;
__attribute__((pure)) int width(const unsigned char *id);
__attribute__((noinline, noclone)) int is_wide(struct kind kind) { return width(&kind.id) == 56; }
__attribute__((noinline, noclone)) void test(const struct bound *bound) { if (is_wide(bound->kind)) wide++; }
int main(void) { struct bound made = {0, {seven}}; test(&made); return !wide; }
END
  train app.prof caller.c width.c
  optimize app.prof -flto -c caller.c width.c
  "$GCC" -O2 -flto caller.o width.o -o app
  ./app
}
