#!/usr/bin/env bats
# profgen-lite record --perf.
load perf

setup_file() {
  cd "$BATS_FILE_TMPDIR" || return
  needs_x86_64
  needs_perf_events
  with_plugin -O2 "$ARG-probes" -DROUNDS=30000000 "$HERE/leaves.c" -o leaves
  export LEAVES=$PWD/leaves
}

@test "record --perf needs no frame pointers, and follows threads and processes left behind" {
  run -3 profgen-lite record --perf --keep-samples kept --format=text -o app.prof -- \
    sh -c "(sleep 0.1; $LEAVES -t) & exit 3"
  contains "$output" "profgen-lite: perf "
  equals "$(grep -c '^\[work.* @ leaf]' app.prof)" 4
  profgen-lite generate --format=text -o again.prof kept
  cmp app.prof again.prof
  optimize app.prof "$ARG-max-stale=0" -DROUNDS=30000000 "$HERE/leaves.c" -o optimised
}

@test "the command keeps its environment, its input and its signals" {
  export HOME=$PWD
  printf '[record]\n\tbuild-id = nonsense\n' >.perfconfig
  script='cat; env | grep -v ^_= | sort; ls /proc/self/fd'
  expected=$(sh -c "$script" <<<input)
  run -143 --separate-stderr profgen-lite record --perf=2000 --call-graph fp -o app.prof -- \
    sh -c "$script; $LEAVES; kill \$PPID; exec sleep 10" <<<input
  equals "$output" "$expected"
  contains "$(profgen-lite show app.prof)" leaf
}

@test "an ordinary user can record" {
  [ "$(id -u)" = 0 ] || skip "the other tests show it"
  (($(</proc/sys/kernel/perf_event_paranoid) <= 2)) || skip "only root has perf events here"
  home=$(mktemp -d /tmp/csspgo-user.XXXXXX)
  cp "$BUILD/profgen-lite" "$LEAVES" "$home"
  chown -R 65534 "$home"
  run env -C "$home" HOME="$home" TMPDIR="$home" setpriv --reuid=65534 --regid=65534 --clear-groups \
    ./profgen-lite record --perf --format=text -o - -- ./leaves
  rm -r "$home"
  contains "$output" "@ once:2 @ leaf]:"
}

@test "what cannot be recorded or run is an error" {
  run -127 profgen-lite record --perf -o app.prof -- ./missing
  contains "$output" "./missing: cannot run"
  run -1 env PATH="$BUILD" profgen-lite record --perf -o app.prof -- /bin/touch ran
  contains "$output" "--perf needs the perf program"
  "$GCC" "$HERE/../sampler/forbid.c" -o forbid
  run -1 ./forbid perf-events profgen-lite record --perf -o app.prof -- touch ran
  contains "$output" "perf cannot record here, not even cpu-clock:u"
  [ ! -e ran ] && [ ! -e app.prof ]
  run -2 profgen-lite record --perf --sample -o app.prof -- true
  run -2 profgen-lite record --call-graph fp -o app.prof -- true
}

# first_request CPUID [EVENT]: what perf first asks of the kernel on such a processor, which has
# EVENT among its named events.
first_request() {
  local unit=sys/bus/event_source/devices/cpu
  rm -rf sys requests.txt
  mkdir -p bin $unit/{format,events} sys/devices/system/cpu
  ln -s ../bus/event_source/devices/cpu sys/devices
  cp /sys/devices/system/cpu/{online,possible,present} sys/devices/system/cpu
  echo 4 >$unit/type
  echo config:0-7 >$unit/format/event
  echo config:8-15 >$unit/format/umask
  [ -z "${2-}" ] || echo event=0xc4 >"$unit/events/$2"
  # shellcheck disable=SC2016 # The script expands its own arguments.
  printf '#!/bin/sh\n[ "$1" != record ] || { shift; set -- record -vv "$@"; exec 2>>requests.txt; }
    exec %q "$@"\n' "$(command -v perf)" >bin/perf
  chmod +x bin/perf
  PATH=$PWD/bin:$PATH SYSFS_PATH=$PWD/sys PERF_CPUID=$1 \
    profgen-lite record --perf -o app.prof -- true 2>/dev/null || true
  awk '/^perf_event_attr/ { text = "" } { $1 = $1; text = text $0 "; " }
    /^  *branch_sample_type|^branch_sample_type/ { print text; exit }' requests.txt
}

@test "each processor is asked for taken branches, by a period, with every branch in user code" {
  for processor in "GenuineIntel-6-55-4 0x20c4" "AuthenticAMD-25-1-1 0xc4 branch-brs" "AuthenticAMD-25-11-1 0xc4"; do
    read -r cpuid config event <<<"$processor"
    request=$(first_request "$cpuid" "$event")
    [[ $event || $(PERF_CPUID=$cpuid SYSFS_PATH=$PWD/sys perf list 2>&1) =~ near_taken|brn_tkn ]] ||
      skip "this perf was built without the processors' events"
    contains "$request" "; config $config"
    contains "$request" "branch_sample_type USER|ANY;"
    [[ $request != *"; freq 1;"* ]]
  done
}
