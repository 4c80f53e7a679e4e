#!/usr/bin/env bats
# The sampler must not disturb the program, and should still sample it.
load sampling

setup_file() {
  build_programs faults signals handlers processes changing_code forbid
}

@test "a load that runs into a guard page" { survives faults guard_page lead_up; }
@test "a load past the end of a mapped file" { survives faults past_end_of_file lead_up; }
@test "a call to memory that cannot be read" { survives faults wild_call lead_up; }
@test "divisions by zero and ones that overflow" { survives faults division lead_up; }
@test "floating-point traps" { survives faults floating_point_trap lead_up; }
@test "an illegal instruction" { survives faults illegal_instruction lead_up; }
@test "a misaligned vector load" { survives faults misaligned_vector lead_up; }
@test "a page that another thread keeps taking away" { survives faults racing_unmap lead_up; }
@test "shared memory gets no early stores" { survives faults shared_memory lead_up; }

@test "a sample ends before device memory" {
  run sampled "$PROGRAMS/faults" device_memory
  [ "$status" -ne 77 ] || skip "this kernel maps nothing like a device"
  equals "$status" 0
  was_sampled_in faults device_memory
  # Read once in every dozen branches; a whole sample has hundreds.
  traces | awk '/^ / { short += NF < 50; all++ } END { exit !(short > all / 2) }'
}

@test "the program handles every signal" { survives signals own_handlers busy; }
@test "the program resets every signal" { survives signals default_handlers busy; }
@test "the program blocks and waits for every signal" { survives signals all_blocked busy; }
@test "no sleep is interrupted" { survives signals no_interruptions no_interruptions; }
@test "errno and floating-point registers are kept" { survives signals state_is_kept state_is_kept; }
@test "a coroutine with no stack to spare" { survives signals small_coroutine busy; }
@test "a thread with no stack to spare" { survives signals small_thread busy; }
@test "a handler that fills its own sigaltstack" { survives signals own_signal_stack busy; }
@test "setuid and cancellation reach other threads" { survives signals setuid_and_cancel busy; }

@test "a tiny sigaltstack is left alone" { survives signals tiny_signal_stack busy; }
@test "a sigaltstack in a local variable is left alone" { survives signals local_signal_stack busy; }
@test "an SA_ONSTACK handler has its thread's stack" { survives handlers large_frame busy; }
@test "handlers and stacks set by system call" { survives handlers by_system_call busy; }
@test "signals that are pending together" { survives handlers pending_together busy; }
@test "signals on the way into other handlers" { survives handlers storm storm; }
@test "a handler that switches contexts" { survives handlers preemption task; }
@test "a handler that returns on another thread" { survives handlers return_on_another_thread busy; }
@test "no wait in a handler is interrupted" { survives handlers waits work_and_wait; }
@test "sigaltstack as seen from a handler" { survives handlers stack_states busy; }
@test "a checked jump out of a stack overflow" { survives handlers stack_overflow busy; }
@test "a handler that unwinds and changes its context" { survives handlers unwinding busy; }

@test "POSIX and C11 threads" { survives processes threads posix_worker c11_worker; }
@test "a thread that outlives main" { survives processes main_leaves_first posix_worker; }
@test "ended threads leave no timers or stacks" { survives processes many_short_threads busy; }
@test "fork while another thread samples" { survives processes fork_amid_samples work_until_done; }

@test "fork and exec each start a trace with its own mappings" {
  survives processes fork_and_exec busy in_child posix_worker
  equals "$(grep -l "^PERF_RECORD_MMAP2 .* $PROGRAMS/processes\$" csspgo-samples/* | wc -l)" 3
}

@test "descriptors closed after a change of folder" { survives processes closed_descriptors busy; }

@test "descriptors reused for the program's own file" {
  ulimit -Sn 1024
  survives processes reused_descriptors busy
}

@test "a killed process keeps its samples" {
  run -137 sampled "$PROGRAMS/processes" killed
  was_sampled_in processes busy
  ends_with_whole_sample
}

@test "a limit on file size" {
  survives processes file_size_limit busy
  equals "$(notes)" note-write-failed
  ends_with_whole_sample
}

