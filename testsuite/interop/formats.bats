#!/usr/bin/env bats
# LLVM's formats as they pass between its tools, people and us.
source "$BATS_TEST_DIRNAME/llvm.bash"

STORED=$ROOT/testsuite/stored

write_nested() {
  cat >nested.txt <<END
main:900:1
 1: 1
 2.3: 400 work:300 ns::f<int, char>(int):100
 65532: 7
 3: work:450
  1: 150
  2: leaf:300
   1: 300
work:600:300
 1: 600
END
}

@test "LLVM's other encodings read the same" {
  write_nested
  for options in --binary --extbinary '--extbinary --split-layout' '--text --split-layout' \
    '--extbinary --compress-all-sections' '--extbinary --extbinary-write-vtable-type-prof'; do
    # shellcheck disable=SC2086 # Several options.
    llvm_merge $options nested.txt -o theirs
    convert text theirs - | diff nested.txt -
  done
}

@test "the symbol list and the partial flag survive every format" {
  write_nested
  printf '%s\n' main never_ran work >symbols
  llvm_merge --extbinary --prof-sym-list=symbols --gen-partial-profile nested.txt -o theirs
  convert native theirs native
  convert text native text
  convert extbinary text ours
  canonical text | diff nested.txt -
  contains "$(llvm-profdata-22 show --sample --show-prof-sym-list ours)" "$(cat symbols)"
  contains "$(llvm-profdata-22 show --sample --show-sec-info-only ours)" partial
}

@test "a profile with MD5 names keeps them through text" {
  write_nested
  llvm_merge --extbinary --use-md5 nested.txt -o theirs
  convert text theirs text
  contains "$(cat text)" 15822663052811949562:900:1
  convert extbinary text ours
  contains "$(llvm-profdata-22 show --sample --show-sec-info-only ours)" fixlenmd5
  diff <(canonical theirs) <(canonical ours)
}

@test "a frame without a record in one input joins its record in another, as in LLVM" {
  printf '%s\n' '[main:1 @ f:2 @ g]:5:1' ' 1: 5' ' !CFGChecksum: 3' >a.txt
  printf '%s\n' '[main]:9:1' ' !CFGChecksum: 1' '[main:1 @ f]:8:1' ' !CFGChecksum: 2' | cat - a.txt >b.txt
  diff <(canonical a.txt b.txt) <(convert text a.txt - b.txt)
  cmp <(convert native a.txt - b.txt) <(canonical a.txt b.txt | convert native /dev/stdin -)
}

@test "LLVM reads the stored files" {
  diff <(canonical "$STORED/llvm-1.txt") <(grep -v '^#' "$STORED/llvm-1.txt")
  diff <(canonical "$STORED/llvm-1.txt") <(canonical "$STORED/llvm-1.extbinary")
}

@test "our own profile loses nothing with MD5 names and compression" {
  convert extbinary "$STORED/llvm-1.txt" ours --use-md5 --compress
  convert text ours - | diff "$STORED/llvm-1.txt" -
  contains "$(canonical ours)" "[15822663052811949562]:"
}

@test "text as people save it reads the same" {
  {
    printf '\xef\xbb\xbf# my own comment\n\n'
    sed -e 's/$/ \t\r/' -e '5a# another' -e '$i\  # indented' "$STORED/llvm-1.txt"
  } | head -c -1 >saved.txt
  convert text saved.txt - | diff "$STORED/llvm-1.txt" -
  printf '\xef\xbb\xbff:1:1\n 1: 1\n' >marked.txt
  equals "$(cat marked.txt marked.txt | convert text /dev/stdin -)" $'f:2:2\n 1: 2'
}

@test "text that cannot be read gets its place and cause" {
  while IFS='|' read -r text message; do
    printf '%b' "$text" >bad.txt
    run -1 profgen-lite show bad.txt
    contains "$output" "bad.txt$message"
  done <<'END'
f:1:1\n\t1: 1\n|:2:1: lines are indented with spaces
f:1:1\n\t1: 1 g:1\n|:2:1: lines are indented with spaces
f:1:1\n \t1: 1\n|:2:2: lines are indented with spaces
<<<<<<< HEAD\nf:1:1\n|:1:1: expected a function's first line, NAME:TOTAL:HEAD (the line marks a merge conflict)
f:1:1\r 1: 1\r|:1:1: lines end in a carriage return alone
f:1:1\n 1: 1,000\n|:2:6: a sample count is a whole number
f:1:1\n 1: 18446744073709551616\n|:2:5: this number is too large
f:1:1\n 65536: 1\n|:2:2: an offset is at most 65535
f:1:1\n 1:\xc2\xa01\n|:2:4: expected a sample count, or an inlinee's NAME:TOTAL (the line has a non-breaking space)
f:1:1\n 1: 1 g\n|:2:7: expected a call target
f:1:1\n !Colour: 1\n|:2:2: expected !CFGChecksum
f:1:1\n[g]:1:1\n|:2:1: records with and without a [context] are mixed
 1: 1\n|:1:2: an indented line comes before
# nothing\n\n|: the profile is empty
\xff\xfef\x00|: the file is in UTF-16
END
}

@test "our text is refused when cut short, doubled, from a later version or at odds with its shapes" {
  refused() {
    cat >bad.txt
    run -1 profgen-lite show bad.txt
    contains "$output" "$1"
  }
  head -n -3 "$STORED/llvm-1.txt" | refused truncated
  cat "$STORED/llvm-1.txt" "$STORED/llvm-1.txt" | refused "a second profile starts here"
  sed '1s/1$/3/' "$STORED/llvm-1.txt" | refused "needs a newer csspgo"
  sed 's/^ 1: / 999: /' "$STORED/llvm-1.txt" | refused "has no such probe"
}

@test "text and extbinary may not count or call past a shape, in a compile either" {
  printf '%s\n' '#| csspgo-profile 1' '#| source counters' '#| layout cs' '#| function g checksum 1' \
    '#| function f checksum 7' '#|  block 1 0000000000000000 call g call g return' >notes
  echo 'int g(void); int f(void) { return g() + g(); }' >f.c
  { cat notes && printf '[f]:85:1\n 3: 85 g:85\n#| end\n'; } >good.txt
  profgen-lite merge --format=extbinary -o good.bin good.txt
  optimize good.bin -c f.c
  sed 's/^ 3:/ 4:/' good.txt >count.txt
  sed 's/^ 3:/ 3.1:/' good.txt >discriminator.txt
  sed 's/^\[f\]/[f:4 @ g]/' good.txt >call.txt
  sed 's/\x03\x00\x55/\x04\x00\x55/' good.bin >count.bin
  for file in {count,discriminator,call}.txt count.bin; do
    run -1 profgen-lite show "$file"
    contains "$output" "the function's shape has no such probe"
    run -1 optimize "$file" -c f.c
    contains "$output" "the function's shape has no such probe"
  done
}

@test "a file that is padded for compressing so well is read by LLVM too" {
  awk 'BEGIN { print "f:1:1"; for (name = "g"; length(name) < 17e6;) name = name name; print " 1: 1 " name ":1" }' >long.txt
  convert extbinary long.txt padded --compress
  convert text padded - | cmp long.txt -
  canonical padded | cmp long.txt -
}
