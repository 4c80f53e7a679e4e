# shellcheck shell=bash
# What the sampler's tests share.
# shellcheck source=../common.bash
. "$BATS_TEST_DIRNAME/../common.bash"
SAMPLER=$BUILD/libcsspgo-sampler.so
HERE=$BATS_TEST_DIRNAME
PROGRAMS=$BATS_FILE_TMPDIR

setup() {
  [ -e "$SAMPLER" ] || skip "the sampler is built only for x86-64"
  cd "$BATS_TEST_TMPDIR" || return
}

# build_programs NAME...: at fixed addresses, and with no lazy binding to use up small stacks.
build_programs() {
  [ -e "$SAMPLER" ] || return 0
  local name
  for name; do
    "$GCC" -O2 -D_GNU_SOURCE -no-pie -Wl,-z,now -pthread "$HERE/$name.c" -lm -o "$PROGRAMS/$name"
  done
}

# sampled COMMAND...: at a rate at which each tick looks further ahead than the programs' loops.
sampled() {
  timeout 60 env LD_PRELOAD="$SAMPLER" CSSPGO_SAMPLE_RATE="${RATE:-1500}" "$@"
}

traces() {
  cat csspgo-samples/*.txt
}

# has_sample_in PROGRAM FUNCTION: a sample ends in the function.
has_sample_in() {
  local start size address
  read -r start size _ < <(nm -S "$PROGRAMS/$1" | awk -v name="$2" '$4 == name')
  for address in $(traces | awk '/^\t/ && !inside { print $1 } { inside = /^\t/ }' | sort -u); do
    ((0x$address < 0x$start || 0x$address >= 0x$start + 0x$size)) || return 0
  done
  return 1
}

# survives PROGRAM SCENARIO FUNCTION...: it succeeds, and was sampled in each of the functions.
survives() {
  sampled "$PROGRAMS/$1" "$2"
  was_sampled_in "$1" "${@:3}"
}

was_sampled_in() {
  local name
  for name in "${@:2}"; do
    has_sample_in "$1" "$name" || {
      echo "no samples in $name" >&2
      return 1
    }
  done
}

notes() {
  find csspgo-samples -name 'note-*' -printf '%f\n' | sort | xargs
}

ends_with_whole_sample() {
  equals "$(traces | tail -c 10 | od -An -c | tr -d ' ')" '/P/-/-/0\n\n'
}
