#!/usr/bin/env bats
load program

setup_file() {
  cd "$BATS_FILE_TMPDIR" || return
  train_program app.prof
  train_program edited.prof -DEDITED
}

EDITED=$BATS_FILE_TMPDIR/edited.prof

# rebase DIR PROFILE COMPILER-ARGUMENT...
rebase() {
  local folder=$1
  shift
  optimize "$@" -c "$ARG-rebase=$folder"
}

@test "weights multiply, and folders are searched without their hidden files" {
  mkdir -p fleet/rack
  printf 'f:10:1\n 1: 10 g:4\n' | tee fleet/a >fleet/rack/b
  echo junk >fleet/.partial
  run -0 profgen-lite merge -o - --format=text --weighted-input 3,fleet fleet/a
  equals "$output" $'f:70:7\n 1: 70 g:28'
}

@test "counts saturate with a warning" {
  printf 'f:10000000000000000000:1\n 1: 10000000000000000000\n' >big
  run -0 --separate-stderr profgen-lite merge -o - --format=text big big
  equals "$output" $'f:18446744073709551615:2\n 1: 18446744073709551615'
  # shellcheck disable=SC2154 # bats sets it.
  contains "$stderr" "counts in f, and perhaps elsewhere, saturate"
}

@test "any order and any grouping give the same bytes" {
  profgen-lite merge -o third.prof --weighted-input 5,"$PROFILE" --fold-cold-contexts=3000
  for format in native text extbinary; do
    profgen-lite merge --format=$format -o one "$PROFILE" "$EDITED" third.prof
    profgen-lite merge --format=$format -o part third.prof "$EDITED"
    profgen-lite merge --format=$format -o other part "$PROFILE"
    cmp one other
  done
}

@test "versions stay side by side, and --onto makes one of them" {
  equals "$(entries _Z4lefti "$PROFILE" "$EDITED")" 2
  equals "$(entries _ZNK3boxIiEanERKS0_ "$PROFILE" "$EDITED")" "1300 1300"
  profgen-lite merge -o both.prof "$PROFILE" "$EDITED"
  equals "$(entries _ZNK3boxIiEanERKS0_ --onto "$EDITED" both.prof)" 2600
  equals "$(entries _ZNK3boxIiEanERKS0_ --onto "$EDITED" "$PROFILE" "$EDITED")" 2600
  equals "$(entries _ZL8scramblei --onto "$EDITED" "$PROFILE" "$EDITED")" 600
}

@test "--onto the same version changes no count, and refuses what matches nothing" {
  equals "$(flat_text --onto "$PROFILE" "$PROFILE")" "$(flat_text "$PROFILE")"
  printf 'f:10:1\n 1: 10\n' >foreign
  run -1 profgen-lite merge -o out --onto "$PROFILE" foreign
  contains "$output" "no usable samples"
  run -1 profgen-lite merge -o out --onto foreign "$PROFILE"
  contains "$output" "foreign: --onto needs a profile with shapes"
  [ ! -e out ]
}

@test "folding cold contexts loses no count" {
  profgen-lite merge -o folded.prof --fold-cold-contexts=7000 "$PROFILE"
  run -1 cmp -s folded.prof "$PROFILE"
  equals "$(flat_text folded.prof)" "$(flat_text "$PROFILE")"
}

@test "different kinds are refused, and different layouts without --layout" {
  printf 'f:10:1\n 1: 10\n' >flat
  printf '[g:1 @ f]:5:1\n 1: 5\n' >cs
  run -1 profgen-lite merge -o out flat "$PROFILE"
  contains "$output" "flat is line-based, and $PROFILE is probe-based"
  run -1 profgen-lite merge -o out flat cs
  contains "$output" "flat is flat, and cs is context-sensitive"
  equals "$(flat_text flat cs)" $'f:15:2\n 1: 15'
}

@test "inlinees that a base counts too are not added to ones that it does not" {
  printf '[main]:1:1\n 1: 1\n[main:1 @ f]:70:7\n 1: 70\n' >cs
  profgen-lite merge -o plain --layout=nested cs
  profgen-lite merge -o merged --layout=nested --merged-base cs
  run -1 profgen-lite merge -o out plain merged
  contains "$output" "merged is nested with a merged base"
  contains "$(flat_text plain merged)" ' 1: 140'
}

@test "a first function whose name looks like another kind of file is written and read" {
  for name in adcg_init PERFILE2 $'\xff\xfeh' $'\xef\xbb\xbfh' 'version https://git-lfs'; do
    printf '%s\n' '#| csspgo-profile 1' "#| alias f $(printf %s "$name" | od -An -w99 -tx1 | tr ' ' %)" \
      f:5:1 ' 1: 5' '#| end' >named
    profgen-lite merge -o before named
    profgen-lite merge -o text --format=text before
    profgen-lite merge -o after text
    cmp before after
  done
}

@test "shapes in a profile that does not state its source are refused" {
  profgen-lite merge -o - --format=text "$PROFILE" | grep -v '^#| source' >text
  run -1 profgen-lite merge -o out text
  contains "$output" 'text: the functions have shapes, so a "#| source" line must say'
}

@test "two shapes of a function with one checksum are refused" {
  printf '%s\n' '#| csspgo-profile 1' '#| source counters' '#| function f checksum 7' \
    '#| block 1 0000000000000000 return' f:1:1 ' 1: 1' '#| end' >short
  sed '/block 1/a#| block 2 0000000000000000 return' short >long
  run -1 profgen-lite merge -o out short long
  contains "$output" "long: f has the checksum that it has in an earlier input, but another shape"
}

