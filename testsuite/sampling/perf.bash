# shellcheck shell=bash
# What the tests of perf share.  They use the perf on the PATH; scripts/check-perf tries others.
load sampling

# as_perf_data OUTPUT [OPTION...] < TRACE
as_perf_data() {
  "$BUILD/sampling/perf-writer" "${@:2}" >"$1"
}

# printed PERF-DATA [OPTION...]
printed() {
  perf script --show-mmap-events --show-task-events -i "$@"
}

needs_perf_events() {
  perf record --quiet --no-buildid --no-bpf-event -e cpu-clock:u -o trial.data true ||
    skip "perf cannot record here"
}

# recorded OUTPUT PERF-RECORD-ARGUMENT...
recorded() {
  perf record --quiet --no-buildid-cache --no-bpf-event --user-callchains -e cpu-clock:u -o "$@"
}

# framed PROGRAM COMPILER-ARGUMENT...: build with probes and frame pointers.
framed() {
  with_plugin -O2 -fno-omit-frame-pointer "$ARG-probes" "${@:2}" -o "$1"
}

has_no_warning() {
  run -1 grep warning account.txt
}
