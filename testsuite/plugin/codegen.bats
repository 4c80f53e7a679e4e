#!/usr/bin/env bats
# What the counts do after inlining.  Each test shows its technique against `disable`.
load ../common
load code

setup_file() {
  cd "$BATS_FILE_TMPDIR" || return
  cp "$PROGRAMS/codegen.c" app.c
  train app.prof app.c >expected
}

setup() {
  cd "$BATS_TEST_TMPDIR" || return
  cp "$BATS_FILE_TMPDIR"/{app.c,app.prof,expected} .
}

# build_both TECHNIQUE [FLAG...]: leave ./with and ./without, which must behave.
build_both() {
  optimize app.prof app.c "${@:2}" -o with
  optimize app.prof app.c "${@:2}" "$ARG-disable=$1" -o without
  equals "$(./with) $(./without)" "$(cat expected) $(cat expected)"
}

# code_of PROGRAM FUNCTION
code_of() {
  objdump -d --no-show-raw-insn --disassemble="$2" "$1" | sed -n 's/^ *[0-9a-f]*:\t//p'
}

# worst_mismatch DUMP FUNCTION: the most that a block's count differs from what enters it.
worst_mismatch() {
  awk -v name="$2" 'function close_block(    off) {
      off = count > entering ? count - entering : entering - count
      if (off > worst) worst = off
      count = entering = 0
    }
    /^;; Function/ { inside = $3 == name }
    inside && /^;; +basic block 2,/ { worst = count = entering = 0 } # Only its last listing counts.
    inside && /^;; +basic block/ { close_block(); blocks++; match($0, /count [0-9]+/); count = substr($0, RSTART + 6) + 0; is_pred = 1 }
    /^;; +succ:/ { is_pred = 0 }
    inside && is_pred && match($0, /count:[0-9]+/) { entering += substr($0, RSTART + 6) }
    END { close_block(); print blocks ? worst + 0 : "no blocks" }' "$1"
}

needs_x86() {
  [[ $("$GCC" -dumpmachine) == x86_64* ]] || skip "this reads x86-64 code"
}

# These may weigh a call-saved register, and align a small loop, by themselves.
is_recent_gcc() {
  [ "$("$GCC" -dumpversion | cut -d. -f1)" -ge 14 ]
}

@test "the tests and the table of a lowered switch get their counts" {
  local dump=(-fdump-tree-all-blocks-details "$ARG-disable=switch-peeling")
  build_both count-repair "${dump[@]}"
  [ "$(worst_mismatch with-*.switchlower dispatch)" -le 2 ]
  [ "$(worst_mismatch without-*.switchlower dispatch)" -gt 1000 ]
}

@test "a block that joins edges with equal arguments gets the counts of all of them" {
  cat >app.c <<'END'
volatile int sink;
__attribute__((noipa)) int kind(int turn) {
  int result = 5;
  if (turn < 0) sink = 1;
  else if (turn % 2) sink += 2;
  else if (turn % 3) sink ^= 3;
  else result = sink;
  return result * turn;
}
int main(void) { for (int i = 0; i < 60000; i++) sink = kind(i) & 1; }
END
  train app.prof app.c >expected
  build_both count-repair -fdump-tree-optimized-blocks-details
  [ "$(worst_mismatch with-*.optimized kind)" -le 2 ]
  [[ $("$GCC" -dumpversion) != 12* ]] || [ "$(worst_mismatch without-*.optimized kind)" -gt 1000 ]
}

@test "the case that takes most runs is tested first" {
  needs_x86
  build_both switch-peeling
  contains "$(code_of with dispatch | grep -m1 cmp)" 0x49
  [[ $(code_of without dispatch | grep -m1 cmp) != *0x49* ]]
}

@test "a block of 200 bytes is cleared by plain stores" {
  needs_x86
  build_both by-pieces -mtune=haswell
  run -1 grep -E 'rep|call|jmp' <(code_of with clear)
  code_of without clear | grep -E 'rep|call|jmp'
}

@test "an arm that takes two runs in five stays in line" {
  needs_x86
  build_both ext-tsp
  run -1 grep jmp <(code_of with sometimes)
  code_of without sometimes | grep jmp
}

@test "two nested tests keep their order and their own probabilities" {
  needs_x86
  build_both count-repair -fdump-tree-optimized
  run -1 grep ' & ' <(sed -n '/^;; Function both/,/^}/p' with-*.optimized)
  sed -n '/^;; Function both/,/^}/p' without-*.optimized | grep ' & '
  contains "$(code_of with both | grep -m1 cmp)" 0x3,
}

