# shellcheck shell=bash
# Questions about machine code.

PROGRAMS=$BATS_TEST_DIRNAME/programs
export PROGRAMS

# calls_in PROGRAM SYMBOL: the functions that SYMBOL calls or jumps to, sorted, on one line.
calls_in() {
  objdump -d --no-show-raw-insn --disassemble="$2" "$1" |
    sed -nE 's/.*\s(call|j[a-z]+|bl?)\s+[0-9a-f]+ <([^+>]*)>$/\2/p' |
    grep -vxF -e "$2.cold" | sort -u | xargs
}

# section_of OBJECT SYMBOL
section_of() {
  objdump -t "$1" | awk -v name="$2" '$NF == name { print $(NF - 2) }'
}
