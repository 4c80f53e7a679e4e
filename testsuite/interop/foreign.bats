#!/usr/bin/env bats
# The plugin on profiles without shapes: line-based ones, Clang's, and ours stripped of their notes.
source "$BATS_TEST_DIRNAME/llvm.bash"

# rebase PROFILE COMPILER-ARGUMENT...: leave the report in $output, and the counts that today's
# probes get in rebased.txt.
rebase() {
  rm -rf fragments
  run -0 optimize "$1" "$ARG-report-staleness" "$ARG-rebase=fragments" -c "${@:2}"
  convert text fragments rebased.txt --layout=flat
}

# calls_to NAME: the count of each call to NAME in rebased.txt, in order.
calls_to() {
  grep -o " $1:[0-9]*" rebased.txt | cut -d: -f2 | xargs
}

# near ACTUAL EXPECTED: each number of the list is within 5% and 2 of the expected one.
near() {
  awk -v actual="$1" -v expected="$2" 'BEGIN {
    if (split(actual, a) != split(expected, e)) exit 1
    for (i in e) if ((a[i] - e[i]) ^ 2 > (e[i] / 20 + 2) ^ 2) exit 1
  }' || equals "$1" "$2"
}

write_worked_example() {
  cat >example.c <<END
void A(void), B(void), C(void), D(void), E(void);
void f(void) {
  A();
  B();
  C();
  D();
  E();
}
END
  printf '%s\n' f:500:100 ' 3: 100 A:100' ' 4: 100 B:100' ' 5: 100 E:100' ' 6: 100 D:100' \
    ' 7: 100 E:100' >example.txt
}

# loop.c, with NEW lines of code before the loop and in it, and its profile from when there were none.
write_loop() {
  local new=$1
  {
    echo 'int seen; void common(int), rare(int), done(void); volatile int sink;'
    echo 'void run(int n) {'
    yes '  sink = 1;' | head -n "$new"
    echo '  for (int i = 0; i < n; i++) {'
    yes '    sink = 2;' | head -n "$new"
    printf '%s\n' '    if (i % 10)' '      common(i);' '    else' '      rare(i);' '' \
      '    if (i % 4 == 0)' '      seen++;' '    else' '      common(-i);' '  }' '  done();' '}'
  } >loop.c
  printf '%s\n' run:50040:10 ' 0: 10' ' 1: 10' ' 1.1: 10010' ' 2: 10000' ' 3: 9000 common:9000' \
    ' 5: 1000 rare:1000' ' 7: 10000' ' 8: 2500' ' 10: 7500 common:7500' ' 12: 10 done:10' \
    ' 13: 10' >loop.txt
}

@test "the worked example: four call sites are recovered, and the one that matched by luck is lost" {
  write_worked_example
  for matcher in offset lcs shape; do
    run -0 optimize example.txt "$ARG-report-staleness" "$ARG-persist-staleness" \
      "$ARG-matcher=$matcher" -c example.c
    equals "$(head -n 2 <<<"$output")" "example.c: note: (4/5) of callsites' profile are invalid and (400/500) of samples are discarded due to callsite location mismatch.
example.c: note: Out of 5 callsites used for profile matching, 4 callsites have been recovered. After the matching, (1/5) of callsites are still invalid (100/500) of samples are still discarded."
    equals "$(profgen-lite staleness --json example.o | jq .NumNewlyMismatchedCallsites)" 1
  done
}

@test "negative offsets are in the summary, and neither anchors nor mismatches" {
  write_worked_example
  printf '%s\n' f:207:100 ' 1: 100 A:100' ' 2: 100 B:100' ' 65532: 7 D:7' >negative.txt
  equals "$(profgen-lite show --summary --json negative.txt | jq .total_count)" 207
  run -0 optimize negative.txt "$ARG-report-staleness" -c example.c
  contains "$output" "(0/2) of callsites' profile are invalid and (0/207)"
}

@test "unchanged lines report zeros and give every branch its count" {
  write_loop 0
  for matcher in none offset lcs shape; do
    rebase loop.txt "$ARG-matcher=$matcher" "$ARG-max-stale=0" loop.c
    contains "$output" "(0/4) of callsites' profile are invalid"
    contains "$output" "Out of 0 callsites"
    near "$(calls_to common) $(calls_to rare) $(calls_to 'done')" "9000 7500 1000 10"
  done
}

