#!/usr/bin/env bats
# A cross compiler, whose programs run under qemu-user.  Run by scripts/check-compilers.
load ../../common
load ../builds

TARGET=$("$GCC" -dumpmachine)
EMULATE=("qemu-${TARGET%%-*}" -L "/usr/$TARGET")

# round_trip SOURCE FLAG...: the counts are this machine's own, and the optimised program agrees.
round_trip() {
  local source=$ROOT/testsuite/plugin/programs/$1 expected
  shift
  expected=$(GCC=gcc GXX=g++ BUILD=$CSSPGO_SYSTEM_BUILD train native.prof "$source" "$@")
  with_plugin -O2 "$ARG-instrument" "$source" "$@" -L"$BUILD" -lcsspgo-rt -o trainer
  equals "$(profgen-lite record -o cross.prof -- "${EMULATE[@]}" ./trainer)" "$expected"
  equals "$(profgen-lite show --summary --json cross.prof | jq -c '[.functions, .total_count]')" \
    "$(profgen-lite show --summary --json native.prof | jq -c '[.functions, .total_count]')"
  optimize cross.prof "$ARG-max-stale=0" "$source" "$@" -c -o app.o
  [[ $* == *-flto* ]] || is_optimized app.o
  optimize cross.prof "$source" "$@" -o app
  equals "$("${EMULATE[@]}" ./app)" "$expected"
}

@test "C" {
  round_trip server.c
  round_trip dispatch.c
}

@test "C++" {
  round_trip virtual.cc
}

@test "link-time optimisation" {
  round_trip two_callers.c -flto
}
