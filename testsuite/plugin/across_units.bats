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
