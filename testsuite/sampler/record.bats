#!/usr/bin/env bats
# profgen-lite record --sample, and what others make of the traces.
load sampling

setup_file() {
  [ ! -e "$SAMPLER" ] ||
    with_plugin -O2 -g "$ARG-probes" -D_GNU_SOURCE "$HERE/two_callers.c" -o "$PROGRAMS/app"
}

# count_of CONTEXT PROFILE: how often a context of a text profile was entered.
count_of() {
  sed -n "s/^\[$1\]:[0-9]*:\([0-9]*\)$/\1/p" "$2"
}

# refused MESSAGE COMMAND...
refused() {
  run -1 profgen-lite record --sample -o app.prof -- "${@:2}"
  contains "$output" "$1"
  [ ! -e app.prof ]
}

@test "a program that its script deletes afterwards is named" {
  cp "$PROGRAMS/app" copy
  refused "/copy has been deleted since it ran" sh -c './copy && rm copy'
}

@test "a recorded profile has the contexts in their true proportion, and optimises" {
  run -0 --separate-stderr profgen-lite record --sample=500 --format=text -o app.prof -- \
    "$PROGRAMS/app"
  equals "$output" finished
  local often seldom
  often=$(count_of 'main:[0-9]* @ often:[0-9]* @ step' app.prof)
  seldom=$(count_of 'main:[0-9]* @ seldom:[0-9]* @ step' app.prof)
  ((often * 10 > seldom * 28 && often * 10 < seldom * 32))
  optimize app.prof "$ARG-max-stale=0" -D_GNU_SOURCE "$HERE/two_callers.c" -o optimized
  equals "$(./optimized)" finished
}

@test "the default rate, a child, and the command's own status and preloads" {
  # shellcheck disable=SC2016 # The inner shell expands these.
  LD_PRELOAD=libm.so.6 run -7 profgen-lite record --sample -o app.prof -- \
    sh -c '"$1"; echo "$LD_PRELOAD"; exit 7' sh "$PROGRAMS/app"
  contains "$output" "libm.so.6:$(realpath "$SAMPLER")"
  contains "$(profgen-lite show app.prof)" step
}

@test "kept samples give generate the same profile" {
  profgen-lite record --sample=250 --keep-samples kept -o recorded.prof -- "$PROGRAMS/app"
  profgen-lite generate -o generated.prof kept
  cmp recorded.prof generated.prof
  run -1 profgen-lite record --sample --keep-samples kept -o again.prof -- touch ran
  contains "$output" "kept: cannot keep samples there: it is not empty"
  [ ! -e ran ]
}

@test "llvm-profgen reads a trace, and finds the contexts" {
  command -v llvm-profgen-22 >/dev/null || skip "llvm-profgen-22 is absent"
  RATE=250 sampled "$PROGRAMS/app"
  llvm-profgen-22 --binary="$PROGRAMS/app" --perfscript="$(echo csspgo-samples/*.txt)" \
    --format=text --csspgo-preinliner=0 --gen-cs-nested-profile=0 --output=llvm.prof
  grep '^\[main:[0-9.]* @ often:[0-9.]* @ step\]:[1-9]' llvm.prof
}

@test "a trace gives each mapping's build id" {
  sampled "$PROGRAMS/app"
  local id
  id=$(readelf -n "$PROGRAMS/app" | sed -n 's/.*Build ID: //p')
  contains "$(traces | grep MMAP2)" " <$id>]: r-xp $PROGRAMS/app"
}

@test "a static program is explained" {
  "$GCC" -O2 -static -D_GNU_SOURCE "$HERE/two_callers.c" -o static || skip "no static libc"
  refused "./static did not load the sampler, which a static" ./static
  refused "or used it in a static program" sh -c ./static
}

@test "a program without probes is explained" {
  "$GCC" -O2 -g -D_GNU_SOURCE "$HERE/two_callers.c" -o plain
  refused "build with -fplugin-arg-csspgo-probes" ./plain
}

@test "a program under AddressSanitizer runs, and is explained" {
  "$GCC" -O2 -fsanitize=address -D_GNU_SOURCE "$HERE/two_callers.c" -o checked || skip "no libasan"
  refused "it runs under a sanitizer" ./checked
  contains "$output" finished
}

@test "without executable memory there is a warning and a rougher profile" {
  build_programs forbid
  run -0 "$PROGRAMS/forbid" executable-memory profgen-lite record --sample=250 -o app.prof -- \
    "$PROGRAMS/app"
  contains "$output" "stacks without branches"
  contains "$(profgen-lite show app.prof)" step
}

@test "another processor is pointed to counters and perf" {
  setarch i686 true || skip "this kernel cannot pose as another"
  run -1 setarch i686 profgen-lite record --sample -o app.prof -- true
  contains "$output" "only on x86-64, not on i686; build with -fplugin-arg-csspgo-instrument"
  contains "$output" "perf record"
}

@test "the library is found where it is installed, even under a space" {
  mkdir -p "my tools/bin" "my tools/lib/csspgo"
  cp "$BUILD/profgen-lite" "my tools/bin"
  run -1 "my tools/bin/profgen-lite" record --sample -o app.prof -- "$PROGRAMS/app"
  contains "$output" "cannot find libcsspgo-sampler.so in"
  cp "$SAMPLER" "my tools/lib/csspgo"
  "my tools/bin/profgen-lite" record --sample -o app.prof -- "$PROGRAMS/app"
}

@test "bad usage" {
  local option
  for option in --sample=0 --sample=fast --sample=20001 --keep-samples=kept; do
    run -2 profgen-lite record "$option" -o app.prof -- true
  done
}

@test "a process that outlives record keeps the library that its environment names" {
  mkdir "my tools"
  cp "$BUILD/profgen-lite" "$SAMPLER" "my tools"
  mkfifo go finished
  # shellcheck disable=SC2016
  TMPDIR=$PWD run "my tools/profgen-lite" record --sample -o app.prof -- sh -c '
    (while [ -e /proc/$$ ]; do sleep 0.05; done; kill $PPID; read -r _ <go; env true; echo >finished) >log 2>&1 3>&- &'
  echo >go
  read -r _ <finished
  equals "$(cat log)" ""
}