@test "after lines are inserted, calls and other statements alike keep their counts" {
  write_loop 3
  for matcher in offset lcs shape; do
    rebase loop.txt "$ARG-matcher=$matcher" loop.c
    contains "$output" "4 callsites have been recovered. After the matching, (0/4)"
    near "$(calls_to common) $(calls_to rare) $(calls_to 'done')" "9000 7500 1000 10"
    grep -qE '^ [0-9]+: 2(4|5)[0-9]{2}$' rebased.txt
  done
  run -1 optimize loop.txt "$ARG-matcher=none" "$ARG-max-stale=99" -c loop.c
}

@test "a function without calls is matched by where its code is" {
  printf '%s\n' 'volatile int a, b;' 'void leaf(int x) {' '  // New.' '  // New.' '  // New.' \
    '  if (x)' '    a = 1;' '' '  else' '    b = 1;' '' '' '' '' '  a++;' '}' >leaf.c
  printf '%s\n' leaf:3000:1000 ' 1: 1000' ' 2: 70' ' 5: 930' ' 10: 1000' >leaf.txt
  rebase leaf.txt leaf.c
  equals "$(sed -n 's/^ [0-9]*: //p' rebased.txt | xargs)" "1000 70 930 1000"
}

@test "of several calls to one function, the one that was sampled keeps the count" {
  printf '%s\n' 'void g(int);' 'void f(int x) {' '  if (x == 1)' '    g(1);' '  else if (x == 2)' \
    '    g(2);' '  else' '    g(3);' '}' >f.c
  printf '%s\n' f:3000:1000 ' 1: 1000' ' 2: 0' ' 3: 1000' ' 4: 0' ' 6: 1000 g:1000' >f.txt
  rebase f.txt f.c
  near "$(calls_to g)" "1 1 1000"
}

@test "a sampled zero, or a function without samples, is not made cold" {
  printf '%s\n' 'void g(int);' 'void idle(void) { g(0); g(1); }' 'void f(int x) {' '  if (x)' \
    '    g(2);' '  g(3);' '}' >f.c
  printf '%s\n' f:2000000:1000000 ' 1: 1000000' ' 2: 0' ' 3: 1000000 g:1000000' idle:0:0 ' 0: 0' >f.txt
  optimize f.txt -c f.c
  run -1 grep -E 'unlikely|\.cold' <(objdump -t f.o)
}

@test "clones and pieces add up under their function's name, and MD5 names are found" {
  write_loop 0
  sed -e '1s/run/run.constprop.0.isra.0/' -e 's/rare:/rare.llvm.123:/' loop.txt >clones.txt
  sed '1s/run/run.part.0/' loop.txt >>clones.txt
  rebase clones.txt loop.c
  contains "$output" "(0/4) of callsites' profile are invalid and (0/100080)"
  near "$(calls_to rare)" 2000
  llvm_merge --extbinary --use-md5 loop.txt -o md5.prof
  rebase md5.prof loop.c
  contains "$output" "(0/4) of callsites' profile are invalid"
  near "$(calls_to rare)" 1000
}

@test "inlinees and contexts keep their own counts, and indirect calls their targets" {
  printf '%s\n' 'void yes(void), no(void);' 'void pick(int x) {' '  if (x)' '    yes();' '  else' \
    '    no();' '}' 'void f(void (*p)(void)) {' '' '  pick(1);' '  pick(0);' '  p();' '}' >f.c
  printf '%s\n' f:500:100 ' 1: pick:200' '  1: 100' '  2: 100 yes:100' '  4: 0' ' 2: pick:200' \
    '  1: 100' '  2: 0' '  4: 100 no:100' ' 3: 100 a:75 b:25' >nested.txt
  convert text nested.txt cs.txt --layout=cs
  for profile in nested.txt cs.txt; do
    rebase $profile f.c
    contains "$output" "2 callsites have been recovered. After the matching, (0/5)"
    contains "$(cat rebased.txt)" "a:75 b:25"
    convert text fragments contexts.txt
    near "$(sed -n '/^.f:2 @ pick/,/CFG/p' contexts.txt | grep -oP '(yes|no):\K\d+' | xargs)" "100 1"
    near "$(sed -n '/^.f:3 @ pick/,/CFG/p' contexts.txt | grep -oP '(yes|no):\K\d+' | xargs)" "1 100"
  done
}

