#!/usr/bin/env bats
# The benchmark's harness, on a user's own case.
source "$BATS_TEST_DIRNAME/../common.bash"

# Its checksum changes under -DWRONG, and the new version gains a guard.
write_case() {
  mkdir -p 'my work/tiny'/{old,new,inputs}
  cat >'my work/tiny/case.sh' <<'END'
ABOUT="Collatz steps"
TRAINING=(30000)
TIMING=(200000)
SHORT=(100)
END
  cat >'my work/tiny/old/main.c' <<'END'
#include <stdio.h>
#include <stdlib.h>
static __attribute__((noinline)) long next(long n) { return n % 2 ? 3 * n + 1 : n / 2; }
static __attribute__((noinline)) int steps(long n) {
  int count = 0;
  /* guard */
  for (; n > 1; n = next(n)) count++;
  return count;
}
int main(int argc, char **argv) {
  long total = 0;
#ifdef WRONG
  total++;
#endif
  for (long n = atol(argv[argc - 1]); n > 0; n--) total += steps(n);
  printf("%ld\n", total);
}
END
  sed 's|/\* guard \*/|if (n > 1L << 40) abort();|' 'my work/tiny/old/main.c' >'my work/tiny/new/main.c'
}

# bench SETTING=VALUE...
bench() {
  [ -d 'my work' ] || write_case
  run --separate-stderr env -C 'my work' CSSPGO_BUILD="$BUILD" CSSPGO_GCC="$GCC" \
    CSSPGO_CACHE="$PWD/the cache" CSSPGO_BENCH_OUT="$PWD/the output" CASES=./tiny JOBS=2 LAYOUTS=2 \
    ROUNDS=1 "$@" "$ROOT/testsuite/bench/run"
}

# cell ROW COLUMN, of the first table in $output.
cell() {
  awk -F' *\\| *' -v row="$1" -v column="$2" '
    $2 == "Variant" { for (i = 2; i < NF; i++) if ($i == column) wanted = i }
    $2 == row { print $wanted; exit }' <<<"$output"
}

# shellcheck disable=SC2154 # bats sets stderr.
@test "a user's case is built, raced and reported, and only what changed is built again" {
  bench VARIANTS='gcc-stale stale mine=O2,-O0' MEASURES='time overlap'
  equals "$status" 0
  for variant in control gcc-stale stale mine; do
    [[ $(cell $variant Time) =~ ^[0-9]+\.[0-9]{3}\ ±\  ]]
  done
  [[ $(cell stale Overlap) =~ ^(9.|100)\..%$ ]]
  [ "$(cell mine 'Text, KB')" != "$(cell O2 'Text, KB')" ]
  # To be fair, -fprofile-use must find its old profile for every function, static ones too.
  contains "$(cat 'the output/tiny/gcc-stale/.log')" "control flow of function 'steps' does not match"
  equals "$(grep -c Wmissing-profile 'the output/tiny/gcc-stale/.log')" 0

  echo 'int added;' >>'my work/tiny/new/main.c'
  bench VARIANTS='gcc-stale' MEASURES=size CSSPGO_BENCH_OUT="$PWD/another output"
  equals "$(grep -o 'building.*' <<<"$stderr" | sort | xargs)" "building O2 building gcc-stale"
}

@test "a variant that prints something else fails the run" {
  bench VARIANTS='wrong=O2,-DWRONG' MEASURES=time LAYOUTS=1
  equals "$status" 1
  contains "$stderr" "wrong and O2 print different results"
  equals "$(cell wrong Time | grep -c ±)" 0
}

@test "a variant that does not build is named, and the others are still reported" {
  bench VARIANTS='broken=O2,-fno-such-option' MEASURES=size
  equals "$status" 1
  contains "$stderr" "tiny: build variant broken"
  [ -n "$(cell O2 'Text, KB')" ]
}

@test "each layout moves the code by 16 bytes, also with -flto" {
  bench VARIANTS='whole=O2,-flto' MEASURES=size
  source "$ROOT/testsuite/bench/harness/measure.bash"
  for variant in O2 whole; do
    for layout in 1 3; do
      write_padding $layout
      "the output/tiny/$variant/relink" "$PWD/padding.o" -o "$PWD/app"
      address[layout]=0x$(nm app | awk '$3 == "main" { print $1 }')
    done
    equals $((address[3] - address[1])) 32
  done
}

@test "mistyped settings are refused" {
  for setting in VARIANTS=stael VARIANTS=fresh=O2,-O3 MEASURES=tmie ROUNDS=0 CASES=nowhere; do
    bench "$setting"
    equals "$status" 1
    word=${setting#*=}
    contains "$stderr" "'${word%=*}'"
  done
}

@test "the summary holds the targets against the pairs that gain" {
  # write_results NAME GCC-FRESH STALE
  write_results() {
    printf '%s\n' "case $1 " "variant "{O2,gcc-fresh,stale} "time O2 2 0" "time gcc-fresh $2 0" \
      "time stale $3 0" >"$1"
  }
  write_results a 1.6 1.68
  write_results b 1.8 1.76
  write_results c 1.99 2.2
  run -0 bench-report a b c
  contains "$output" "| | a | b | c (no gain) | Mean |"
  contains "$output" "gain | 80% | 120% |  | 100% | mean ≥ 95% | met |"
  contains "$output" "| 80% | 120% |  | 100% | each ≥ 85% | **missed** |"
  contains "$output" "| stale ÷ O2 | 0.840 | 0.880 | 1.100 | 0.933 | each ≤ 1 + noise | **missed** |"
  contains "$output" "| stale ÷ gcc-fresh | 1.050 | 0.978 | 1.106 | 1.013 | mean ≤ 1 | **missed** |"
}
