#!/usr/bin/env bats
# Planning over the whole program, with the plugin on the link line of an -flto build.
load ../common
load code

OBJECTS=(a.o b.o choose.o main.o)

setup_file() {
  cd "$BATS_FILE_TMPDIR" || return
  cp "$PROGRAMS"/units/* .
  train app.prof ./*.c >expected
  optimize app.prof -flto -c ./*.c
}

setup() {
  cd "$BATS_TEST_TMPDIR" || return
  cp "$BATS_FILE_TMPDIR"/{*.[cho],app.prof,expected} .
}

# link_app ARGUMENT...: leave ./app, which must behave, with the reasons in ./notes.
link_app() {
  rm -f notes
  optimize app.prof -flto -fopt-info-inline-all=notes "$@" -o app
  equals "$(./app)" "$(cat expected)"
}

each_caller_has_its_own_layout() {
  equals "$(calls_in "${1:-app}" from_a.cold) $(calls_in "${1:-app}" from_b.cold)" "right left"
}

@test "a context is inlined across units with its own counts, and the link says so" {
  link_app "${OBJECTS[@]}"
  each_caller_has_its_own_layout
  contains "$(cat notes)" "inlined context [from_a:2 @ choose] (100000 calls"
  link_app "${OBJECTS[@]}" "$ARG-max-inline-insns=10"
  grep -E 'not inlining context \[from_a:2 @ choose\].*too large' notes
}

@test "so it is when the callee has changed" {
  optimize app.prof -flto -DEDITED -c choose.c
  "$GCC" -DEDITED ./*.c -o plain && ./plain >expected
  link_app "${OBJECTS[@]}"
  each_caller_has_its_own_layout
}

# move_choose FILE: take that function out of choose.c, and add it to FILE.
move_choose() {
  { echo '#include "units.h"' && sed -n '/^void choose/,/^}/p' choose.c; } >moved
  sed -i '/^void choose/,/^}/d' choose.c
  cat moved >>"$1"
}

@test "so it is when the callee has moved to a new file and has a new name" {
  move_choose pick.c
  sed -i 's/\bchoose\b/pick/' ./*.[ch]
  link_app ./*.c
  each_caller_has_its_own_layout
}

@test "so it is when files are split and merged" {
  move_choose split.c
  cat a.c main.c >merged.c
  link_app merged.c b.c choose.c split.c
  each_caller_has_its_own_layout
}

@test "so it is when a helper is pulled out into another unit" {
  sed -i '/^  if (side)/,/right();/c extern void branch(int side); branch(side);' choose.c
  echo '#include "units.h"
    void branch(int side) { if (side) left(); else right(); }' >helper.c
  link_app ./*.c
  each_caller_has_its_own_layout
}

@test "a callee loses the counts of a call that another unit has removed" {
  sed -i '/^  choose(side);/d' b.c
  sed -i 's/^void choose/__attribute__((noinline)) &/' choose.c
  "$GCC" ./*.c -o plain && ./plain >expected
  link_app ./*.c
  equals "$(calls_in app choose), $(calls_in app choose.cold)" "left, right"
}

@test "static namesakes in two other units are both promoted and inlined" {
  link_app "${OBJECTS[@]}"
  equals "$(grep -c 'promoted indirect call \[dispatch:2 @ handle' notes)" 2
  grep -E 'inlined context \[dispatch:2 @ handle.*\(40000 calls' notes
  grep -E 'inlined context \[dispatch:2 @ handle.*\(60000 calls' notes
  equals "$(calls_in app dispatch)" ""
}

@test "units whose options differ are kept apart, unless they only spell out what a profile sets" {
  optimize app.prof -flto -funroll-loops -ftree-vectorize -c choose.c
  link_app "${OBJECTS[@]}"
  each_caller_has_its_own_layout
  optimize app.prof -flto -fstack-protector-all -c choose.c
  link_app "${OBJECTS[@]}"
  grep -E 'from_a:2 @ choose.*different options' notes
}

@test "every linker and every kind of partitioning gets the plan" {
  for flag in -fuse-ld={bfd,gold} -flto-partition={none,one,max,1to1} -g; do
    link_app "${OBJECTS[@]}" "$flag"
    each_caller_has_its_own_layout
  done
}

@test "mold gets the plan" {
  "$GCC" -flto -fuse-ld=mold ./*.c -o plain || skip "this GCC cannot link -flto with mold"
  link_app "${OBJECTS[@]}" -fuse-ld=mold
  each_caller_has_its_own_layout
}

@test "the program is the same bytes for any number of jobs" {
  printf "all:\n\t+\$(COMMAND)\n" >Makefile
  for jobs in 1 3 auto jobserver; do
    make -s -j2 COMMAND="$GCC -O2 -fplugin=$BUILD/csspgo.so $ARG-profile=app.prof \
      -flto=$jobs -flto-partition=max ${OBJECTS[*]} -o app"
    mv app "app-$jobs"
    cmp app-1 "app-$jobs"
  done
  each_caller_has_its_own_layout app-1
}

@test "members of an archive, and fat objects, are planned for" {
  optimize app.prof -flto -ffat-lto-objects -c choose.c
  "$(beside_gcc gcc-ar)" rc libparts.a a.o b.o choose.o
  link_app main.o libparts.a
  each_caller_has_its_own_layout
  "$GCC" -fno-lto -fno-use-linker-plugin a.c b.c main.c choose.o -o unplanned
  equals "$(./unplanned)" "$(cat expected)"
}

@test "a shared library is planned by itself, and what can be interposed is left" {
  optimize app.prof -flto -fPIC -shared a.c b.c choose.c -o libparts.so
  equals "$(calls_in libparts.so from_a)" choose@plt
  optimize app.prof -flto -fPIC -fno-semantic-interposition -shared a.c b.c choose.c -o libparts.so
  equals "$(calls_in libparts.so from_a.cold)" right@plt
  link_app main.o -L. -lparts "-Wl,-rpath,$PWD"
}

@test "an object built without the plugin, or with another profile, keeps its own counts" {
  "$GCC" -O2 -flto -c b.c
  link_app "${OBJECTS[@]}"
  contains "$(cat notes)" "not planning for b.o: it was compiled without the plugin"
  equals "$(calls_in app from_a.cold)" right

  profgen-lite merge -o twice.prof app.prof app.prof
  optimize twice.prof -flto -c b.c
  link_app "${OBJECTS[@]}"
  contains "$(cat notes)" "not planning for b.o: it was compiled with another profile"
  equals "$(calls_in app from_a.cold)" right
}

@test "a function whose only hot caller was built without the plugin is not made cold" {
  "$GCC" -O2 -c b.c
  link_app "${OBJECTS[@]}" -ffunction-sections -Wl,-Map=map
  grep -E '^ \.text\.hot\.choose' map
}

@test "the plugin alone on the link line goes by the compiles' options, from any folder" {
  mkdir elsewhere && cd elsewhere
  with_plugin -O2 -flto "${OBJECTS[@]/#/../}" -o app
  each_caller_has_its_own_layout
  (cd .. && optimize app.prof -flto "$ARG-max-inline-insns=10" -c ./*.c)
  with_plugin -O2 -flto "${OBJECTS[@]/#/../}" -fopt-info-inline-missed=notes -o app
  grep -E 'not inlining context \[from_a:2 @ choose\].*too large' notes
  with_plugin -O2 -flto "${OBJECTS[@]/#/../}" "$ARG-max-inline-insns=1000" -o app
  each_caller_has_its_own_layout
}

@test "a link that lacks the plugin, the profile or a final step still works" {
  "$GCC" -O2 -fchecking -flto "${OBJECTS[@]}" -o app
  equals "$(./app)" "$(cat expected)"

  mv app.prof moved.prof
  "$GCC" -O2 -flto -fplugin="$BUILD/csspgo.so" "$ARG-profile=moved.prof" -c ./*.c
  mv moved.prof app.prof
  run -0 optimize moved.prof -flto -Werror -fopt-info-inline-missed=notes "${OBJECTS[@]}" -o app
  equals "$output" ""
  contains "$(cat notes)" "not planning for a.o: its profile has moved or changed since"
  equals "$(./app)" "$(cat expected)"

  optimize app.prof -flto -r a.o choose.o -o both.o
  link_app both.o b.o main.o
}

@test "a function that never ran is hot once another unit calls it from a hot loop" {
  echo 'OPAQUE unsigned digits(unsigned x) { unsigned n = 0; for (; x; x /= 10) n++; return n; }' \
    >>choose.c
  train app.prof ./*.c
  sed -i 's/^    from_b.*/& extern unsigned digits(unsigned); x += digits(x);/' main.c
  "$GCC" ./*.c -o plain && ./plain >expected
  link_app ./*.c -ffunction-sections -Wl,-Map=map
  grep -E '^ \.text\.hot\.digits' map
}

@test "what a unit's plan cloned is planned afresh, and gives the code of one unit" {
  cat a.c choose.c main.c >whole.c
  train app.prof whole.c b.c
  optimize app.prof -flto -fopt-info-inline=notes -c whole.c b.c
  contains "$(cat notes)" "inlined context [from_a:2 @ choose]"
  link_app whole.o b.o
  each_caller_has_its_own_layout
  mv app whole
  train app.prof a.c choose.c main.c b.c
  link_app a.c choose.c main.c b.c
  for function in from_a from_b; do
    equals "$(nm -S whole | awk -v name=$function '$4 == name { print $2 }')" \
      "$(nm -S app | awk -v name=$function '$4 == name { print $2 }')"
  done
}

@test "virtual calls are promoted by context across units, and inline functions are merged" {
  cat >shapes.h <<'END'
struct Shape { virtual unsigned area(unsigned) const = 0; };
struct Tagged { virtual int tag() const { return 1; } };
const Shape &square(), &circle();
inline unsigned measure(const Shape &shape, unsigned x) {
  for (unsigned i = 0; i < 2; i++)
    x += shape.area(x) % 1001 + x / 3 + x % 7;
  return x;
}
END
  cat >shapes.cc <<'END'
#include "shapes.h"
namespace {
struct Square : Shape { unsigned area(unsigned x) const override { return x * x; } };
struct Circle : Tagged, Shape { unsigned area(unsigned x) const override { return 3 * x * x; } };
}
[[gnu::noipa]] const Shape &square() { static Square one; return one; }
[[gnu::noipa]] const Shape &circle() { static Circle one; return one; }
[[gnu::noipa]] unsigned circles(unsigned x) { return measure(circle(), x); }
END
  cat >user.cc <<'END'
#include "shapes.h"
#include <cstdio>
unsigned circles(unsigned);
[[gnu::noipa]] unsigned squares(unsigned x) { return measure(square(), x); }
int main() {
  unsigned x = 1;
  for (int i = 0; i < 100000; i++)
    x = circles(squares(x));
  std::printf("%u\n", x);
}
END
  train app.prof shapes.cc user.cc >expected
  optimize app.prof -flto -c shapes.cc user.cc
  "$GXX" -O2 -flto -fchecking -fplugin="$BUILD/csspgo.so" "$ARG-profile=app.prof" \
    -fopt-info-inline=notes shapes.o user.o -o app
  equals "$(./app)" "$(cat expected)"
  grep -E 'inlined context \[_Z7squaresj:.*measure.* @ .*Square4areaEj\] \(200000' notes
  run -1 grep -E 'promoted indirect call \[_Z7squaresj:.*Circle' notes
}

@test "a function that GCC has split is inlined whole where its part is hot" {
  cat >split.c <<'END'
#include "units.h"
void guarded(int on, int side) {
  if (!on)
    return;
  TIMES_4(TIMES_4(TIMES_4(sink++;)))
  if (side)
    left();
  else
    right();
}
END
  cat >user.c <<'END'
#include "units.h"
#include <stdio.h>
void guarded(int on, int side);
OPAQUE void from_a(int on) { guarded(on, on); sink++; }
OPAQUE void from_b(int on) { guarded(on, !on); sink++; }
OPAQUE void idle(int on) { guarded(on, on); sink++; }
int main(void) {
  for (int i = 0; i < 500000; i++)
    i % 5 == 0 ? from_a(1) : i % 5 == 1 ? from_b(1) : idle(0);
  printf("%u\n", sink);
}
END
  train app.prof split.c user.c choose.c >expected
  optimize app.prof -flto -fdump-tree-all -c split.c
  grep -q 'Splitting function' ./*.feedback_fnsplit*
  link_app split.o user.c choose.c
  equals "$(calls_in app from_a), $(calls_in app from_b), $(calls_in app idle)" "left, right, "
}

@test "a clone that GCC specialises for a constant and inlines twice keeps its body" {
  cat >inner.c <<'END'
int inner(const int *keys, int count) {
  int sum = 0;
  for (int i = 0; i < count; i++)
    sum += keys[i] / count + (count > 2 ? keys[i] % (count + i) : keys[i + 1] / (count + 7));
  return sum;
}
END
  cat >outer.c <<'END'
#include <stdio.h>
int inner(const int *keys, int count);
int keys[8] = {5, 6, 7, 8, 9};
volatile int sink, three = 3;
__attribute__((noinline)) int outer(int count) { return inner(keys + (sink & 1), count) + sink / count; }
int main(void) {
  for (int i = 0; i < 100000; i++)
    sink = (outer(1) + outer(three) + outer(three)) & 63;
  printf("%d\n", sink);
}
END
  train app.prof inner.c outer.c >expected
  link_app inner.c outer.c --param=ipa-cp-eval-threshold=1
  contains "$(nm app)" outer.constprop
  equals "$(calls_in app outer)" ""
}
