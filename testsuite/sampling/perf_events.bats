#!/usr/bin/env bats
# What perf records of running programs, by the clock.
load perf

setup_file() {
  cd "$BATS_FILE_TMPDIR" || return
  needs_x86_64
  needs_perf_events
  framed leaves -no-pie -Wl,--build-id "$HERE/leaves.c"
  recorded leaves.data -g ./leaves
  export LEAVES=$PWD/leaves DATA=$PWD/leaves.data
}

used() {
  sed -n 's/.*used \([0-9]*\) of.*/\1/p' account.txt
}

# leaves_in PERF-DATA PROGRAM: how many samples perf itself finds in the program's functions.
leaves_in() {
  perf script -i "$1" -G -F ip,sym,dso | grep -cE " (leaf|once|twice|indirect|work|main|before|within|after) \($PWD/$2\)"
}

@test "a leaf without a frame gets its caller back where one call fits, and the rest are pointed out" {
  all=$(records "$DATA")
  equals "$(grep -o '^[^]]*leaf]' <<<"$all" | sed 's/:[0-9]*//g')" $'[leaf]\n[main @ work @ once @ leaf]'
  contains "$(cat account.txt)" "their function had no frame pointer; record with \`--call-graph dwarf\`"
}

@test "--call-graph dwarf needs no frame pointers, and perf's text may name inlined functions" {
  echo 'volatile int sink;
    static inline void spin(int n) { while (n--) sink++; }
    static __attribute__((noinline)) void cloned(int n, int unused) { spin(n); }
    __attribute__((noipa)) void outer(void) { cloned(30000000, 1); sink++; }
    int main(void) { outer(); return sink < 0; }' >inlined.c
  with_plugin -O2 -g "$ARG-probes" inlined.c -o inlined
  recorded dwarf.data -F 1000 --call-graph dwarf ./inlined
  all=$(records dwarf.data)
  contains "$all" "[main:2 @ outer:2 @ cloned:2 @ spin]:"
  has_no_warning
  printed dwarf.data >default.txt
  if found=$(records default.txt 2>&1) && ! grep -q warning account.txt; then
    equals "$found" "$all"
  else
    contains "$(cat account.txt)" "give perf script --no-inline"
  fi
}

@test "after fork and exec, a child's samples are its own program's, in any thread" {
  cp "$LEAVES" parent
  "$GCC" -O2 -no-pie "$HERE/leaves.c" -o child
  recorded both.data ./parent ./child -t
  [ "$(leaves_in both.data child)" -gt 10 ]
  all=$(records both.data)
  equals "$(used)" "$(leaves_in both.data parent)"
  has_no_warning
  printed both.data >default.txt
  equals "$(records default.txt)" "$all"
  perf script --show-mmap-events -i both.data -F pid,ip >no-tasks.txt
  equals "$(records no-tasks.txt)" "$all"
  printed both.data -F ip >no-processes.txt
  records no-processes.txt
  contains "$(cat account.txt)" "processes had different code at one address"
}

@test "a command or a symbol may look like a number" {
  framed "7 up" -no-pie -Dleaf=add "$HERE/leaves.c"
  recorded names.data "./7 up"
  all=$(records names.data)
  contains "$all" "[add]:"
  for fields in comm,tid,time,period,event,ip,sym,dso pid,ip,sym; do
    printed names.data -F $fields >text.txt
    equals "$(records text.txt)" "$all"
  done
}

@test "code stays mapped around mprotect, and when it is copied to anonymous memory" {
  framed remaps -fno-toplevel-reorder -Wl,--build-id "$HERE/remaps.c"
  objcopy --only-keep-debug remaps remaps.debug
  for change in protect copy; do
    recorded remaps.data -g ./remaps $change
    all=$(records remaps.data)
    for name in before within after; do
      contains "$all" "$name]:"
    done
    equals "$(records --binary remaps.debug remaps.data)" "$all"
  done
}

@test "a mapping may have more than 4 GiB" {
  echo 'char huge[1UL << 32];' >huge.c
  framed huge -mcmodel=medium -pie -fPIE -Wl,-z,noseparate-code "$HERE/leaves.c" huge.c
  ./huge || skip "4 GiB cannot be mapped here"
  recorded huge.data -g ./huge
  [[ $(printed huge.data) =~ \(0x1[0-9a-f]{8}\) ]] || skip "this kernel maps each segment apart"
  records huge.data
  equals "$(used)" "$(leaves_in huge.data huge)"
}

@test "the folder of --threads, compressed data and a saved pipe are each one input" {
  cp "$LEAVES" leaves
  mkdir fleet
  recorded fleet/perf.data --threads -g ./leaves
  all=$(records fleet/perf.data)
  equals "$(used)" "$(leaves_in fleet/perf.data leaves)"
  equals "$(records fleet)" "$all"
  equals "$(records fleet/perf.data/*)" "$all"
  recorded small.data -z -g ./leaves
  recorded - -g ./leaves >piped.data
  for data in small.data piped.data; do
    contains "$(records $data)" "@ once:2 @ leaf]:"
  done
}

@test "a header may quote any command, and several events are pointed out" {
  recorded two.data -e page-faults:u sh -c "$LEAVES"$'\n\ttrue'
  all=$(records two.data)
  contains "$(cat account.txt)" "the samples of cpu-clock:u and of page-faults:u are all counted as time"
  printed two.data --header >text.txt
  equals "$(records text.txt)" "$all"
  contains "$(cat account.txt)" "record one event"
}
