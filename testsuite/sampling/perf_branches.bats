#!/usr/bin/env bats
# Exact traces, written as perf.data and printed by perf, must give the profile of the trace.
load perf

setup_file() {
  cd "$BATS_FILE_TMPDIR" || return
  probed calls -Wl,--build-id "$HERE/calls.c"
  CALLS=$PWD/calls TRACE=$PWD/calls.txt RECORDS=$(records calls.txt)
  grep -v '^ 0x' "$TRACE" >plain.txt
  PLAIN_RECORDS=$(records plain.txt)
  as_perf_data any.data <"$TRACE"
  DATA=$PWD/any.data
  export CALLS TRACE RECORDS PLAIN_RECORDS DATA
}

@test "branch records give one profile from perf.data and with any fields" {
  equals "$(records "$DATA")" "$RECORDS"
  has_no_warning
  for fields in pid,ip,dso,brstack comm,tid,time,event,ip,sym,symoff,dso,brstack; do
    printed "$DATA" --no-inline -F $fields >text.txt
    equals "$(records text.txt)" "$RECORDS"
  done
  as_perf_data flat.data --no-stacks <"$TRACE"
  without_stacks <"$TRACE" >flat.txt
  flat=$(records flat.txt)
  equals "$(records flat.data)" "$flat"
  for fields in brstack pid,brstack ip,sym,dso,brstack; do
    printed flat.data -F $fields >text.txt
    equals "$(records text.txt)" "$flat"
  done
}

@test "the sampler's trace gives the same profile through perf" {
  framed work -DROUNDS=100000000 "$HERE/leaves.c"
  profgen-lite record --sample=500 --keep-samples kept -o direct.prof -- ./work
  cat kept/*.txt | as_perf_data work.data
  equals "$(records work.data)" "$(records kept)"
}

@test "what only a newer perf prints is read too" {
  # A blank before each file, the field dsoff, and branches that AMD and Arm did not take.
  printed "$DATA" -F pid,ip,dso,brstack |
    sed -E '/^ 0x/s/([0-9a-f])\(/\1 (/g; s|/calls\)|/calls+0x1234)|g
      /^ 0x/s|$| 0x1 (/a)/0x2 (bpf_prog)/PN/-/-/0/COND/-  0x5 (/a)/0x6 (/a)/P/-/-/0//SPEC_WRONG_PATH|
      /^ 0x/s|P/-/-/0/ +0x|&3 (/a)/0x4 (/a)/MN/-/-/0/ 0x|' >new.txt
  equals "$(records new.txt)" "$RECORDS"
}

@test "branches that were printed without addresses, or not at all, are pointed out" {
  printed "$DATA" -F pid,ip,dso,brstacksym >symbols.txt
  fails_with "give perf script the field brstack" symbols.txt
  printed "$DATA" --header -F pid,ip,dso >none.txt
  equals "$(records none.txt)" "$PLAIN_RECORDS"
  contains "$(cat account.txt)" "none.txt: branches were recorded, but the samples have none"
}

@test "a path may look like the end of a branch" {
  folder="$PWD/a (1)/0x2 (b)/P/c 7"
  mkdir -p "$folder"
  cp "$CALLS" "$folder"
  sed "s|$CALLS|$folder/calls|" "$TRACE" | as_perf_data odd.data
  printed odd.data -F pid,ip,dso >stacks.txt
  equals "$(records stacks.txt)" "$PLAIN_RECORDS"
  equals "$(records odd.data)" "$RECORDS"
}

@test "offsets are not taken for addresses in a large program at a fixed address" {
  # The functions' offsets are addresses within the padding, and their addresses are its offsets.
  printf '.text\n.skip 0x500000\n.section .note.GNU-stack\n' >padding.s
  probed large -no-pie -fno-reorder-functions padding.s "$HERE/calls.c" padding.s
  as_perf_data large.data <large.txt
  equals "$(records large.data)" "$(records large.txt)"
  # Without branches or libraries, only the return addresses tell.
  grep -vE '^ 0x|^\s+7[0-9a-f]{11}$' large.txt >plain.txt
  as_perf_data plain.data --filter=none <plain.txt
  expected=$(records plain.txt)
  equals "$(records plain.data)" "$expected"
  perf script -i plain.data -F ip,dso >unmapped.txt
  equals "$(records --binary large unmapped.txt)" "$expected"
  awk '!/^\t/ || !frames++; !NF { frames = 0 }' plain.txt | as_perf_data leaves.data --filter=none
  fails_with "its stacks fit the code both as addresses and as offsets" leaves.data
}

@test "records of some kinds of branches are not taken for the whole history" {
  for filter in any_call cond; do
    as_perf_data some.data --filter=$filter <"$TRACE"
    equals "$(records some.data)" "$PLAIN_RECORDS"
    contains "$(cat account.txt)" "some.data: only some kinds of branches were recorded"
    printed some.data --header -F pid,ip,dso,brstack >text.txt
    equals "$(records text.txt)" "$PLAIN_RECORDS"
    grep -v '^#' text.txt >bare.txt
    fails_with "bare.txt: its records leave out branches that were taken" bare.txt
  done
}

@test "the records of --call-graph lbr are stacks" {
  as_perf_data lbr.data --filter=stack <"$TRACE"
  equals "$(records lbr.data)" "$PLAIN_RECORDS"
  printed lbr.data --header -G -F pid,ip,brstack >text.txt
  equals "$(records text.txt)" "$PLAIN_RECORDS"
  grep -v '^#' text.txt >bare.txt
  fails_with "its records leave out branches that were taken" bare.txt
  printed lbr.data --header -F pid,ip,dso >text.txt
  fails_with "perf prints a function's entry for the sampled address" text.txt
  grep -v '^#' text.txt >bare.txt
  fails_with "perf prints a function's entry for the sampled address" bare.txt
}

@test "a hardware trace is not taken for samples" {
  as_perf_data traced.data --filter=none --event=intel_pt//u <"$TRACE"
  fails_with "traced.data: holds a hardware trace" traced.data
}

@test "a few records of nothing but calls, and stacks that end as a coroutine's, are in order" {
  echo '__attribute__((noipa)) int down(int n) { return __builtin_expect(n, 1) ? down(n - 1) * 3 % 7 : 1; }
    int main(void) { return down(400) < 0; }' >deep.c
  probed deep deep.c
  awk -v RS= -v ORS='\n\n' 'NR == 1 { sub(/\n\t.*/, "") } NR < 10' deep.txt >descent.txt
  contains "$(records descent.txt)" "down]:"
  entry=$(awk '/^\t/ && !depth++ { print $1 } !/^\t/ { depth = 0 }' "$TRACE" |
    grep -m1 "$(nm "$CALLS" | awk '/ low$/ { print substr($1, 14) }')$")
  awk -v entry="$entry" '/^\t *7/ { if (!ended++) print "\t" entry; next } !/^\t/ { ended = 0 } 1' \
    "$TRACE" >coroutine.txt
  contains "$(records coroutine.txt)" "[main:3 @ choose]:"
}

