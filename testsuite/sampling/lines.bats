#!/usr/bin/env bats
# Line-based profiles from DWARF, with llvm-profgen as the oracle.
load sampling

# build_lines COMPILER-ARGUMENT...: without discriminators, which llvm-profgen misreads, and without
# tail calls, whose frames it recovers only by probe.
build_lines() {
  needs_x86_64
  "$GCC" -O2 -fno-optimize-sibling-calls "$@" -S -o - |
    sed 's/ discriminator [0-9]*//; s/uleb128 0x2136$/uleb128 0x2fff/' >lines.s
  "$GCC" lines.s "$HERE/breakpoint.c" -o lines
  trace lines
}

# llvm-profgen drops a sample whose address is in the first two instructions of a function, in the
# last two before a return, or outside the binary.
unwindable_samples() {
  objdump -d -j .text --no-show-raw-insn lines | awk '
    /^0.*>:$/ { age = 0 }
    /^ +[0-9a-f]+:/ { if (kept && $2 != "ret") print kept; kept = ++age > 2 && $2 != "ret" ? $1 : "" }' |
    tr -d : >safe.txt
  grep ^PERF_RECORD lines.txt
  grep -v ^PERF_RECORD lines.txt | awk 'NR == FNR { safe[substr($1, length($1) - 2)]; next }
    substr($1, length($1) - 2) in safe && $1 !~ /^7/' safe.txt RS= ORS='\n\n' -
}

llvm_records() {
  llvm-profgen-22 --binary=lines --perfscript="$1" --format=text --output=llvm.txt \
    --csspgo-preinliner=0 --gen-cs-nested-profile=0 --csprof-merge-cold-context=0 2>/dev/null
  one_line_each <llvm.txt
}

@test "ranges and branches agree with llvm-profgen's" {
  build_lines -g "$HERE/calls.c"
  # The first and last samples run start-up code, which has no DWARF.
  without_stacks <lines.txt | head -n -10 | awk '/^PERF_RECORD/ || samples++' >flat.txt
  llvm-profgen-22 --binary=lines --perfscript=flat.txt --skip-symbolization --output=llvm.txt
  profgen-lite generate --binary lines --skip-symbolization -o ours.txt flat.txt
  [ "$(wc -l <ours.txt)" -gt 50 ]
  diff ours.txt llvm.txt
}

@test "the nested profile of branch records agrees with llvm-profgen's" {
  build_lines -g "$HERE/calls.c"
  without_stacks <lines.txt >flat.txt
  ours=$(records --binary lines flat.txt)
  contains "$ours" "| 3: outer:"
  equals "$ours" "$(llvm_records flat.txt)"
}

@test "contexts agree with llvm-profgen's, from DWARF 4 and 5" {
  for version in 4 5; do
    build_lines -gdwarf-$version "$HERE/calls.c"
    unwindable_samples >both.txt
    ours=$(records --binary lines both.txt)
    contains "$ours" "[main:3 @ outer:1 @ inner:1 @ choose:4 @ high]:"
    # It also loses the attribute of a frame without samples, and files the entries of a recursive
    # context under an uncompressed one.
    ignore='/ @ recurse:2 @ recurse:2 @ recurse]/d; s/\(@ recurse:2 @ recurse]:[0-9]*\):[0-9]*/\1/
      /@ outer]/s/ !Attributes: 1|//'
    equals "$(sed "$ignore" <<<"$ours")" "$(llvm_records both.txt | sed "$ignore")"
    contains "$(record_of "$ours" 'main:3 @ outer')" "!Attributes: 1"
  done
}

@test "units of DWARF 4 and 5 make one profile, which the plugin takes" {
  needs_x86_64
  "$GXX" -O2 -gdwarf-4 -c "$HERE/shapes.cc"
  "$GXX" -O2 -gdwarf-5 -c "$HERE/shapes_other.cc"
  "$GCC" -c "$HERE/breakpoint.c"
  "$GXX" shapes.o shapes_other.o breakpoint.o -o shapes
  trace shapes
  fails_with "name a file that has DWARF with --binary" shapes.txt
  # Newer compilers give the call a discriminator.
  records --binary shapes shapes.txt | grep -E ' @ _Z10other_unitRK5shapei:2(\.[0-9]+)? @ _Z5clampILi5EEii]:'
  optimize records.txt -c "$HERE/shapes.cc"
}
