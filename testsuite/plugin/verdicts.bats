#!/usr/bin/env bats
# The counts of code that no old count fits.
load ../common
load code
load rebase

# version NAME BODY: a main that calls work() 1000 times, with BODY as the rest of the file.
version() {
  cat >"$1" <<END
volatile int sink;
void often(void) { sink++; }
void never(void) { sink--; }
$2
int main(void) { for (int i = 1; i <= 1000; i++) work(i); }
END
}

# edit OLD-BODY NEW-BODY
edit() {
  version app.c "$1"
  train app.prof app.c
  version app.c "$2"
  rebase app.prof app.c
}

@test "reversing a test keeps the control flow, and swaps the counts" {
  edit 'void work(int i) { if (i % 100 == 0) sink = 7; else sink += i; }' \
    'void work(int i) { if (i % 100 != 0) sink = 7; else sink += i; }'
  contains "$(cat report)" "(1/2) of functions' profile are invalid"
  equals "$(counts_of work)" "1:1000 2:990 3:10 4:1000"
}

@test "a function that never ran is not cold once hot code always calls it" {
  edit 'void work(int i) { if (i < 0) never(); }' 'void work(int i) { never(); }'
  equals "$(entries_of never)" 1000
}

@test "what never ran behind an unchanged test stays at zero" {
  edit 'void work(int i) { if (i < 0) never(); }' 'void work(int i) { often(); if (i < 0) never(); }'
  equals "$(entries_of never) $(section_of app.o never)" "0 .text.unlikely"
}

@test "a zero behind a changed test is no longer proof" {
  edit 'void work(int i) { if (i < 0) never(); }' 'void work(int i) { if (i < 900) never(); }'
  between 1 "$(entries_of never)" 1000
}

@test "a new function is counted from its caller, with guessed branches" {
  edit 'void work(int i) { sink = i; }' \
    'static void added(int i) { if (sink > i) often(); } void work(int i) { sink = i; added(i); }'
  equals "$(entries_of added)" 1000
  between 20 "$(entries_of often)" 900
}

@test "a new function that nothing here calls is unknown, and so is what only it calls" {
  edit 'void work(int i) { sink = i; }' 'void added(void) { never(); } void work(int i) { sink = i; }'
  equals "$(section_of app.o added) $(section_of app.o never)" ".text .text"
  equals "$(section_of app.o often)" .text.unlikely
}

@test "a rewritten function keeps its entry count and takes the guesses" {
  edit 'void work(int i) { if (i < 0) sink = 1; if (i % 9) sink ^= i; if (i > 5000) sink = 3; }' \
    'void work(int n) { switch (sink & 3) { case 0: often(); break; case 1: never(); } }'
  equals "$(entries_of work)" 1000
  between 100 "$(entries_of often)" 600
  between 100 "$(entries_of never)" 600
}

@test "a rewritten loop stays as hot as the old one" {
  edit 'void work(int i) { if (i == 1) for (int k = 0; k < 900000; k++) sink += k; }' \
    'void work(int i) { if (i == 1) { unsigned left = 900000; do often(); while (--left); } }'
  between 400000 "$(entries_of often)" 1000000
}

@test "the manual's example" {
  local main='int main(void) { for (int i = 0; i < 100; i++) COUNT("one two six"); }'
  local note='int notes; void note(int c) { notes += c; }'
  sed -n '/^\/\* Before/,/^```/p' "$ROOT/docs/internals/matching.md" | sed '$d' >example
  { echo "$note" && cut -c-40 example && echo "${main/COUNT/count}"; } >app.c
  train app.prof app.c
  { echo "$note" && cut -c41- example && echo "${main/COUNT/count_letters}"; } >app.c
  rebase app.prof app.c
  contains "$(cat report)" "1 function"
  equals "$(counts_of weight)" "1:1100 2:900 3:200 4:200 5:1100"
  run -0 profgen-lite merge --format=text -o - rebased.prof
  [[ $output =~ @\ count_letters:[0-9]+\ @\ weight:4\ @\ note\] ]]
}
