# shellcheck shell=bash
# What every bats file shares: the built product, the compiler under test, and a scratch folder.
bats_require_minimum_version 1.5.0

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
BUILD=${CSSPGO_BUILD:-$ROOT/build}
# shellcheck source=compiler.bash
source "$ROOT/testsuite/compiler.bash"
SHARED=$ROOT/../shared
ARG=-fplugin-arg-csspgo
export ROOT BUILD SHARED ARG PATH=$BUILD:$PATH LC_ALL=C

setup() {
  cd "$BATS_TEST_TMPDIR" || return
}

needs_shared() {
  [ -d "$SHARED" ] || skip "../shared is absent"
}

# The compiler for the files among the arguments, with the plugin loaded.
with_plugin() {
  local driver=$GCC
  [[ "$* " == *".cc "* ]] && driver=$GXX
  "$driver" -fchecking -fplugin="$BUILD/csspgo.so" "$@"
}

# train PROFILE COMPILER-ARGUMENT...: build ./trainer with counters, and record one run of it.
train() {
  local profile=$1
  shift
  with_plugin -O2 "$ARG-instrument" "$@" -L"$BUILD" -lcsspgo-rt -o trainer
  profgen-lite record -o "$profile" -- ./trainer
}

# optimize PROFILE COMPILER-ARGUMENT...
optimize() {
  local profile=$1
  shift
  with_plugin -O2 "$ARG-profile=$profile" "$@"
}

# contains TEXT PART
contains() {
  [[ $1 == *"$2"* ]] || {
    printf 'expected: %s\nin: %s\n' "$2" "$1" >&2
    return 1
  }
}

# equals ACTUAL EXPECTED
equals() {
  [ "$1" = "$2" ] || {
    printf 'expected: %s\nactual:   %s\n' "$2" "$1" >&2
    return 1
  }
}
