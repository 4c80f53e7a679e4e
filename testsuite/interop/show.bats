#!/usr/bin/env bats
# profgen-lite show and overlap, and the vote on the probe order.
source "$BATS_TEST_DIRNAME/llvm.bash"

write_contexts() {
  cat >cs.txt <<END
[main:2 @ _Z4worki:1 @ _Z4leafv]:600:30
 1: 600
[main:2 @ _Z4worki]:200:10
 1: 200 _Z4leafv:30
[main:3 @ _Z4leafv]:150:5
 1: 150
[main]:50:1
 2: 50 _Z4worki:10
END
}

# write_voters OLD NEW: a profile with that many functions in each probe order.
write_voters() {
  awk -v old="$1" -v new="$2" 'BEGIN {
    for (f = 0; f < old + new; f++) {
      print "f" f ":12:1"
      for (p = 1; p <= 12; p++) print " " p ": 1" ((f < old ? p > 8 : p % 3 == 2) ? " g:1" : "")
      print " !CFGChecksum: 7"
    }
  }'
}

@test "show ranks functions, and contexts as a tree, demangled" {
  write_contexts
  run -0 profgen-lite show cs.txt
  contains "$(tr -s ' ' <<<"$output")" " 75.00% 750 35 leaf()
 20.00% 200 10 work(int)
 5.00% 50 1 main"
  contains "$output" "100.00%   5.00%            1  main
 80.00%  20.00%           10    2: work(int)
 60.00%  60.00%           30      1: leaf()
 15.00%  15.00%            5    3: leaf()"
  equals "$(profgen-lite show --json --top=2 cs.txt |
    jq -c '[.hot_functions[].name, (.hot_contexts | .. | .weight? // empty)]')" \
    '["_Z4leafv","_Z4worki",1000,800]'
}

@test "show filters by function, and folds stacks" {
  write_contexts
  equals "$(profgen-lite show --folded cs.txt)" "main 50
main;work(int) 200
main;work(int);leaf() 600
main;leaf() 150"
  equals "$(profgen-lite show --folded --no-demangle --function='^work\(' cs.txt)" "main;_Z4worki 200
main;_Z4worki;_Z4leafv 600"
  contains "$(profgen-lite show --function=work cs.txt)" "at 1 calls leaf() (30)"
  run -1 profgen-lite show --function=absent cs.txt
  run -2 profgen-lite show --function='(' cs.txt
}

@test "names stay text" {
  printf 'a\033[2J;"\xff:1:1\n 1: 1\n' >odd.txt
  equals "$(profgen-lite show --folded odd.txt)" $'a\\x1b[2J,"\xef\xbf\xbd 1'
  equals "$(profgen-lite show --json odd.txt | jq -r '.hot_functions[0].name')" $'a\033[2J;"\xef\xbf\xbd'
}

@test "the probe order is unknown with few or close votes, and can be overridden" {
  while read -r old new order; do
    write_voters "$old" "$new" >voters.txt
    run -0 profgen-lite show --summary voters.txt
    contains "$output" "Probe order: $order"
    contains "$output" "votes: $old blocks-first, $new interleaved"
  done <<END
20 2 blocks-first
2 20 interleaved
3 0 unknown
60 40 unknown
END
  contains "$(profgen-lite show --probe-order=old voters.txt)" "Probe order: blocks-first"
  contains "$(profgen-lite show "$ROOT/testsuite/stored/llvm-1.txt")" "interleaved (new), as stated"
}

@test "overlap compares shares, and says what lands in cold or unknown code" {
  printf '%s\n' f:100:1 ' 1: 60' ' 2: 40' ' 3: 0' >a.txt
  printf '%s\n' f:900:1 ' 1: 300' ' 2: 400' ' 3: 200' g:100:1 ' 1: 100' >b.txt
  run -0 profgen-lite overlap a.txt b.txt
  equals "${lines[0]}" "Overlap: 70.00%"
  contains "$output" "g (only in B)"
  equals "$(profgen-lite overlap --json a.txt b.txt | jq -c '[.overlap, .cold, .unknown] | map(round)')" \
    '[70,20,10]'
}

@test "a profile overlaps fully with itself in any layout and at any weight" {
  stored=$ROOT/testsuite/stored/llvm-1.txt
  profgen-lite merge --layout=nested --merged-base --weighted-input 3,"$stored" -o nested
  run -0 profgen-lite overlap "$stored" nested
  equals "${lines[0]}" "Overlap: 100.00%"
  write_contexts
  run -1 profgen-lite overlap "$stored" cs.txt
  contains "$output" "cs.txt is line-based"
}
