# shellcheck shell=bash
# A program of three units that share inline functions, trained once for a whole file of tests.
load ../common

PROGRAM=$ROOT/testsuite/profgen/program
export PROFILE=$BATS_FILE_TMPDIR/app.prof

# train_program PROFILE FLAG...
train_program() {
  local profile=$1
  shift
  with_plugin -O1 "$ARG-instrument" "$@" "$PROGRAM"/*.cc -L"$BUILD" -lcsspgo-rt -o trainer
  profgen-lite record --keep-cold-contexts -o "$profile" -- ./trainer
}

flat_text() {
  profgen-lite merge -o - --format=text --layout=flat "$@"
}

# entries NAME INPUT...: how often the function was entered, in each of its versions.
entries() {
  local name=$1
  shift
  flat_text "$@" | sed -n "s/^$name\(\.__uniq\.[0-9]*\)\?:[0-9]*:\([0-9]*\)$/\2/p" | sort -n | xargs
}

total() {
  profgen-lite show --summary --json "$1" | jq .total_count
}
