#!/usr/bin/env bats
# profgen-lite generate, from samples of a program with probes.
load sampling

setup_file() {
  cd "$BATS_FILE_TMPDIR" || return
  probed calls -Wl,--build-id "$HERE/calls.c"
  CALLS=$PWD/calls TRACE=$PWD/calls.txt RECORDS=$(records calls.txt)
  export CALLS TRACE RECORDS
}

# The samples of $TRACE in another order.
shuffled() {
  grep ^PERF_RECORD "$TRACE"
  grep -v ^PERF_RECORD "$TRACE" | awk -v RS= '{ gsub(/\n/, "@"); print }' |
    shuf --random-source="$CALLS" | sed 's/$/@/' | tr @ '\n'
}

@test "each context has its own counts, with 0 for a probe that did not run" {
  equals "$(record_of "$RECORDS" 'main:3 @ choose')" "40| 1: 40| 2: 40| 3: 40 low:40| 4: 0| 5: 0| 6: 40|"
  equals "$(record_of "$RECORDS" 'main:4 @ outer:2 @ inner:2 @ choose')" \
    "40| 1: 40| 2: 10| 3: 10 low:10| 4: 30| 5: 30 high:30| 6: 40|"
}

@test "two calls of one macro are told apart" {
  contains "$(record_of "$RECORDS" 'main:5 @ inner:2 @ choose')" "| 3: 40 low:40| 4: 0|"
  contains "$(record_of "$RECORDS" 'main:6 @ inner:2 @ choose')" "| 3: 0| 4: 40|"
}

@test "a probe that optimisation removed has no line" {
  echo 'volatile int sink; __attribute__((noipa)) int pick(int x, int y) { if (x & 1) x = y; return x; }
    int main(void) { for (int i = 0; i < 40; i++) sink = pick(i, 7); }' >pick.c
  probed pick pick.c
  contains "$(objdump -d pick)" cmov
  equals "$(record_of "$(records pick.txt)" 'main:3 @ pick')" "40| 1: 40| 3: 40|"
}

@test "a test that GCC merged into the one before has no line, and one that it left has its count" {
  cat >tests.c <<'END'
volatile int sink;
__attribute__((noipa)) void merged(int a, int b) { if (a == 7) if (b == 9) sink = 1; }
__attribute__((noipa)) void apart(int a) { if (a == 7) if (sink == 1) sink = 2; }
int main(void) { for (int i = 0; i < 10; i++) merged(i, 9), apart(i); }
END
  probed tests tests.c
  local found
  found=$(records tests.txt)
  contains "$(record_of "$found" 'main:3 @ merged')" "10| 1: 10| 3: 1|"
  contains "$(record_of "$found" 'main:4 @ apart')" "10| 1: 10| 2: 1| 3: 1|"
}

@test "a frame that only waits for its callee has its probes as not seen" {
  cat >waits.c <<'END'
volatile int sink;
__attribute__((noipa)) void spin(void) { for (int i = 0; i < 2000; i++) sink++; }
__attribute__((noipa)) void waits(int n) { while (n--) { spin(); sink++; } }
int main(void) { waits(1); }
END
  probed waits waits.c
  awk -v RS= -v ORS='\n\n' 'NR <= 1 { sub(/\n\t.*/, ""); print } NR == 10' waits.txt >middle.txt
  equals "$(record_of "$(records middle.txt)" 'main:2 @ waits')" "1| 1: 0| 2: 1| 3: 1 spin:1| 4: 0|"
}

@test "code that no sample saw is compiled for size, and new code is not" {
  cat >unseen.c <<'END'
int data[1000];
#define APART __attribute__((noipa))
APART void unseen(int *a, int n) { for (int i = 0; i < n; i++) a[i] += i; }
APART void rare(int n) { unseen(data, n); unseen(data, n + 1); data[0]++; }
#ifdef EDITED
APART void new(int *a, int n) { for (int i = 0; i < n; i++) a[i] ^= i / 7; }
APART void rarer(int n) { new(data, n); data[0]++; }
#else
APART void rarer(int n) { data[0] += n; }
#endif
volatile int sink;
int main(int argc, char **argv) {
  if (argc > 1) rare(argc), rarer(argc);
  for (int i = 0; i < 500; i++) sink++;
}
END
  probed unseen unseen.c
  profgen-lite generate -o unseen.prof unseen.txt
  run -0 optimize unseen.prof -DEDITED -fopt-info-vec -c unseen.c
  equals "$(grep 'loop vectorized' <<<"$output" | cut -d: -f2 | uniq)" 6
}