@test "a full disk" {
  unshare --mount --map-root-user true || skip "no mount namespace can be had"
  mkdir small
  # shellcheck disable=SC2016 # The inner shell expands these.
  unshare --mount --map-root-user sh -ec 'mount -t tmpfs -o size=80k tmpfs small
    LD_PRELOAD=$1 CSSPGO_SAMPLE_RATE=1500 CSSPGO_SAMPLE_DIR=small "$2" busy
    cp -r small csspgo-samples' sh "$SAMPLER" "$PROGRAMS/processes"
  was_sampled_in processes busy
  equals "$(notes)" note-write-failed
  ends_with_whole_sample
}

@test "a folder is made with its parents" {
  CSSPGO_SAMPLE_DIR=no/such/folder sampled "$PROGRAMS/processes" busy
  grep -q /P/ no/such/folder/*.txt
}

@test "a folder that cannot be made" {
  CSSPGO_SAMPLE_DIR=/dev/null/samples run -0 sampled "$PROGRAMS/processes" threads
  equals "$output" ""
}

@test "a bad rate" {
  RATE=fast sampled "$PROGRAMS/processes" busy
  equals "$(notes) $(traces)" "note-bad-rate "
}

@test "the program still gets on at the highest rate" {
  RATE=20000 sampled awk 'BEGIN { while (i < 2000000) i++ }'
  ends_with_whole_sample
}

@test "a program that enters a strict sandbox" {
  grep -q '^Seccomp:.0' /proc/self/status || skip "a filter is in force already"
  survives processes strict_sandbox busy
  equals "$(notes)" note-sandbox
}

without() {
  "$PROGRAMS/forbid" "$1" env LD_PRELOAD="$SAMPLER" CSSPGO_SAMPLE_RATE=1500 \
    "$PROGRAMS/processes" busy
}

@test "perf events are not needed" {
  without perf-events
  was_sampled_in processes busy
  equals "$(notes)" ""
}

@test "without executable memory, samples are stacks" {
  without executable-memory
  was_sampled_in processes busy
  equals "$(notes) $(traces | grep -c /P/)" "note-no-look-ahead 0"
}

@test "without process_vm_readv, nothing is sampled" {
  without reading-memory
  equals "$(notes) $(traces)" "note-no-memory-access "
}

@test "without timers, nothing is sampled" {
  without timers
  equals "$(notes) $(traces)" "note-no-timer "
}

@test "a set-id program writes nothing, even if it links the sampler" {
  cc -O2 -D_GNU_SOURCE -pthread "$HERE/processes.c" -Wl,--no-as-needed "$SAMPLER" -o linked
  CSSPGO_SAMPLE_DIR=ordinary ./linked busy
  grep -q /P/ ordinary/*.txt
  cp "$(command -v id)" id
  chgrp 65534 linked id && chmod g+s linked id && [ "$(./id -g)" != "$(id -g)" ] ||
    skip "set-id programs cannot be made here"
  CSSPGO_SAMPLE_DIR=privileged ./linked busy
  [ ! -e privileged ] && [ ! -e csspgo-samples ]
}

# loop_branches CODE: the offsets of the branches back to CODE, in the order of the trace.
loop_branches() {
  traces | grep -oE "0x[0-9a-f]+/$1/" | cut -d/ -f1 | uniq | while read -r from; do
    ((from - $1 > 8 || from < $1)) || echo $((from - $1))
  done | uniq | xargs
}

@test "a library loaded where another was" {
  "$GCC" -shared -DPADDING=0 "$HERE/spinner.S" -o early.so
  "$GCC" -shared -DPADDING=3 "$HERE/spinner.S" -o late.so
  run -0 sampled "$PROGRAMS/changing_code" reloaded
  equals "${lines[1]}" "${lines[0]}"
  equals "$(loop_branches "${lines[0]}")" "2 5"
  equals "$(traces | grep -oE '(early|late)\.so' | uniq | xargs)" "early.so late.so"
}

@test "code that is patched in place" {
  run -0 sampled "$PROGRAMS/changing_code" patched
  equals "$(loop_branches "$output")" "2 5"
}

@test "a sample ends at generated code" {
  run -0 sampled "$PROGRAMS/changing_code" generated
  was_sampled_in changing_code drive
  equals "$(loop_branches "$output")" ""
}
