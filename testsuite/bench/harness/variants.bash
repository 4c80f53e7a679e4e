# shellcheck shell=bash
# Builds the variants of variants.txt, and first the profiles and trainers that they need.
# shellcheck disable=SC2034,SC2153 # The files of the harness share their variables.

# describe NAME: set role, compiler, version, profile and flags, which the caller declares.
# NAME=BASE,FLAG... among $VARIANTS is BASE with more flags.
describe() {
  local name=$1 entry words extra=()
  for entry in $VARIANTS; do
    [[ $entry == "$1="* ]] || continue
    IFS=, read -ra extra <<<"${entry#*=}"
    name=${extra[0]}
  done
  read -r _ role compiler version profile words < <(awk -v name="$name" '$1 == name' \
    "$BENCH/variants.txt") || die "no variant is called '$name'; see $BENCH/variants.txt"
  read -ra flags <<<"-O2 $words ${extra[*]:1}"
  flags=("${flags[@]/#@/-fplugin-arg-csspgo-}")
}

variants_with_role() {
  awk -v role="$1" '$1 != "#" && $2 == role { print $1 }' "$BENCH/variants.txt"
}

# driver_for FILE...: $compiler's C++ driver if any of the files is C++, else its C driver.
driver_for() {
  local cxx='\.(cc|cpp|cxx) '
  if [[ "$* " =~ $cxx ]]; then
    [ "$compiler" = clang ] && echo "${CLANG%clang*}clang++${CLANG##*clang}" ||
      echo "$GXX"
  else
    [ "$compiler" = clang ] && echo "$CLANG" || echo "$GCC"
  fi
}

