# shellcheck shell=bash
# Each measure_* leaves lines of "MEASURE VARIANT VALUE [LAYOUT]" in a file of $WORK/results.
# shellcheck disable=SC2034,SC2153 # The files of the harness share their variables.

# built NAME...: those that this run asked for and managed to build.
built() {
  local name
  for name; do [ ! -e "$WORK/results/built-$name" ] || echo "$name"; done
}

# Of the variants that this run built, those with the given role.
built_as() {
  local name role compiler version profile flags
  for name in $VARIANTS; do
    describe "${name%%=*}"
    [ "$role" != "$1" ] || built "${name%%=*}"
  done
}

# The variants whose targets matter most, and the caller's own.
headline() {
  local name
  built gcc-fresh fresh stale
  for name in $VARIANTS; do [[ $name != *=* ]] || built "${name%%=*}"; done
}

text_size() {
  size -A "$1" | awk '$1 == ".text" { print $2 }'
}

# What one would commit: our profile as it is, or the .gcda files compressed.
profile_size() {
  case $profile in
  gcov:*) cat "$1"/*.gcda | zstd -19 -q | wc -c ;;
  llvm:*) zstd -19 -q <"$1/app.profdata" | wc -c ;;
  *) wc -c <"$1/app.prof" ;;
  esac
}

build_variant() {
  local role compiler version profile flags facts
  build "$1"
  describe "$1"
  facts=("text $1 $(text_size "$WORK/$1/app")" "build $1 $(awk '{ print $1 + $2 }' "$WORK/$1/seconds")")
  [ "$profile" = - ] || facts+=("profile $1 $(profile_size "$WORK/$1")")
  printf '%s\n' "${facts[@]}" >"$WORK/results/built-$1"
}

enter_scratch() {
  scratch=$WORK/results/.scratch-$BASHPID
  mkdir "$scratch"
  cd "$scratch" || exit
}

# run_race MEASURE LAYOUT BENCH-RACE-ARGUMENT...: add the times to $scratch/times.
run_race() {
  local measure=$1 layout=$2 options=()
  shift 2
  [ "$JOBS" -eq 1 ] || options+=("--core=$SLOT")
  [ -z "$WITH_SYSTEM" ] || options+=(--with-system)
  [ -e "$scratch/times" ] || echo "$CASE: measuring $measure, layout $layout" >&3
  cd "$WORK/case/inputs" || exit
  GCOV_PREFIX=$scratch/raw CSSPGO_RAW_DIR=$scratch/raw "$TOOLS/bench-race" "${options[@]}" "$@" |
    sed "s/.*/$measure & $layout/" >>"$scratch/times"
}

# keep_times MEASURE LAYOUT
keep_times() {
  mv "$scratch/times" "$WORK/results/$1-$2"
  rm -r "$scratch"
}

race() {
  run_race "$@"
  keep_times "$1" "$2"
}

# write_padding LAYOUT: padding.o, which moves the code that is linked after it along.
write_padding() {
  printf '.section .text.unlikely,"ax"\n.org %d\n.section .note.GNU-stack,""\n' $((16 * $1)) |
    "$GCC" -xassembler -c - -o padding.o
}

# link_layout LAYOUT NAME...: link each in that layout, and add it to `entrants`.
link_layout() {
  local name
  write_padding "$1"
  shift
  for name; do
    "$WORK/$name/relink" "$scratch/padding.o" -o "$scratch/$name"
    entrants+=("$name=$scratch/$name")
  done
}

# One copy of a binary can be 5% slower than another in all its runs, so each round has its own.
measure_time() {
  local scratch entrants=() names round folder
  enter_scratch
  mapfile -t names < <(built_as timed)
  link_layout "$1" "${names[@]}"
  cp O2 control
  entrants=("${entrants[0]}" "control=$scratch/control" "${entrants[@]:1}")
  for round in $(seq "$ROUNDS"); do
    folder=$scratch/round.$round
    mkdir "$folder"
    cp "${entrants[@]#*=}" "$folder"
    run_race time "$1" "${entrants[@]/"=$scratch"/"=$folder"}" -- "${TIMING[@]}"
  done
  keep_times time "$1"
}

# Sharing a core costs some cache, so the headline figures are confirmed by runs on their own.
measure_solo() {
  local scratch entrants=() names
  enter_scratch
  mapfile -t names < <(headline)
  link_layout "$1" O2 "${names[@]}"
  race solo "$1" --solo --rounds="$SOLO_ROUNDS" "${entrants[@]}" -- "${TIMING[@]}"
}

