#!/usr/bin/env bats
# A program gives the same profile however its debug sections are compressed.
load ../sampling/sampling

HERE=$ROOT/testsuite/sampling

# same_when_compressed PROGRAM
same_when_compressed() {
  local expected
  expected=$(records --binary "$1" "$1.txt")
  contains "$expected" recurse
  mv "$1" whole
  for method in zlib zlib-gnu zstd; do
    objcopy --compress-debug-sections=$method whole "$1"
    run -1 cmp -s whole "$1"
    equals "$(records --binary "$1" "$1.txt")" "$expected"
  done
  objcopy --only-keep-debug --compress-debug-sections=zstd whole symbols
  objcopy --strip-all --add-gnu-debuglink=symbols whole "$1"
  equals "$(records --binary "$1" "$1.txt")" "$expected"
}

setup() {
  cd "$BATS_TEST_TMPDIR" || return
  objcopy --help | grep -q zstd || skip "objcopy has no zstd"
}

@test "probes are read from sections in zlib and zstd" {
  probed calls "$HERE/calls.c"
  same_when_compressed calls
}

@test "so is DWARF" {
  needs_x86_64
  "$GCC" -O2 -g "$HERE"/{calls,breakpoint}.c -o calls
  trace calls
  same_when_compressed calls
}

@test "a section that cannot be decompressed is named" {
  probed calls "$HERE/calls.c"
  mv calls whole
  # The method, the size, and the start of the data.
  for damage in zlib:{0,8,24} zstd:{0,8,14,24}; do
    objcopy --compress-debug-sections="${damage%:*}" whole calls
    start=$(readelf -SW calls | sed -n 's/.*csspgo_probes *PROGBITS *[0-9a-f]* \([0-9a-f]*\) .*/\1/p')
    printf '\377\377' | dd of=calls bs=1 seek=$((16#$start + ${damage#*:})) conv=notrunc status=none
    fails_with "calls: cannot decompress .debug.csspgo_probes: " calls.txt
  done
}