@test "a rare call makes the hot path save fewer registers" {
  needs_x86
  build_both range-splitting
  local pushes
  pushes=$(code_of with append | awk '/push/ { n++ } END { print n + 0 }')
  [ "$(code_of without append | grep -c push)" -gt "$pushes" ] || { is_recent_gcc && [ "$pushes" -le 1 ]; }
}

@test "values stay in registers around a rare call that may throw" {
  needs_x86
  local program=$PROGRAMS/rare_calls.cc adds_memory='addsd +[-0-9a-fx]*\(%r[sb]p\)'
  train app.prof "$program" >expected
  optimize app.prof "$program" -g -fcompare-debug -o with
  optimize app.prof "$program" "$ARG-disable=range-splitting" -o without
  equals "$(./with) $(./without)" "$(cat expected) $(cat expected)"
  code_of without walk | grep -E "$adds_memory"
  run -1 grep -E "$adds_memory" <(code_of with walk)
}

# lines_of_loop PROGRAM: how many cache lines the loop of `spin` touches.
lines_of_loop() {
  local end start
  read -r end start < <(objdump -d --no-show-raw-insn --disassemble=spin "$1" |
    awk '$2 == "jne" { start = $3; getline; print substr($1, 1, length($1) - 1), start; exit }')
  echo $(((16#$end - 1) / 64 - 16#$start / 64 + 1))
}

@test "a small hot loop lies in one cache line wherever it starts" {
  needs_x86
  local nops with="" without=""
  cat >app.c <<'END'
volatile int sink;
__attribute__((noipa)) void spin(long turns) {
  __asm__ volatile(".nops shift");
  sink = 0;
  do
    sink = 1, sink = 2, sink = 3;
  while (--turns);
}
int main(void) { spin(100000); }
END
  train app.prof app.c -Wa,--defsym=shift=1 >expected
  for nops in 1 17 33 49; do
    build_both alignment -fno-unroll-loops "-Wa,--defsym=shift=$nops"
    with+=$(lines_of_loop with) without+=$(lines_of_loop without)
  done
  equals "$with" 1111
  is_recent_gcc || contains "$without" 2
  run -1 grep 'p2align 6,,' <(optimize app.prof app.c -fno-align-loops -S -o -)
}

@test "at the link a function follows its main caller" {
  cat >app.c <<'END'
volatile int sink;
#define WORK(name, turns, rest) \
  __attribute__((noipa)) void name(void) { for (int i = 0; i < turns; i++) sink = i; rest; sink = 0; }
WORK(at_leaf, 900, )
WORK(at_other, 600, )
WORK(at_caller, 300, at_leaf())
int main(void) { for (int i = 0; i < 10; i++) at_caller(), at_other(); }
END
  train app.prof app.c >expected
  build_both function-order -flto
  contains "$(nm -n with | grep -o ' at_.*' | xargs)" "at_caller at_leaf"
  equals "$(nm -n without | grep -o ' at_.*' | xargs)" "at_leaf at_other at_caller"
}

@test "an -flto link uses the techniques that its units were compiled with" {
  needs_x86
  optimize app.prof -flto -c app.c -o with.o
  optimize app.prof -flto -c app.c "$ARG-disable=ext-tsp" "$ARG-disable=by-pieces" -o without.o
  with_plugin -O2 -flto with.o -o with
  with_plugin -O2 -flto without.o -o without
  run -1 grep jmp <(code_of with sometimes)
  code_of without sometimes | grep jmp
  contains "$(code_of without dispatch | grep -m1 cmp)" 0x49
}

@test "random hot code does what it does without a profile" {
  local seed flags=("" -g -flto "-fPIC -ftrapv")
  for seed in 1 2 3 4; do
    awk -v seed="$seed" -f "$PROGRAMS/hot_code.awk" >app.c
    "$GCC" app.c -o plain && ./plain >expected
    # shellcheck disable=SC2086
    train app.prof ${flags[seed - 1]} app.c >/dev/null
    # shellcheck disable=SC2086
    build_both all ${flags[seed - 1]}
    run -1 cmp -s <(code_of with main) <(code_of without main)
  done
  optimize app.prof -fPIC -ftrapv -g -fcompare-debug -c app.c
}