# What clang-22 makes of steps.c, counted as if run(1000) were called once.
write_clang_profile() {
  cat >steps.c <<END
void common(int), rare(int), done(void);
static void step(int i) {
  if (i % 10)
    common(i);
  else
    rare(i);
}
void run(int n) {
  for (int i = 0; i < n; i++)
    step(i);
  done();
}
END
  clang-22 -O1 -g -fpseudo-probe-for-profiling -S -emit-llvm steps.c
  step=$(grep -o '_ZL4stepi\.__uniq\.[0-9]*' steps.ll | head -n 1)
  checksum() { sed -n "s/.*i64 \([0-9]*\), !\"$1\"}/ !CFGChecksum: \1/p" steps.ll; }
  printf '%s\n' run:4004:1 ' 1: 1' ' 2: 1001' ' 3: 1' ' 4: 1000' " 5: 1000 $step:1000" ' 6: 1000' \
    ' 7: 1' ' 8: 1 done:1' "$(checksum run)" "$step:4000:1000" ' 1: 1000' ' 2: 900' \
    ' 3: 900 common:900' ' 4: 100' ' 5: 100 rare:100' ' 6: 1000' "$(checksum "$step")" >clang.txt
}

@test "Clang's profile gives entries and calls, for its statics too, and the rest is inferred" {
  write_clang_profile
  run -0 clang-22 -O2 -g -fpseudo-probe-for-profiling -fprofile-sample-use=clang.txt \
    -mllvm -report-profile-staleness -c steps.c
  contains "$output" "(0/2) of functions' profile are invalid"
  contains "$output" "(0/4) of callsites' profile are invalid"
  # Another unit's static of the same name is hotter, and this one was compiled under another path.
  sed -n "/^$step/,\$p" clang.txt | sed -e 's/uniq\../&1/' -e 's/00/99/g' >other.txt
  cat other.txt >>clang.txt
  cp steps.c renamed.c
  for source in steps.c renamed.c; do
    for matcher in offset lcs shape; do
      rebase clang.txt "$ARG-matcher=$matcher" "$ARG-max-stale=0" $source
      near "$(calls_to step) $(calls_to common) $(calls_to rare) $(calls_to 'done')" "1000 900 100 1"
    done
  done
}

write_own_profile() {
  write_loop 0
  echo 'void run(int); void common(int i) {} void rare(int i) {} void done(void) {}
    int main(void) { run(10000); }' >main.c
  train own.prof loop.c main.c
  convert text own.prof own.txt
  grep -v '^#' own.txt >stripped.txt
}

@test "our own text works when edited, and when stripped of its notes, also on changed code" {
  write_own_profile
  rebase stripped.txt "$ARG-max-stale=0" loop.c
  contains "$output" "(0/1) of functions' profile are invalid"
  equals "$(calls_to common) $(calls_to rare)" "9000 7500 1000"
  for profile in own.txt stripped.txt; do
    sed -E '/^ /s/\b9000\b/4000/g; /^ /s/\b1000\b/6000/g' $profile >edited.txt
    rebase edited.txt loop.c
    equals "$(calls_to rare)" 6000
  done
  sed -i 's/^  for .*/  if (n < 0) done();\n&/' loop.c
  for matcher in offset lcs shape; do
    rebase stripped.txt "$ARG-matcher=$matcher" loop.c
    contains "$output" "(1/1) of functions' profile are invalid"
    near "$(calls_to common) $(calls_to rare)" "9000 7500 1000"
  done
}

@test "a profile in the old probe order gets the same counts, and the report says so" {
  write_own_profile
  rebase stripped.txt loop.c
  mv rebased.txt expected.txt
  # Every call of run ran, so those with targets are all of them.
  convert text stripped.txt - --layout=flat | sed -n '/^run:/,/CFG/p' >run.txt
  { grep ^run run.txt && { grep -E '^ [0-9]+: [0-9]+$' run.txt && grep -E '^ [0-9].*:.*:' run.txt; } |
    awk '{ $1 = " " NR ":" } 1' && grep CFG run.txt; } >old.txt
  rebase old.txt loop.c
  contains "$output" "the profile has the old probe order"
  diff expected.txt rebased.txt
}

# each_format PROFILE: the names of copies of it in all formats.
each_format() {
  convert extbinary "$1" "$1.extbinary"
  convert native "$1" "$1.native"
  echo "$1" "$1.extbinary" "$1.native"
}

# loop.c, with `run` renamed to `walk` and called by `start`, and a profile from before.
write_renamed_loop() {
  write_loop "$1"
  sed -i 's/void run(/static void walk(/' loop.c
  printf '%s\n' 'void start(int n) {' '  walk(n);' '}' >>loop.c
  printf '%s\n' first:9:9 ' 1: 9' start:10:10 ' 1: 10 run:10' | cat - loop.txt >renamed.txt
}

