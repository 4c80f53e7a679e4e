#!/usr/bin/env bats
# The look-ahead against what the processor really does.  STEPPED_SAMPLES makes it a long run.
load sampling

SAMPLES=${STEPPED_SAMPLES:-8}

# agrees COMMAND...: the branches are those of single-stepping and the stacks those of libgcc, and
# most samples reach their full length.
agrees() {
  local samples finished stacks branches
  STEP_CHECKER_SAMPLES=$SAMPLES LD_PRELOAD=$BUILD/step-checker.so "$@" >/dev/null 2>report || {
    cat report
    return 1
  }
  read -r _ samples _ finished _ stacks _ branches <report
  [ -z "${STEPPED_SAMPLES-}" ] || echo "# $1: $(cat report)" >&3
  ((samples >= 4 && finished * 2 > samples && stacks * 4 >= samples * 3 && branches > samples * 20))
}

@test "every kind of instruction, at every kind of optimisation" {
  local flags
  for flags in -O0 "-Os -fPIC" "-O3 -march=native -ffast-math"; do
    # shellcheck disable=SC2086 # A word list.
    "$GCC" $flags -D_GNU_SOURCE "$HERE/variety.c" -lm -o variety
    agrees ./variety
  done
}

@test "gzip" {
  seq 1000000 >numbers
  agrees gzip -c numbers
}

@test "sort" {
  seq 200000 >numbers
  agrees sort --parallel=1 --general-numeric-sort --reverse numbers
}

@test "the compiler" {
  "$GCC" -E -D_GNU_SOURCE "$HERE/faults.c" -o faults.i
  agrees "$("$GCC" -print-prog-name=cc1)" -quiet -O2 -fpreprocessed faults.i -o faults.s
}

@test "random bytes neither trap nor store" {
  "$BUILD/random-code" 1 $((SAMPLES * 20000))
}