@test "counts for probes that the shape in another input lacks are refused" {
  printf '%s\n' '#| csspgo-profile 1' '#| source counters' '#| function f checksum 7' \
    '#| block 1 0000000000000000 return' f:1:1 ' 1: 1' '#| end' >shaped
  sed '/block 1/d; s/^ 1:/ 9:/' shaped >shapeless
  run -1 profgen-lite merge -o out shaped shapeless
  contains "$output" "f has counts in one input for probes that its shape in another lacks"
}

@test "a file of the wrong kind gets one error that names it, and the output stays" {
  echo precious >out
  : >empty
  head -c 200 "$PROFILE" >short
  printf 'adcg*22B\0' >app.gcda
  printf 'PERFILE2\0' >perf.data
  mkdir hollow
  while IFS='|' read -r file cause; do
    run -1 profgen-lite merge -o out "$PROFILE" "$file"
    equals "${#lines[@]}" 1
    contains "$output" "$file: $cause"
  done <<EOF
absent|cannot read: No such file
empty|the file is empty
short|the profile is truncated
app.gcda|not a profile but a .gcda
perf.data|not a profile but a perf.data
$BUILD/profgen-lite|not a profile but an ELF
hollow|the folder has no files
EOF
  equals "$(cat out)" precious
}

@test "bad usage exits with 2" {
  run -2 profgen-lite
  run -2 profgen-lite mrege
  run -2 profgen-lite merge "$PROFILE"
  run -2 profgen-lite merge -o out
  for option in --format=xml --layout=deep --merged-base --use-md5 --weighted-input={0,x,-1},f \
    --weighted-input=3; do
    run -2 profgen-lite merge -o out "$option" "$PROFILE"
  done
}

@test "output goes through links and pipes, and may be an input" {
  ln -s target link
  profgen-lite merge -o link <(cat "$PROFILE")
  [ -L link ]
  cmp target "$PROFILE"
  profgen-lite merge -o >(cat >piped) "$PROFILE"
  wait $!
  cmp piped "$PROFILE"
  profgen-lite merge -o target target target
  equals "$(total target)" $((2 * $(total "$PROFILE")))
  run -1 profgen-lite merge -o absent/out "$PROFILE"
  contains "$output" "absent/out: cannot write"
}

@test "fragments count shared functions once, and keep each unit's contexts" {
  rebase parts "$PROFILE" "$PROGRAM"/*.cc
  run -0 profgen-lite merge -o joined.prof parts
  equals "$output" ""
  equals "$(flat_text joined.prof)" "$(flat_text "$PROFILE")"
  profgen-lite merge -o - <(cat parts/left*) parts/{main,right}* | cmp - joined.prof
  run -0 profgen-lite merge -o - --format=text joined.prof
  for context in '_Z4lefti:[0-9]* @ _ZNK3boxIiEanERKS0_:[0-9]* @ _Z5weighi\]:[0-9]*:1000' \
    '_Z5righti:[0-9]* @ _ZNK3boxIiEanERKS0_:[0-9]* @ _Z5weighi\]:[0-9]*:300'; do
    grep "^\[$context$" <<<"$output"
  done
  run -1 grep -E '^\[(_Z5weighi|_ZNK3box)' <<<"$output"
}

@test "a unit that is rebuilt, with new symbols or elsewhere, replaces its fragment" {
  rebase parts "$PROFILE" "$PROGRAM"/*.cc
  rebase parts "$PROFILE" -DMORE_SYMBOLS "$PROGRAM"/left.cc
  cp "$PROGRAM"/right.cc renamed.cc
  rebase parts "$PROFILE" -I"$PROGRAM" renamed.cc
  equals "$(find parts -type f | wc -l)" 3
  profgen-lite merge -o joined.prof parts
  equals "$(total joined.prof)" "$(total "$PROFILE")"
}

@test "missing fragments are named, and those of another profile refused" {
  rebase parts "$PROFILE" "$PROGRAM"/left.cc
  run -0 profgen-lite merge -o joined.prof parts
  contains "$output" "missing 2 of the 3 units of app.prof: main.cc, right.cc;"
  rebase parts "$EDITED" "$PROGRAM"/right.cc
  run -1 profgen-lite merge -o mixed.prof parts
  contains "$output" "fragments of different profiles"
}

@test "two files called util.c have a fragment each" {
  mkdir a b
  for name in a b; do
    echo "static int f(int x) { return x + 1; } int $name(int x) { return f(x); }" >$name/util.c
  done
  echo 'int a(int), b(int); int main(void) { return a(a(b(-3))); }' >main.c
  train two.prof main.c {a,b}/util.c
  rebase parts two.prof main.c
  for name in a b; do
    (cd $name && rebase ../parts ../two.prof util.c)
  done
  equals "$(entries f parts)" "1 2"
}

# voting_profile PREFIX FIRST-CALL STEP: 200 functions of 12 probes, with calls at FIRST-CALL and after.
voting_profile() {
  awk -v prefix="$1" -v first="$2" -v step="$3" 'BEGIN {
    for (f = 0; f < 200; f++) {
      print prefix f ":1200:100"
      for (i = 1; i <= 12; i++) print " " i ": 100" (i >= first && i % step == 0 ? " g:100" : "")
      print " !CFGChecksum: 7"
    }
  }'
}

@test "the two probe orders are not mixed, unless the vote is overridden" {
  voting_profile a 9 1 >old.txt
  voting_profile b 3 3 >new.txt
  run -1 profgen-lite merge -o both.prof old.txt new.txt
  contains "$output" "old.txt has the order blocks-first, and new.txt has interleaved"
  [ ! -e both.prof ]
  profgen-lite merge -o both.prof --probe-order=new old.txt new.txt
  equals "$(profgen-lite show --summary --json both.prof | jq .functions)" 400
}
