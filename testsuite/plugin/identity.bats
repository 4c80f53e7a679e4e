#!/usr/bin/env bats
# Which records belong to a unit.
load ../common
load code
load rebase

# util FOLDER NAME: FOLDER/util.c defines NAME, and a static function that every such file has.
util() {
  mkdir -p "$1"
  cat >"$1/util.c" <<END
static __attribute__((noinline)) int helper(int n) { return n % 7 ? n : 1; }
int $2(int n) { return helper(n) + ${3:-1}; }
END
}

train_two_utils() {
  util a hot 'n * n'
  util b idle '(n > 3 ? n / 3 : -n)'
  cat >main.c <<'END'
int hot(int), idle(int);
int main(int argc, char **argv) {
  int sum = 0;
  for (int i = 0; i < 1000; i++) sum += argc > 5 ? idle(i) : hot(i);
  return sum == 1;
}
END
  train app.prof main.c a/util.c b/util.c
}

# report_of COMPILER-ARGUMENT...
report_of() {
  optimize "$BATS_TEST_TMPDIR/app.prof" "$ARG-report-staleness" -c "$@" -o out.o 2>&1
}

is_unprofiled() {
  [[ $1 != *[1-9]* ]] || equals "$1" "a report of zeros"
}

@test "two files called util.c keep their own counts, from any folder" {
  train_two_utils
  mkdir elsewhere
  cp -r a b elsewhere
  for place in .:a/util.c:b/util.c "elsewhere:$PWD/elsewhere/a/util.c:$PWD/elsewhere/b/util.c"; do
    IFS=: read -r folder hot idle <<<"$place"
    (cd "$folder" && contains "$(report_of "$hot")" "(0/2) of functions' profile")
    equals "$(section_of "$folder/out.o" helper)" .text.hot
    (cd "$folder" && is_unprofiled "$(report_of "$idle" | cut -d' ' -f2-)")
    equals "$(section_of "$folder/out.o" helper)" .text.unlikely
  done
  (cd a && report_of util.c)
  (cd b && report_of util.c)
  equals "$(section_of a/out.o helper) $(section_of b/out.o helper)" ".text.hot .text.unlikely"
}

@test "a unit is recognised when its file or its symbols are renamed" {
  train_two_utils
  cp b/util.c spare.c
  report_of spare.c
  equals "$(section_of out.o helper)" .text.unlikely
  util a warm 'n * n'
  contains "$(report_of a/util.c)" "1 function"
  equals "$(section_of out.o warm) $(section_of out.o helper)" ".text.hot .text.hot"
}

@test "a function keeps its counts when it moves to another file with its static helper" {
  train_two_utils
  cat a/util.c main.c >joined.c
  rebase app.prof joined.c
  equals "$(entries_of main) $(entries_of hot) $(entries_of helper)" "1 1000 1000"
}

@test "another program's main is unprofiled, even in a file of the same name" {
  train_two_utils
  echo 'int puts(const char *); int main(void) { return puts("probe") < 0; }' >conftest.c
  mkdir tool
  cp conftest.c tool/main.c
  is_unprofiled "$(report_of conftest.c "$ARG-max-stale=0")"
  is_unprofiled "$(report_of tool/main.c "$ARG-max-stale=0")"
}

@test "a program of one file is recognised under a new file name" {
  train app.prof "$PROGRAMS/edits.c"
  cp "$PROGRAMS/edits.c" renamed.c
  rebase app.prof renamed.c -DNEW_WRAPPER -DNEW_GUARD
  equals "$(entries_of main) $(entries_of classify)" "1 20000"
}