@test "a renamed function takes its record, in every format, from a pipe, and also when it was edited" {
  for new_lines in 0 3; do
    write_renamed_loop $new_lines
    llvm_merge --extbinary --use-md5 renamed.txt -o md5.prof
    for profile in $(each_format renamed.txt) md5.prof <(cat renamed.txt); do
      rebase "$profile" loop.c
      contains "$output" "1 function was matched under a new name, and (0/50050)"
      contains "$output" "After the matching, (0/5)"
      near "$(calls_to walk) $(calls_to common) $(calls_to rare)" "10 9000 7500 1000"
    done
  done
  for matcher in offset lcs; do
    rebase renamed.txt "$ARG-matcher=$matcher" loop.c
    contains "$output" "0 functions were matched under a new name"
  done
}

@test "merge --onto follows a rename in a line-based profile" {
  write_renamed_loop 0
  echo 'void start(int); void common(int i) {} void rare(int i) {} void done(void) {}
    int main(void) { start(0); }' >main.c
  train today.prof loop.c main.c
  profgen-lite merge --onto today.prof renamed.txt --format=text --layout=flat -o rebased.txt
  near "$(calls_to rare)" 1000
}

@test "a chain of renamed functions is followed, inlined or not, and two alike keep their places" {
  printf '%s\n' 'void yes(void), no(void);' 'static void inner2(int x) {' '  if (x)' '    yes();' \
    '  else' '    no();' '}' 'static void outer2(int x) {' '  inner2(x);' '}' \
    'static void twin2(int x) {' '  if (x)' '    yes();' '  else' '    no();' '}' \
    'void top(int x) {' '  // New.' '  outer2(x);' '' '' '  twin2(x);' '}' >f.c
  local inner=('1: 100' '2: 90 yes:90' '4: 10 no:10') twin=(twin:200:100 ' 1: 100' ' 2: 30 yes:30' ' 4: 70 no:70')
  printf '%s\n' top:200:100 ' 1: 100 outer:100' ' 4: 100 twin:100' outer:100:100 ' 1: 100 inner:100' \
    inner:200:100 "${inner[@]/#/ }" "${twin[@]}" >flat.txt
  printf '%s\n' top:300:100 ' 4: 100 twin:100' ' 1: outer:200' '  1: inner:200' "${inner[@]/#/   }" \
    "${twin[@]}" >nested.txt
  for profile in $(each_format flat.txt) $(each_format nested.txt); do
    rebase "$profile" f.c
    contains "$output" "3 functions were matched under a new name"
    near "$(sed -n '/^inner2/,/CFG/p' rebased.txt | grep -oP '(yes|no):\K\d+' | xargs)" "90 10"
    near "$(sed -n '/^twin2/,/CFG/p' rebased.txt | grep -oP '(yes|no):\K\d+' | xargs)" "30 70"
  done
}

@test "a new version of an inline namespace keeps its records, with no caller to vouch for it" {
  printf '%s\n' 'extern "C" void yes(), no();' 'namespace lib { inline namespace v12 {' \
    'void pick(int x) {' '  if (x)' '    yes();' '  else' '    no();' '}' '} }' >f.cc
  printf '%s\n' first:900:9 ' 1: 900' _ZN3lib2v94pickEi:200:100 ' 1: 100' ' 2: 90 yes:90' ' 4: 10 no:10' >f.txt
  for profile in $(each_format f.txt); do
    rebase "$profile" f.cc
    near "$(calls_to yes) $(calls_to no)" "90 10"
  done
}

@test "no record goes to a function that does other things, or from one that is called indirectly" {
  write_renamed_loop 0
  sed -i 's/common/other/g; s/rare/another/g; s/done/last/g' loop.c
  rebase renamed.txt loop.c
  contains "$output" "0 functions were matched under a new name"

  printf '%s\n' 'volatile int a;' 'static void cold(void) {' '  a = 1;' '}' \
    'void f(void (*p)(void)) {' '  p();' '  if (!p)' '    cold();' '}' >f.c
  printf '%s\n' f:200:100 ' 1: 100 target:100' ' 2: 100' target:100:100 ' 1: 100' >f.txt
  rebase f.txt "$ARG-max-stale=0" f.c
  contains "$output" "0 functions were matched under a new name"
}
