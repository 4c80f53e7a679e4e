#!/usr/bin/env bats
# Under record --sample a server works, and is sampled or named in a warning.
load sampling

setup_file() {
  [ ! -e "$SAMPLER" ] ||
    with_plugin -O2 "$ARG-probes" -D_GNU_SOURCE -pthread "$HERE/servers.c" -o "$PROGRAMS/servers"
}

record() {
  run -0 timeout 60 "${TOOL:-profgen-lite}" record --sample=250 --format=text \
    -o app.prof -- "$@"
}

has_counts() {
  local name
  for name; do
    profgen-lite merge -o - --format=text --layout=flat app.prof | grep "^$name:[1-9]" || return
  done
}

# is_sampled SCENARIO FUNCTION...: with no warning.
is_sampled() {
  record "$PROGRAMS/servers" "$1"
  equals "$(grep warning <<<"$output")" ""
  has_counts "${@:2}"
}

# warns SCENARIO CAUSE: in the only warning, which names the process.
warns() {
  record "$PROGRAMS/servers" "$1"
  local warnings
  warnings=$(grep warning <<<"$output")
  [[ $warnings =~ (servers|exe)\ \(process\ [1-9][0-9]*\):\  && $warnings != *$'\n'* ]]
  contains "$warnings" "$2"
}

needs_root() {
  [ "$(id -u)" = 0 ] || skip "this needs root"
}

needs_to_see_timers() {
  [[ -e /proc/$$/timers && -e /proc/$$/task/$$/children ]] || skip "/proc has too little"
}

needs_to_lock() {
  (ulimit -l 8192) || skip "8 MB may not be locked"
}

@test "a forking server that drops its privileges and descriptors" {
  is_sampled database busy serve
}

@test "a server started as a user who cannot read the library" {
  needs_root
  mkdir -m 700 private
  cp "$BUILD/profgen-lite" "$SAMPLER" private
  TOOL=private/profgen-lite record setpriv --reuid=65534 --regid=65534 --clear-groups \
    /proc/self/fd/9 database 9<"$PROGRAMS/servers"
  has_counts busy serve
}

@test "a child forked after chroot" {
  needs_root
  is_sampled fork_in_chroot serve
}

@test "descriptors closed after chroot" {
  needs_root
  warns closed_in_chroot "could not open its trace"
}

@test "a child that may have no descriptors" { warns no_descriptors "could not open its trace"; }
@test "a child of _Fork" { is_sampled bare_fork serve; }
@test "a child of the system call clone" { is_sampled bare_clone serve; }
@test "a thread that libc makes" { warns thread_of_libc "when libc makes the first thread"; }

@test "a child of clone on its own stack" {
  needs_to_see_timers
  warns clone_with_stack "clone or libc itself made it"
}

@test "a cleared environment" {
  needs_to_see_timers
  warns cleared_environment "cleared of LD_PRELOAD"
}

@test "an environment that keeps only LD_PRELOAD" {
  needs_to_see_timers
  record sh -c "'$PROGRAMS/servers' serve; env -u CSSPGO_SAMPLE_DIR '$PROGRAMS/servers' long_run"
  contains "$output" "cleared of LD_PRELOAD or CSSPGO_SAMPLE_*"
}

@test "a static program among others" {
  needs_to_see_timers
  "$GCC" -O2 -static -D_GNU_SOURCE -pthread "$HERE/servers.c" -o static || skip "no static libc"
  record sh -c "'$PROGRAMS/servers' serve; ./static long_run"
  [[ $output =~ static\ \(process\ [0-9]+\):\ not\ sampled:\ it\ did\ not\ load ]]
}

@test "a filter for all threads that allows only exit" {
  warns filter_all_threads "only until it entered a sandbox"
}

@test "a fatal filter that is inherited" {
  record "$PROGRAMS/servers" fatal_filter_and_exec
  contains "$output" "it started in a sandbox"
}

@test "a harmless filter that is inherited" {
  record "$PROGRAMS/servers" harmless_filter_and_exec
  has_counts serve
}

@test "mlockall under a limit, then threads" {
  needs_to_lock
  is_sampled locked_early busy serve
}

@test "threads, then mlockall under a limit" {
  needs_to_lock
  is_sampled locked_late busy serve
}

@test "a small address space is left to the program" { warns small_address_space "ulimit -d, -v"; }
@test "text moved to anonymous memory" { is_sampled moved_text serve; }
@test "text moved with the ELF header" { is_sampled moved_with_header serve; }

@test "a library's text moved to anonymous memory" {
  with_plugin -O2 "$ARG-probes" -D_GNU_SOURCE -pthread -shared -fPIC "$HERE/servers.c" -o libmain.so
  "$GCC" -no-pie "$PWD/libmain.so" -o launcher
  record ./launcher moved_text
  has_counts serve
}

@test "writable text" { is_sampled writable_text serve; }
@test "generated code" { warns generated_code "generated code in anonymous memory"; }