@test "an inline function that several units use is counted once" {
  echo 'inline int twice(int n) { return n % 3 ? 2 * n : 0; }' >twice.h
  for name in one two; do
    echo "#include \"twice.h\"
int $name() { int sum = 0; for (int i = 0; i < 500; i++) sum += twice(i); return sum; }" >$name.cc
  done
  echo 'int one(), two(); int main() { return one() != two(); }' >main.cc
  train app.prof main.cc one.cc two.cc
  equals "$(entries_of _Z5twicei app.prof)" 1000
  sed -i 's/{ return/{ if (n < 0) __builtin_abort(); return/' twice.h
  rebase app.prof main.cc one.cc two.cc
  equals "$(entries_of _Z5twicei)" 1000
}

@test "assert and __LINE__ may move, at any level of optimisation" {
  cat >body <<'END'
#include <assert.h>
int last;
static void mark(int line) { last = line; }
int main(int argc, char **argv) {
  for (int i = 0; i < 100; i++) {
    assert(i + argc > 0);
    mark(__LINE__);
    last += __LINE__ + 1;
  }
}
END
  cp body app.c
  train app.prof app.c
  mkdir moved
  { yes '' | head -n 321 && sed 's/^    /\n\n/' body; } >moved/app.c
  for flags in -O3 -g -O1; do
    rebase app.prof moved/app.c $flags
    contains "$(cat report)" "(0/2) of functions' profile are invalid"
    equals "$(counts_of main)" "$(counts_of main app.prof)"
  done
}

@test "of several stored versions the nearest is taken" {
  train old.prof "$PROGRAMS/edits.c"
  train new.prof "$PROGRAMS/edits.c" -DEXTRACTED -DNEW_CALL
  profgen-lite merge -o both.prof old.prof new.prof
  rebase both.prof "$PROGRAMS/edits.c" -DEXTRACTED -DNEW_CALL
  contains "$(cat report)" "are invalid and (0/"
  equals "$(counts_of run)" "$(counts_of run new.prof)"
}

@test "a function that moved away does not leave its record to a new one like it" {
  local body='(int n) { int sum = 0; while (n) { sum += n % 3 ? n : 1; n /= 2; } return sum; }'
  local main='int main(void) { int sum = 0; for (int i = 0; i < 100; i++) sum += moved(i); return !sum; }'
  printf '%s\n' "int moved$body" "$main" >app.c
  train app.prof app.c
  printf '%s\n' "int moved(int);" "int added$body" "$main" >app.c
  echo "int moved$body" >other.c
  rebase app.prof app.c other.c
  equals "$(entries_of moved) $(entries_of added)" "100 0"
}

@test "a new lambda in one function leaves alone those of functions whose names end alike" {
  cat >app.cc <<'END'
volatile int sink;
void run(int n) {
#ifdef ADDED
  [](int x) { sink = x ^ 77; }(n);
#endif
  [](int x) { for (int i = 0; i < x; i++) if (i % 3) sink = i; }(n);
}
void rerun(int n) { [](int x) { while (x--) if (x & 8) sink = 5; }(n); }
namespace other { void run(int n) { [](int x) { do sink = x / 3; while (x -= 2); }(n); } }
int main() { run(100); rerun(1000); other::run(500); }
END
  train app.prof app.cc
  rebase app.prof app.cc -DADDED
  contains "$(cat report)" "1 function was matched under a new name, and (0/"
}

@test "all versions of a function follow it to a unit that no longer calls it" {
  local others='void one(void) {} void two(void) {}'
  echo 'int helper(int); int main(void) { return helper(0); }' >app.c
  for factor in 2 300; do
    echo "$others int helper(int x) { return x * $factor; }" >lib.c
    train "$factor.prof" app.c lib.c
  done
  echo 'int helper(int x) { return x; } int helper2(int); int main(void) { return helper2(0); }' >app.c
  echo "$others int helper2(int x) { return x & 5; }" >lib.c
  train today.prof app.c lib.c
  profgen-lite merge -o both.prof 2.prof 300.prof
  profgen-lite merge --onto today.prof -o rebased.prof both.prof
  equals "$(entries_of main) $(entries_of helper)" "2 2"
}