@test "sampled counts are not precise, so GCC derives no cold code from them" {
  profgen-lite generate -o calls.prof "$TRACE"
  optimize calls.prof -fdump-ipa-all-blocks-details -c "$HERE/calls.c"
  sed -n '/^void choose /,/^}/p' ./*.csspgo >choose.txt
  grep -E 'basic block.* count [1-9][0-9]* \(adjusted' choose.txt
  run -1 grep -E 'basic block.* count [1-9][0-9]* \(precise' choose.txt
}

@test "indirect calls have their targets" {
  contains "$(record_of "$RECORDS" main)" "| 7: 40 high:30 low:10|"
}

@test "recursion is compressed" {
  equals "$(grep -o '^.*recurse]' <<<"$RECORDS")" $'[main:8 @ recurse:3 @ recurse]\n[main:8 @ recurse]'
  contains "$(record_of "$RECORDS" 'main:8 @ recurse:3 @ recurse')" "200| 1: 200|"
}

@test "frames lost to tail calls return where only one path fits" {
  equals "$(record_of "$RECORDS" 'main:9 @ tail_start:2 @ tail_middle:2 @ tail_end')" "40| 1: 40|"
  equals "$(grep -o '^.*shared_end]' <<<"$RECORDS")" "[shared_end]"
}

@test "a frame outside the program cuts the context" {
  equals "$(record_of "$RECORDS" 'compare:2 @ high')" "1| 1: 1|"
}

@test "an inlined frame is marked, even without samples of its own and in any order" {
  contains "$(record_of "$RECORDS" 'main:4 @ outer')" "!Attributes: 1"
  [[ $(record_of "$RECORDS" 'main:3 @ choose') != *Attributes* ]]
  # Only plain samples of low and high: no other function has any.
  awk -v RS= -v ORS='\n\n' -v leaves="$(nm "$CALLS" | awk '/ (low|high)$/ { print substr($1, 14) }')" \
    'NR == 1 { print } NR > 1 && index(leaves, substr($1, length($1) - 2))' "$TRACE" |
    grep -v '^ 0x' >leaves.txt
  all=$(records leaves.txt)
  contains "$(record_of "$all" 'main:4 @ outer')" "!Attributes: 1"
  contains "$(record_of "$all" 'main:4 @ outer:2 @ inner')" "!Attributes: 1"
}

@test "the order of the samples, and how they are split into files, changes no byte" {
  shuffled >shuffled.txt
  run -1 cmp -s "$TRACE" shuffled.txt
  awk -v RS= -v ORS='\n\n' 'NR % 2' shuffled.txt >odd.txt
  (grep ^PERF_RECORD "$TRACE" && awk -v RS= -v ORS='\n\n' 'NR % 2 == 0' shuffled.txt) >even.txt
  profgen-lite generate -o first.prof "$TRACE"
  profgen-lite generate -o second.prof - <shuffled.txt
  profgen-lite generate -o third.prof even.txt odd.txt
  cmp first.prof second.prof
  cmp first.prof third.prof
}

@test "branch records without stacks keep only the inlined contexts" {
  without_stacks <"$TRACE" >flat.txt
  all=$(records flat.txt)
  equals "$(record_of "$all" choose)" "160| 1: 160| 2: 90| 3: 90 low:90| 4: 70| 5: 70 high:70| 6: 160|"
  contains "$(record_of "$all" 'main:4 @ outer:2 @ inner')" "40 choose:40|"
}

@test "the account says why samples were dropped" {
  (head -n -1 "$TRACE" | grep ^PERF_RECORD && awk -v RS= -v ORS='\n\n' 'NR == 9 || NR == 10' "$TRACE" &&
    printf '\t1\n\n\t2\n\n 0x1/0x') >some.txt
  records some.txt
  equals "$(cat account.txt)" \
    "profgen-lite: used 2 of 5 samples; dropped 2 outside the profiled code, 1 empty or cut short"
}

@test "a trace with no sample in the binary is an error" {
  grep ^PERF_RECORD "$TRACE" >none.txt
  fails_with "no usable samples in $CALLS: the trace has none" none.txt
  printf '\t1234 (/lib/libc.so.6)\n\n' >>none.txt
  fails_with "no usable samples in $CALLS: none lies in its code" none.txt
  grep -v ^PERF_RECORD "$TRACE" >unmapped.txt
  fails_with "--show-mmap-events" --binary "$CALLS" unmapped.txt
  with_plugin -O1 "$ARG-probes" "$HERE/pieces.c" -o pieces
  fails_with "the trace maps no file of that name or build id" --binary pieces "$TRACE"
}

@test "a trace of another build is an error, with or without a build id" {
  with_plugin -O1 -Wl,--build-id "$ARG-probes" "$HERE/calls.c" -o calls
  fails_with "calls: the trace is of another build: it ran $CALLS" --binary calls "$TRACE"
  sed "s|$CALLS|$PWD/calls|; s|00:00 0 0|<0123456789abcdef>|" "$TRACE" >with-id.txt
  fails_with "with build id 0123456789abcdef, not" with-id.txt
  sed "s|$CALLS|/elsewhere/calls|" "$TRACE" >without-id.txt
  fails_with "do not fit the code" --binary calls without-id.txt
  equals "$(records --binary "$CALLS" without-id.txt)" "$RECORDS"
}

@test "bad text is an error that names the line" {
  sed '20s/.*/ 0x12\/oops/' "$TRACE" >bad.txt
  fails_with 'bad.txt:20: expected a branch, "0xFROM/0xTO/FLAGS", at "0x12/oops"' bad.txt
  tr '\n' '\r' <"$TRACE" >returns.txt
  fails_with "returns.txt:1: a carriage return without a line feed" returns.txt
  fails_with "calls:1: not text" "$CALLS"
  fails_with "missing.txt: No such file" missing.txt
  fails_with "not a linked, little-endian ELF" --binary "$TRACE" "$TRACE"
}