@test "branches that AMD speculated wrongly do not count, or perf is said to be too old" {
  as_perf_data amd.data --amd <"$TRACE"
  found=$(records amd.data)
  if [[ $(perf script -i amd.data -F brstack) == *SPEC_WRONG_PATH* ]]; then
    equals "$found" "$RECORDS"
    has_no_warning
  else
    contains "$(cat account.txt)" "this perf does not mark them"
  fi
}

@test "the branches show the caller that a leaf without a frame has lost" {
  probed leaves -no-pie -fno-omit-frame-pointer -DROUNDS=120 "$HERE/leaves.c"
  read -r start size _ < <(nm -S leaves | grep ' leaf$')
  first=$(printf %x $((0x$start))) end=$(printf %x $((0x$start + 0x$size)))
  awk -v first="$first" -v end="$end" '!/^\t/ { depth = 0 } /^\t/ && !depth++ { leaf = $1 "" }
    !(depth == 2 && leaf >= first "" && leaf < end "")' leaves.txt >framed.txt
  run -1 cmp -s leaves.txt framed.txt
  as_perf_data framed.data --frame-pointers <framed.txt
  equals "$(records framed.data)" "$(records leaves.txt)"
  has_no_warning
}

@test "a process id is not a repeat count" {
  probed fixed -no-pie "$HERE/calls.c"
  expected=$(records fixed.txt)
  for pid in 12345 1234567; do
    as_perf_data fixed.data --pid=$pid <fixed.txt
    perf script -i fixed.data -F pid,ip,dso,brstack >unmapped.txt
    equals "$(records --binary fixed unmapped.txt)" "$expected"
  done
  sed 's/ *$//' unmapped.txt >trimmed.txt
  fails_with "cannot tell process ids from repeat counts" --binary fixed trimmed.txt
  grep -v ^PERF_RECORD fixed.txt | awk -v RS= '{ print "2\n" $0 "\n" }' >twice.txt
  equals "$(records --binary fixed twice.txt)" "$(records fixed.txt fixed.txt)"
}

@test "the user's perf configuration does not turn stacks around" {
  export HOME=$PWD
  printf '[call-graph]\n\torder = caller\n' >.perfconfig
  equals "$(records "$DATA")" "$RECORDS"
  # As where no frame of the C library ends the stack.
  grep -vE '^\s+7[0-9a-f]{11}$' "$TRACE" | as_perf_data short.data
  for data in "$DATA" short.data; do
    printed "$data" -F pid,ip,dso,brstack >reversed.txt
    fails_with "reversed.txt: its stacks start at the outermost caller" reversed.txt
  done
}