list_sources() {
  if [ ${#SOURCES[@]} -gt 0 ]; then
    (cd src && for pattern in "${SOURCES[@]}"; do compgen -G "$pattern" || true; done)
  else
    find src/ -regextype egrep -regex '.*\.(c|cc|cpp|cxx)' -printf '%P\n' | sort
  fi
}

print_command() {
  echo "${*@Q}"
}

# Writes ./compile, which turns src/ into ./app.  Its paths are relative and the same for the old
# version and the new, so that to the peers both are built in one folder.
write_compile_script() {
  local source sources objects=() options=("${flags[@]}" "${FLAGS[@]}") libraries=("${LIBS[@]}")
  mapfile -t sources < <(list_sources)
  [ ${#sources[@]} -gt 0 ] || die "the $version version of $CASE has no C or C++ sources"
  linker=$(driver_for "${sources[@]}")
  [ "$compiler" != csspgo ] || options=("-fplugin=$PRODUCT/csspgo.so" "${options[@]}")
  [ ! -e app.prof ] || options+=(-fplugin-arg-csspgo-profile=app.prof)
  [ ! -e app.profdata ] || options+=(-fprofile-use=app.profdata)
  [[ "${flags[*]} " != *"csspgo-instrument "* ]] || libraries+=("-L$PRODUCT" -lcsspgo-rt)
  [[ "${flags[*]}" != *-flto* ]] || libraries+=(-save-temps)
  {
    # shellcheck disable=SC2016 # The script expands these.
    printf '%s\n' '#!/usr/bin/env bash' 'set -e' 'cd "$(dirname "$0")"'
    for source in "${sources[@]}"; do
      objects+=("${source//\//_}.o")
      echo "$(print_command "$(driver_for "$source")" "${options[@]}" -Isrc -c "src/$source" \
        -o "${objects[-1]}")" '"$@"'
    done
    echo "$(print_command "$linker" "${options[@]}" "${objects[@]}" "${libraries[@]}" -o app)" '"$@"'
  } >compile
  chmod +x compile
}

# set_up_build: in the current folder, everything for ./compile to run.
set_up_build() {
  ln -s "$(realpath "$WORK/case/$version")" src
  [ "$profile" = - ] || cp "$WORK/${profile/:/-of-}"/profile/* .
  write_compile_script
}

# Writes ./relink, for other layouts.  With -flto it takes the objects that the first link generated.
write_relink_script() {
  local objects=(./*.ltrans.o)
  [ -e "${objects[0]}" ] || objects=(./*.o)
  # shellcheck disable=SC2016 # The script expands these.
  printf '%s\n' '#!/usr/bin/env bash' 'cd "$(dirname "$0")" &&' \
    "$(print_command "$linker") \"\$@\" $(print_command "${objects[@]}" "${LIBS[@]}")" >relink
  chmod +x relink
}

compile_variant() {
  local linker TIMEFORMAT='%U %S'
  echo "$CASE: building $1" >&3
  set_up_build
  { time ./compile 2>&1; } 2>seconds
  write_relink_script
}

# keep NAME KEY COMMAND...: the peers' work is shared; ours stays with the build that it measures.
keep() {
  if [ "$compiler" = csspgo ]; then once "$WORK/$1" "${@:2}"; else shared "$@"; fi
}

# Everything that decides what the described variant compiles to.
build_key() {
  local parts=("$($(driver_for) --version)" "${flags[*]}" "${FLAGS[*]}" "${LIBS[*]}" "${SOURCES[*]}"
    "$(cat "$WORK/case/$version.digest")" "$(declare -f write_compile_script write_relink_script)")
  [ "$compiler" != csspgo ] || parts+=("$(digest_folder "$PRODUCT")")
  [ "$profile" = - ] || parts+=("$(digest_folder "$WORK/${profile/:/-of-}/profile")")
  digest "${parts[@]}"
}

# build NAME: make $WORK/NAME/app.
build() {
  local role compiler version profile flags
  describe "$1"
  needs "$(driver_for)" "run scripts/packages bench, or choose other VARIANTS"
  [ "$profile" = - ] || train "$profile"
  keep "$1" "$(build_key)" compile_variant "$1"
}

# train COLLECTOR:VARIANT: make the folder $WORK/COLLECTOR-of-VARIANT/profile.
train() {
  local role compiler version profile flags collector=${1%:*} trainer=${1#*:} name=${1/:/-of-} key
  describe "$trainer"
  if [ "$compiler" = csspgo ] && [ -n "$KEEP_PROFILES" ] && [ -e "$WORK/$name/.key" ]; then return; fi
  build "$trainer"
  key=$(digest "$(key_of "$WORK/$trainer")" "${TRAINING[*]}" "$(cat "$WORK/case/inputs.digest")" \
    "$(declare -f "collect_$collector")")
  [[ ! $collector =~ ^(sampler|perf|profgen)$ ]] || key+=-$SAMPLED_RUNS
  keep "$name" "$key" collect "$collector" "$WORK/$trainer/app" "${TRAINING[@]}"
}

collect() {
  local scratch=$PWD collector=$1
  shift
  mkdir profile
  cd "$WORK/case/inputs" || exit
  "collect_$collector" "$@"
}

collect_gcov() {
  GCOV_PREFIX=$scratch/profile GCOV_PREFIX_STRIP=999 "$@"
}

collect_llvm() {
  LLVM_PROFILE_FILE=$scratch/app.profraw "$@"
  "$("$CLANG" -print-prog-name=llvm-profdata)" merge -o "$scratch/profile/app.profdata" \
    "$scratch/app.profraw"
}

collect_counters() {
  "$PRODUCT/profgen-lite" record -o "$scratch/profile/app.prof" -- "$@"
}

# A sampler needs a longer run than counters do.
# shellcheck disable=SC2016 # The inner shell expands these.
REPEATED=(sh -c 'for _ in $(seq "$SAMPLED_RUNS"); do "$@" || exit; done' repeated)

collect_sampler() {
  "$PRODUCT/profgen-lite" record --sample -o "$scratch/profile/app.prof" -- "${REPEATED[@]}" "$@"
}

# A line-based profile that LLVM makes of the sampler's traces.
collect_profgen() {
  local profgen
  profgen=$("$CLANG" -print-prog-name=llvm-profgen)
  needs "$profgen" "run scripts/packages bench, or choose other VARIANTS"
  mkdir "$scratch/traces"
  "${REPEATED[@]}" env LD_PRELOAD="$PRODUCT/libcsspgo-sampler.so" \
    CSSPGO_SAMPLE_DIR="$scratch/traces" "$@"
  cat "$scratch"/traces/* >"$scratch/trace.txt"
  "$profgen" --binary="$(realpath "$1")" --perfscript="$scratch/trace.txt" \
    --output="$scratch/profile/app.prof"
  rm -r "$scratch"/trace*
}

collect_perf() {
  needs perf "run scripts/packages bench, or choose other VARIANTS"
  perf record --no-buildid-cache -e cpu-clock -g -o "$scratch/perf.data" -- "${REPEATED[@]}" "$@"
  "$PRODUCT/profgen-lite" generate -o "$scratch/profile/app.prof" --binary "$1" "$scratch/perf.data"
}
