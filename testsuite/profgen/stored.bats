#!/usr/bin/env bats
# What earlier releases wrote opens whole.  Add files to testsuite/stored; never write one again.
load ../common

STORED=$ROOT/testsuite/stored

# reads_as TEXT COMMAND FILE
reads_as() {
  profgen-lite "$2" -o out.txt --format=text "$STORED/$3"
  diff "$STORED/$1" out.txt
}

@test "native profiles open whole" {
  reads_as native-1.txt merge native-1.prof
  reads_as lines-1.txt merge lines-1.prof
}

@test "text and extbinary open whole" {
  for file in llvm-1.txt llvm-1.extbinary md5-1.extbinary; do
    reads_as llvm-1.txt merge $file
  done
  reads_as lines-1.txt merge lines-1.txt
  reads_as lines-1.txt merge lines-1.extbinary
}

@test "a fragment opens whole, with its label" {
  reads_as fragment-1.txt merge fragment-1.prof 2>warning
  contains "$(cat warning)" "missing 2 of the 3 units of native-1.prof: main.cc, right.cc;"
}

@test "raw counters open whole" {
  reads_as counters-1.txt generate counters-1.csraw
  reads_as counters-2.txt generate counters-2.csraw
}

@test "the stats section opens whole, and knows its profile" {
  "$GCC" -c -xc /dev/null -o unit.o
  objcopy --add-section .csspgo_stats="$STORED/stats-1.bin" unit.o
  profgen-lite staleness --json --profile "$STORED/native-1.prof" unit.o >out.json 2>&1
  diff <(jq . "$STORED/stats-1.json") <(jq 'del(.units_without_plugin)' out.json)
}

@test "so does its second version, with the cause" {
  "$GCC" -c -xc /dev/null -o unit.o
  objcopy --add-section .csspgo_stats="$STORED/stats-2.bin" unit.o
  profgen-lite staleness --json unit.o >out.json 2>warning
  diff <(jq . "$STORED/stats-2.json") <(jq 'del(.units_without_plugin)' out.json)
  contains "$(cat warning)" "c.c: the profile was recorded from a build with -O0"
}

@test "a released profile still fits the source that it came from, in C and C++" {
  [[ $("$GCC" -dumpversion)-$("$GCC" -dumpmachine) == 12*-x86_64* ]] || skip "the profiles are of GCC 12 on x86-64"
  for fit in source-1.c:7 source-1.cc:9; do
    local source=${fit%:*}
    run -0 optimize "$STORED/$source.prof" "$ARG-report-staleness" -c "$STORED/$source"
    contains "$output" "(0/${fit#*:}) of functions' profile are invalid"
    contains "$output" "0 functions were matched under a new name, and (0/"
  done
}

@test "version 2 of each format opens whole, with its lines" {
  for file in native-2.prof native-2.txt llvm-2.extbinary; do
    reads_as native-2.txt merge $file
  done
  contains "$(cat out.txt)" "#|  inline never"
}

@test "a released profile adds up with today's, and gains its lines" {
  profgen-lite merge --format=text -o sum.txt "$STORED/source-1.c.prof" "$STORED/native-2.prof"
  profgen-lite merge --format=text -o twice.txt --weighted-input 2,"$STORED/native-2.prof"
  diff twice.txt sum.txt
}

@test "each version of AutoFDO's format opens whole" {
  for version in 1 2 3; do
    reads_as gcc.txt merge gcc-$version.afdo
  done
}