@test "perf.data and perf's own text give one profile, across processes" {
  echo '__attribute__((noipa)) void spin(int n) { for (volatile int i = 0; i < n; i++); }
    int main(void) { __builtin_fork(); spin(30000000); spin(1); return 0; }' >spin.c
  with_plugin -O1 -Wl,--build-id -fno-omit-frame-pointer "$ARG-probes" spin.c -o spin
  perf record --quiet --no-buildid-cache -e cpu-clock:u -g -o perf.data -- sh -c './spin | cat; ./spin | cat' ||
    skip "perf cannot record here"
  all=$(records perf.data)
  contains "$all" "spin]:"
  perf script --show-mmap-events --show-task-events -i perf.data >default.txt
  equals "$(records default.txt)" "$all"
  optimize records.txt "$ARG-max-stale=0" spin.c -o optimised

  with_plugin -O2 -Wl,--build-id "$ARG-probes" spin.c -o spin
  fails_with "the trace is of another build" perf.data
}

@test "the stored tables and trace of version 1 open whole" {
  local stored=$ROOT/testsuite/stored
  profgen-lite generate -o out.txt --format=text --binary "$stored/probes-1.debug" "$stored/probes-1.trace"
  diff "$stored/probes-1.txt" out.txt
}

@test "a trace as an editor or another perf writes it gives the same profile" {
  sed '1s/^/\xef\xbb\xbf/; s/$/ \r/' "$TRACE" >windows.txt
  grep . "$TRACE" | head -c -1 >tight.txt
  sed -E 's/^PERF/ my prog  77 1.5: &/; s/^$/\n my prog  77 [001] 1.5: 99 branches:u: /
    /^ 0x/s|(0x[0-9a-f]+)/|\1(/my dir/prog)/|g' "$TRACE" >verbose.txt
  for file in windows.txt tight.txt verbose.txt; do
    equals "$(records $file)" "$RECORDS"
  done
}

@test "each process has its own mappings, and a child inherits them" {
  # in_process PID: the samples of $TRACE, as `perf script -F pid,...` has them.
  in_process() { grep -v ^PERF_RECORD "$TRACE" | awk -v RS= -v pid="$1" '{ print pid " \n" $0 "\n" }'; }
  mapping=$(grep "$CALLS" "$TRACE" | cut -d' ' -f3-)
  {
    echo "10000 PERF_RECORD_MMAP2 10000/10000: $mapping"
    echo "20000 PERF_RECORD_MMAP2 20000/20000: ${mapping% *} /bin/another"
    echo "10000 PERF_RECORD_FORK(30000:30000):(10000:10000)"
    echo "30000 PERF_RECORD_MMAP2 30000/30000: [0x1000(0x1000) @ 0 00:00 0 0]: r-xp /lib/late.so"
    in_process 10000 && in_process 20000 && in_process 30000
  } >three.txt
  equals "$(records three.txt)" "$(records "$TRACE" "$TRACE")"
}

@test "without mappings, offsets count only in the file that they name" {
  offset=$(objdump -dF "$CALLS" | sed -n 's/.*<low> (File Offset: 0x\(.*\)):$/\1/p')
  printf '\t%s low (/elsewhere/calls)\n\n\t%s abs (/lib/libc.so.6)\n\n' "$offset" "$offset" >offsets.txt
  contains "$(records --binary "$CALLS" offsets.txt)" "[low]:"
  contains "$(cat account.txt)" "used 1 of 2 samples; dropped 1 outside the profiled code; the trace has no mappings"
}

@test "merged identical functions keep their own counts" {
  echo 'volatile int sink;
    static __attribute__((noinline)) void one(int x) { if (x) sink = sink * 3 + x; }
    static __attribute__((noinline)) void two(int x) { if (x) sink = sink * 3 + x; }
    int main(void) { for (int i = 0; i < 40; i++) one(i & 1), two(i & 3); return 0; }' >twins.c
  probed twins twins.c
  equals "$(nm twins | awk '/ (one|two)$/ { print $1 }' | uniq | wc -l)" 1
  all=$(records twins.txt)
  contains "$(record_of "$all" 'main:3 @ one')" "| 2: 20|"
  contains "$(record_of "$all" 'main:4 @ two')" "| 2: 30|"
}
