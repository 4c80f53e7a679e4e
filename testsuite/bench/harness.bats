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

# The same program with a Makefile, an archive, a generator and a launcher.
write_own_case() {
  write_case
  mv 'my work/tiny' own
  cat >>own/case.sh <<'END'
LAUNCHER=twice
LONG=(300000)
build() {
  mkdir objects
  make -C objects -f "$SRC/Makefile" -j"$BUILD_JOBS" VPATH="$SRC"
  cp objects/app .
}
END
  # shellcheck disable=SC2016 # The launcher and make expand these.
  printf '#!/bin/sh\n"$@" && "$1" 10\n' >own/inputs/twice
  chmod +x own/inputs/twice
  for version in old new; do
    echo 'int main(void) { return __builtin_printf("int generated;") < 0; }' >own/$version/generator.c
    # shellcheck disable=SC2016
    printf '%s\n' 'app: table.o libmain.a; $(CC) $(LDFLAGS) $^ $(LIBS) -o $@' \
      'libmain.a: main.o; $(AR) rcs $@ $^' 'table.c: generator; ./generator >$@' \
      'generator: generator.o; $(CC) $(LDFLAGS) $^ $(LIBS) -o $@' >own/$version/Makefile
  done
}

# own_bench SETTING=VALUE...
own_bench() {
  [ -d own ] || write_own_case
  bench CASES=../own CSSPGO_CACHE="$PWD/cache" CSSPGO_BENCH_OUT="$PWD/out" "$@"
}

address_of_main() {
  nm "$1" | awk '$3 == "main" { print "0x" $1 }'
}

# cell ROW COLUMN, of the first table in $output that has the column.
cell() {
  awk -F' *\\| *' -v row="$1" -v column="$2" '
    $2 ~ /^(Variant|Training)$/ { for (i = 2; i < NF; i++) if ($i == column) wanted = i }
    wanted && $2 == row { print $wanted; exit }' <<<"$output"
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
  for variant in O2 whole; do
    PYTHONPATH=$ROOT/testsuite/bench python3 -B - "$GCC" "the output/tiny/$variant" <<'END'
import sys
from pathlib import Path
from harness.layouts import link_layout
for layout in (1, 3):
    link_layout(sys.argv[1], Path(sys.argv[2]), layout, Path.cwd() / f"layout-{layout}")
END
    equals $(($(address_of_main layout-3) - $(address_of_main layout-1))) 32
  done
}

@test "a case's own build gets every variant's flags and profile, and its cost of training is taken" {
  own_bench VARIANTS='gcc-tuned-lto stale' MEASURES='output time training'
  equals "$status" 0
  for variant in gcc-tuned-lto stale; do
    [[ $(cell $variant Time) =~ ^[0-9]+\.[0-9]{3}\ ±\  ]]
    equals "$(cell $variant 'Same output')" yes
    [[ $(cell $variant 'Link, MB') =~ ^[1-9][0-9]{0,2}$ ]]
    equals $(($(address_of_main out/own/$variant/layout-3) - $(address_of_main out/own/$variant/layout-1))) 32
  done
  contains "$(nm out/own/stale/app)" steps.cold
  [ -n "$(cell stale Plugin)" ]
  equals "$(cell instrumented Processes)" 2
  [[ $(cell instrumented 'Raw, MB') =~ [1-9] ]]
  [[ $(cell instrumented 'Left by the build, MB') =~ [1-9] ]]
  [[ $(cell gcc-instrumented 'Long run, s') =~ [1-9] ]]

  own_bench VARIANTS=O2 MEASURES=training CSSPGO_MEMORY_MB=0
  contains "$output" "- own: \`profgen-lite: warning: 2 of 2 processes used up their memory"
}

@test "a run resumes, and reports what it has with the gaps marked" {
  own_bench RESUME=1 VARIANTS=gcc-fresh MEASURES=time LAYOUTS=1
  own_bench RESUME=1 VARIANTS=gcc-fresh MEASURES=time
  equals "$stderr" "own: measuring time, layout 1, round 1"
  time=$(cell gcc-fresh Time)

  own_bench RESUME=1 BUILT_ONLY=1 VARIANTS='gcc-fresh fresh' MEASURES=size
  equals "$status $stderr" "0 "
  contains "$output" "| gcc-fresh | $time ("
  contains "$output" "| fresh | – | – |"

  echo 'int added;' >>own/new/main.c
  own_bench RESUME=1 VARIANTS=O2 MEASURES=size
  contains "$output" "| O2 | – ("
}

@test "a wrong variant is left out of the race, and a case may have no old version" {
  write_own_case
  echo FRESH_ONLY=1 >>own/case.sh
  rm -r own/old
  own_bench VARIANTS='wrong=O2,-DWRONG stale' MEASURES='output time'
  equals "$status" 1
  contains "$stderr" "wrong and O2 print different results"
  contains "$output" "| wrong | – ("
  [ -n "$(cell control Time)" ]
  [[ $output$stderr != *stale* ]]
}

@test "Clang's profiles reach ThinLTO, the context-sensitive one too" {
  own_bench VARIANTS='clang-fresh-lto clang-cs-lto' MEASURES=output
  equals "$status" 0
  equals "$(cell clang-cs-lto 'Same output')" yes
  contains "$(llvm-profdata-22 show --showcs --all-functions \
    out/own/llvm-of-clang-cs-instrumented/profile/app.profdata)" "main.c;steps"
}

@test "a peer that does not find its profile fails" {
  write_own_case
  sed -i 's/-C objects/-C objects-$$/; s/mkdir objects/mkdir objects-$$/; s|objects/app|objects-$$/app|' own/case.sh
  own_bench VARIANTS=gcc-fresh MEASURES=size WITHOUT_O2=1
  equals "$status" 1
  contains "$stderr" "GCC did not find its profile"
  [[ $stderr != *"building O2"* ]]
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
