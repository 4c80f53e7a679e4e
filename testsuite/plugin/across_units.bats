#!/usr/bin/env bats
# Edits that cross the edge of a unit, as one compile sees them and as `merge --onto` does.
load ../common
load code
load rebase

DIGITS='(int n) {
  int sum = 0;
  for (; n; n /= 10)
    if (n % 10 > 6) sum += odd(n) * 3; else sum ^= n;
  return sum;
}'
ODD='static int odd(int n) { return n & 1 ? n : 2; }'

# main_calls STATEMENTS: app.c runs them 1000 times.
main_calls() {
  cat >app.c <<END
int digits(int), checksum(int), spare(int), one(int), two(int);
volatile int sink;
int main(void) { for (int i = 0; i < 1000; i++) { $1 } }
END
}

train_before() {
  main_calls 'sink = digits(i); sink = one(i);'
  printf '%s\n' "$ODD" "int digits$DIGITS" >lib.c
  printf '%s\n' 'int one(int n) { return n + 1; }' 'int two(int n) { return n - 2; }' \
    'int spare(int n) { return n % 5 ? n : 7; }' | tee rest >>lib.c
  train app.prof app.c lib.c
}

move_and_rename() {
  main_calls 'sink = checksum(i); sink = one(i);'
  cp rest lib.c
  printf '%s\n' "$ODD" "int checksum$DIGITS" >sums.c
}

@test "a compile finds a function that moved to a new file and was renamed" {
  train_before
  move_and_rename
  rebase app.prof app.c lib.c sums.c
  equals "$(entries_of checksum)" 1000
  equals "$(counts_of checksum)" "$(counts_of digits app.prof)"
  equals "$(counts_of odd)" "$(counts_of odd app.prof)"
}

@test "a compile does not choose between two functions of other units with the same body" {
  train_before
  printf '%s\n' "$ODD" "int checksum$DIGITS" >twin.c
  main_calls 'sink = digits(i); sink = checksum(7);'
  train app.prof app.c lib.c twin.c
  echo "int odd(int); int third$DIGITS" >new.c
  rebase app.prof app.c lib.c twin.c new.c
  equals "$(entries_of digits) $(entries_of third)" "1000 0"
}

@test "a compile follows a file that was split, and two that were merged" {
  train_before
  printf '%s\n' "$ODD" "int digits$DIGITS" >part.c
  cp rest other.c
  rebase app.prof app.c part.c other.c
  equals "$(counts_of odd) $(entries_of one)" "$(counts_of odd app.prof) 1000"
  cat lib.c app.c >all.c
  rebase app.prof all.c
  equals "$(counts_of odd) $(entries_of one)" "$(counts_of odd app.prof) 1000"
}

@test "a compile drops what a removed call gave a static function" {
  cat >app.c <<'END'
volatile int sink;
static __attribute__((noinline)) void trace(int n) { if (n % 3) sink = n; }
int main(void) {
  trace(1);
  for (int i = 0; i < 100000; i++) {
    sink += i;
#ifndef QUIET
    if (i & 1) trace(i);
#endif
  }
}
END
  train app.prof app.c
  rebase app.prof app.c -DQUIET
  equals "$(entries_of trace app.prof) $(entries_of trace)" "50001 1"
}

# onto_is_fresh SOURCE...: app.prof, matched onto these, has the counts of training them, by context.
onto_is_fresh() {
  train fresh.prof "$@"
  profgen-lite merge --onto fresh.prof -o rebased.prof app.prof
  equals "$(contexts_of rebased.prof)" "$(contexts_of fresh.prof)"
}

contexts_of() {
  profgen-lite merge --format=text -o - "$1" | grep -v '^#'
}

@test "--onto keeps the contexts that cross units, whatever moved or was renamed" {
  train_before
  onto_is_fresh app.c lib.c
  contains "$(contexts_of rebased.prof)" " @ digits:"
  move_and_rename
  sed -i 's/int sum = 0;/int sum = 0; extern volatile int sink; sink = n;/; s/odd/uneven/' sums.c
  onto_is_fresh app.c lib.c sums.c
  cat app.c lib.c sums.c >all.c
  onto_is_fresh all.c
}

@test "--onto follows a helper that was pulled out into another unit" {
  train_before
  printf '%s\n' 'int step(int, int);' \
    'int digits(int n) { int sum = 0; for (; n; n /= 10) sum = step(sum, n); return sum; }' |
    cat - rest >lib.c
  printf '%s\n' "$ODD" \
    'int step(int sum, int n) { if (n % 10 > 6) sum += odd(n) * 3; else sum ^= n; return sum; }' >step.c
  onto_is_fresh app.c lib.c step.c
}

@test "--onto drops the counts of a removed call, says so, and warms what is newly called" {
  train_before
  main_calls 'sink = one(i);'
  run -0 onto_is_fresh app.c lib.c
  contains "$output" "of the samples match nothing"
  main_calls 'sink = digits(i); sink = one(i); sink = spare(i);'
  train fresh.prof app.c lib.c
  profgen-lite merge --onto fresh.prof -o rebased.prof app.prof
  equals "$(entries_of spare app.prof) $(entries_of spare)" "0 1000"
}

@test "--onto keeps static namesakes apart" {
  main_calls 'sink = digits(i); sink = checksum(87);'
  printf '%s\n' "$ODD" "int digits$DIGITS" >lib.c
  printf '%s\n' "$ODD" "int checksum$DIGITS" >twin.c
  train app.prof app.c lib.c twin.c
  echo 'int two(int n) { return n; }' >>twin.c
  onto_is_fresh app.c lib.c twin.c
}

@test "--onto matches a profile of two programs unit by unit" {
  train_before
  echo 'int two(int); int main(void) { return two(2); }' >tool.c
  train tool.prof tool.c lib.c
  profgen-lite merge -o both.prof app.prof tool.prof
  profgen-lite merge --onto both.prof -o rebased.prof both.prof
  equals "$(entries_of digits) $(entries_of two)" "1000 1"
}

@test "a link warms a function that another unit now calls" {
  train_before
  sed -i 's/^int spare/__attribute__((noipa)) &/' lib.c
  for state in unlikely hot; do
    [ $state = unlikely ] || main_calls 'sink = digits(i); sink = spare(i);'
    optimize app.prof -flto -ffunction-sections -rdynamic -Wl,-Map=app.map app.c lib.c -o app
    contains "$(cat app.map)" " .text.$state.spare"
  done
}

@test "--onto goes by a text profile's counts, and says what belongs to another program" {
  train_before
  profgen-lite merge --format=text -o - app.prof | sed -E 's/^(\[.*\]):[0-9]+:/\1:0:/' >app.txt
  run -0 profgen-lite merge --onto app.prof -o rebased.prof app.txt
  equals "$output$(entries_of digits)" 1000
  echo 'volatile int x; int spin(void) { return x++; } int main(void) { while (spin() < 9999); }' >tool.c
  train tool.prof tool.c
  run -0 profgen-lite merge --onto app.prof -o rebased.prof app.prof tool.prof
  contains "$output" "of the samples match nothing"
}