measure_counting() {
  local scratch entrants=() name
  for name in $(built_as counting); do entrants+=("$name=$WORK/$name/app"); done
  [ ${#entrants[@]} -gt 0 ] || return 0
  enter_scratch
  race counting 0 --with-system --rounds="$ROUNDS" "O2=$WORK/O2/app" "${entrants[@]}" -- "${TIMING[@]}"
}

# copy_build NAME: a folder in the current one where NAME compiles again.
copy_build() {
  local role compiler version profile flags linker
  describe "$1"
  mkdir "$1"
  (cd "$1" && set_up_build)
}

# The builds' own times come from different runs and moments, so ratios get a race of their own.
measure_compile() {
  local scratch entrants=() name
  [ -n "$(headline)" ] || return 0
  enter_scratch
  for name in $(headline); do
    copy_build "$name"
    entrants+=("$name=$scratch/$name/compile")
  done
  race compile 0 --with-system "${entrants[@]}"
}

# Apart from the race, since -ftime-report slows the compiler by a third.
measure_plugin() {
  local scratch
  [ -n "$(built stale)" ] || return 0
  enter_scratch
  copy_build stale
  stale/compile -ftime-report 2>&1 | sed 's/([^)]*)//g' | awk -F: '
    { split($2, seconds, " ") }
    /^ TOTAL/ { total += seconds[1] + seconds[2] }
    /^ csspgo +: +[0-9]/ { ours += seconds[1] + seconds[2] }
    END { if (total) print "plugin stale", ours / total }' >../plugin
  rm -r "$scratch"
}

run_callgrind() {
  local folder=$PWD
  cd "$WORK/case/inputs" || exit
  valgrind --quiet --tool=callgrind --callgrind-out-file="$folder/callgrind.out" "$WORK/$1/app" \
    "${SHORT[@]}" >"$folder/output"
}

count_instructions() {
  local role compiler version profile flags
  describe "$1"
  keep "callgrind-of-$1" "$(digest "$(sha256sum <"$WORK/$1/app")" "${SHORT[*]}" \
    "$(cat "$WORK/case/inputs.digest")")" run_callgrind "$1"
}

measure_instructions() {
  built_as timed | grep -x -- "$1" >/dev/null || return 0
  needs valgrind "run scripts/packages bench, or choose other MEASURES"
  count_instructions O2
  count_instructions "$1"
  cmp -s "$WORK"/callgrind-of-{O2,"$1"}/output || die "$CASE: $1 and O2 print different results"
  sed -n "s/^summary:/instructions $1/p" "$WORK/callgrind-of-$1/callgrind.out" \
    >"$WORK/results/instructions-$1"
}

# Sets the value to 1 if the probes left the machine code as it was.
measure_probes() {
  local name same=1
  [ -n "$(built probes)" ] || return 0
  for name in O2 probes; do
    objcopy -O binary --only-section=.text "$WORK/$name/app" "$WORK/results/.text-$name"
  done
  cmp -s "$WORK"/results/.text-{O2,probes} || same=0
  echo "same-text probes $same" >"$WORK/results/probes"
}

# With -flto the compiler stops once it has matched the profile and written its summaries.
rebase_profile() {
  local linker
  echo "$CASE: rebasing with $1" >&3
  flags+=(-flto "-fplugin-arg-csspgo-rebase=fragments")
  set_up_build
  sed -i '$d' compile
  ./compile
  "$PRODUCT/profgen-lite" merge -o rebased.prof fragments
}

measure_overlap() {
  local role compiler version profile flags
  describe "$1"
  [ "$profile" = counters:instrumented-old ] || return 0
  needs jq "run scripts/packages bench"
  train "$profile"
  train counters:instrumented
  once "$WORK/rebased-$1" "$(build_key)" rebase_profile "$1"
  "$PRODUCT/profgen-lite" overlap --json "$WORK/rebased-$1/rebased.prof" \
    "$WORK/counters-of-instrumented/profile/app.prof" >"$WORK/rebased-$1/overlap.json"
  jq -r --arg name "$1" '("overlap", "cold", "unknown") as $key | "\($key) \($name) \(.[$key] / 100)"' \
    "$WORK/rebased-$1/overlap.json" >"$WORK/results/overlap-$1"
}

open_case() {
  rm -rf "$WORK/results"
  prepare_case
  mkdir "$WORK/results"
  echo "$ABOUT" >"$WORK/results/.about"
}
