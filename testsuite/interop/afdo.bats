#!/usr/bin/env bats
# AutoFDO's files, against its own tools and GCC's -fauto-profile; and line-based text, against Clang.
source "$BATS_TEST_DIRNAME/llvm.bash"

HERE=$BATS_TEST_DIRNAME
STORED=$ROOT/testsuite/stored

setup_file() {
  cd "$BATS_FILE_TMPDIR" || return
  train exact.prof "$HERE/skewed.c"
}

setup() {
  cd "$BATS_TEST_TMPDIR" || return
  cp "$BATS_FILE_TMPDIR/exact.prof" "$HERE/skewed.c" .
}

# The one version that $GCC reads.
version() {
  local major
  major=$("$GCC" -dumpversion | cut -d. -f1)
  echo $((1 + (major >= 12) + (major >= 16)))
}

as_text() {
  profgen-lite merge --format=text -o - "$@"
}

# trace SOURCE: write trace.txt, with every branch of a run of ./traced.  This takes the system's
# compiler, whose DWARF 4 Debian's create_gcov can read.
trace() {
  [ "$(uname -m)" = x86_64 ] || skip "the stepper follows x86-64 code only"
  gcc -O2 -gdwarf-4 "$1" "$ROOT/testsuite/sampling/breakpoint.c" -o traced
  "$BUILD/sampling/stepper" ./traced 3>trace.txt
}

# collect SOURCE: write theirs.afdo with create_gcov, whose text has offsets into the file, and a list
# of single addresses between the ranges and the branches.
collect() {
  trace "$1"
  profgen-lite generate --binary traced --skip-symbolization -o ranges.txt trace.txt
  PYTHONDONTWRITEBYTECODE=1 PYTHONPATH=$ROOT/testsuite/bench python3 -c 'import pathlib, sys
from harness.autofdo import samples_for_create_gcov as convert
sys.stdout.write(convert(sys.stdin.read(), pathlib.Path("traced")))' <ranges.txt >samples.txt
  create_gcov --binary=traced --profiler=text --profile=samples.txt --gcov=theirs.afdo
}

# dumped DUMP_GCOV-ARGUMENT...: what dump_gcov prints, as LLVM prints it.
dumped() {
  dump_gcov "$@" | sed -E 's/ total:/:/; s/ head:/:/; s/([0-9])  +/\1 /g; s/  / /g' >dumped.txt
  canonical dumped.txt
}

# near ACTUAL EXPECTED: each number of the list is within a tenth of the expected one.
near() {
  awk -v actual="$1" -v expected="$2" 'BEGIN {
    if (split(actual, a) != split(expected, e)) exit 1
    for (i in e) if ((a[i] - e[i]) ^ 2 > (e[i] / 10) ^ 2) exit 1
  }' || equals "$1" "$2"
}

# rebased_calls PROFILE SOURCE NAME...: how often the plugin takes each to be called.
rebased_calls() {
  local name
  rm -rf fragments
  optimize "$1" "$ARG-rebase=fragments" -c "$2"
  as_text --layout=flat fragments >rebased.txt
  for name in "${@:3}"; do
    grep -o " $name:[0-9]*" rebased.txt | awk -F: '{ sum += $2 } END { print sum + 0 }'
  done | xargs
}

# ratios AFDO SOURCE A B...: for each pair, how many times as often -fauto-profile has A called as B.
ratios() {
  "$GCC" -O2 -g -fchecking -Werror -fauto-profile="$1" -fdump-tree-optimized=dump -c "$2"
  awk -v names="${*:3}" '/<bb [0-9]+> \[/ { count = /\[count: / ? $NF + 0 : 0 }
    $2 == "();" { calls[$1] += count }
    END {
      for (i = 1; i < split(names, name); i += 2)
        print calls[name[i + 1]] ? calls[name[i]] / calls[name[i + 1]] : 0
    }' dump | xargs
}

# Lines come between all the calls, and functions move.
edit() {
  sed -i -e 's/^APART void step(int i) {$/&\n  sink = 0;\n\n  sink = 1;/' \
    -e 's/^static inline void small(int i) {$/&\n\n\n  sink = 2;/' \
    -e 's/^  small(i);$/\n  sink = 3;\n&/' skewed.c
}

@test "create_gcov's files read as dump_gcov prints them, whatever version it is told to write" {
  collect skewed.c
  expected=$(dumped theirs.afdo)
  contains "$expected" ": small:"
  for version in 1 2 875575082; do
    create_gcov --binary=traced --profiler=text --profile=samples.txt --gcov=v.afdo \
      --gcov_version=$version
    equals "$(as_text v.afdo)" "$expected"
  done
}

@test "dump_gcov and profile_merger read what we write, and their sum is ours" {
  convert afdo exact.prof ours.afdo --afdo-version=1
  contains "$(dumped --gcov_version=1 ours.afdo)" " 2: 180 often:180"
  equals "$(dumped --gcov_version=1 ours.afdo)" "$(as_text ours.afdo)"
  profile_merger --gcov_version=1 --output_file=sum.afdo ours.afdo ours.afdo
  # It does not add up call targets.
  equals "$(as_text sum.afdo | sed -E 's/([0-9]) .*/\1/')" \
    "$(as_text --weighted-input 2,ours.afdo | sed -E 's/([0-9]) .*/\1/')"
}

@test "each version holds the same, and converting a file gives the same bytes again" {
  collect skewed.c
  for version in 1 2 3; do
    convert afdo theirs.afdo once.afdo --afdo-version=$version
    equals "$(as_text once.afdo)" "$(as_text theirs.afdo)"
    convert afdo once.afdo twice.afdo --afdo-version=$version
    cmp once.afdo twice.afdo
  done
}

@test "-fauto-profile finds our counts, in an inlined function too" {
  convert afdo exact.prof ours.afdo --afdo-version="$(version)"
  near "$(ratios ours.afdo skewed.c often seldom small_often small_seldom often odd)" "9 4 0.9"
}

@test "-fauto-profile finds the counts of a profile that was rebased onto edited code" {
  edit
  optimize exact.prof "$ARG-rebase=fragments" -c skewed.c
  convert afdo fragments ours.afdo --afdo-version="$(version)"
  near "$(ratios ours.afdo skewed.c often seldom small_often small_seldom)" "9 4"
}

@test "each caller's inlinee has its own counts, and a flat profile shares them out" {
  run -0 as_text --line-based exact.prof
  contains "$output" $' 6: larger:1400\n  0: 200\n  1: 200\n  2: 0\n  4: 200 even:200\n'
  contains "$output" $' 7: larger:1400\n  0: 200\n  1: 200\n  2: 200 odd:200\n  4: 0\n'
  contains "$output" " 8: 200 usual_target:150 other_target:50"
  convert native exact.prof flat.prof --layout=flat
  run -0 as_text --line-based flat.prof
  contains "$output" $' 7: larger:1400\n  0: 200\n  1: 200\n  2: 100 odd:100\n  4: 100 even:100\n'
  run -1 grep -E '^(small|larger):' <<<"$output"
  as_text --line-based --layout=flat exact.prof | grep -x larger:2800:400
}

@test "an indirect call's location has its own targets alone, and for GCC 11 none" {
  sed -i 's/^  targets\[i % 4 == 0\]();/& small(i); often();/' skewed.c
  train crowded.prof skewed.c
  run -0 as_text --line-based crowded.prof
  contains "$output" $'\n 8: 200 usual_target:150 other_target:50\n'
  run -1 grep '^ 8: small' <<<"$output"
  convert afdo crowded.prof ours.afdo --afdo-version=1
  contains "$(as_text ours.afdo)" $'\n 8: 200\n'
  convert afdo crowded.prof ours.afdo --afdo-version="$(version)"
  near "$(ratios ours.afdo skewed.c often seldom)" 19
}

@test "the plugin matches create_gcov's profile onto edited code, where -fauto-profile cannot" {
  collect skewed.c
  calls=(often seldom small_often small_seldom usual_target)
  near "$(rebased_calls theirs.afdo skewed.c "${calls[@]}")" "180 20 160 40 150"
  edit
  near "$(rebased_calls theirs.afdo skewed.c "${calls[@]}")" "180 20 160 40 150"
  convert afdo theirs.afdo stale.afdo --afdo-version="$(version)"
  run ! near "$(ratios stale.afdo skewed.c often seldom)" 9
}

@test "inlinees are found under the names that DWARF has for C++ statics and constructors" {
  collect "$HERE/local_names.cc"
  run -0 as_text theirs.afdo
  for name in overloaded 'operator()' 'generic<long unsigned int>'; do
    contains "$output" ": $name:"
  done
  near "$(rebased_calls theirs.afdo "$HERE/local_names.cc" \
    from_{int,long,template,operator,constructor})" "40 360 20 50 390"
  echo "${output//_ZN6widgetC2/_ZN6widgetC4}" >declared.txt
  grep -q _ZN6widgetC4 declared.txt
  near "$(rebased_calls declared.txt "$HERE/local_names.cc" from_constructor)" 390
}

@test "a piece that was inlined back counts as its function, and a cold first line is no entry count" {
  printf '%s\n' step:1:200 ' 0: 200 step:20' ' 1: 200' ' 0: step:200' '  2: 180' '  4: 20' \
    ' 5: small:400' '  0: 0' '  1: 200' '  2: 160' '  4: 40' >pieces.txt
  near "$(rebased_calls pieces.txt skewed.c often seldom small small_often)" "180 20 200 160"
  grep -E '^step:[0-9]+:200$' rebased.txt
}

@test "templates that gained a parameter are followed through a chain of inlinees" {
  cat >chain.cc <<END
extern "C" void often(), seldom();
namespace lib { inline namespace v2 {
template <int N, typename T> struct link {
  static void run(int i) {
    if (i >= 0)
      link<N - 1, T>::run(i);
    seldom();
  }
};
template <typename T> struct link<0, T> {
  static void run(int i) {
    if (i % 10 == 0)
      often();
    seldom();
  }
};
struct user { ~user(); int i; };
user::~user() {
  link<5, int>::run(i);
}
} }
END
  {
    printf '%s\n' _ZN3lib2v14userD1Ev:9000:100 ' 0: 100'
    indent=' ' line=1
    for n in 5 4 3 2 1; do
      printf "$indent%s\n" "$line: _ZN3lib2v14linkILi${n}EE3runEi:900" ' 0: 100' ' 1: 100' \
        ' 3: 100 seldom:100'
      indent+=' ' line=2
    done
    printf "$indent%s\n" '2: _ZN3lib2v14linkILi0EE3runEi:390' ' 0: 100' ' 1: 100' \
      ' 2: 90 often:90' ' 3: 100 seldom:100'
  } >chain.txt
  convert afdo chain.txt chain.afdo
  near "$(rebased_calls chain.afdo chain.cc often seldom)" "90 600"
}

@test "every command reads the format" {
  convert afdo exact.prof ours.afdo
  contains "$(profgen-lite show ours.afdo)" step
  contains "$(profgen-lite overlap ours.afdo <(as_text ours.afdo))" 100
  edit
  train today.prof skewed.c
  as_text --layout=flat --onto today.prof ours.afdo | grep -E ' often:1[78][0-9]$'
  optimize ours.afdo "$ARG-persist-staleness" -c skewed.c
  contains "$(profgen-lite staleness --profile ours.afdo skewed.o)" step
}

@test "record and generate write the format" {
  profgen-lite record --format=afdo -o recorded.afdo -- "$BATS_FILE_TMPDIR/trainer"
  convert afdo exact.prof ours.afdo
  cmp recorded.afdo ours.afdo
  trace skewed.c
  profgen-lite generate --binary traced --format=afdo -o lines.afdo trace.txt
  run -0 as_text lines.afdo
  contains "$output" ": small:"
  contains "$output" $'\noften:'
  near "$(rebased_calls lines.afdo skewed.c often seldom small_often)" "180 20 160"
}

@test "a profile of samples is written by line too" {
  [ "$(uname -m)" = x86_64 ] || skip "the stepper follows x86-64 code only"
  with_plugin -O2 "$ARG-probes" skewed.c "$ROOT/testsuite/sampling/breakpoint.c" -o probed
  "$BUILD/sampling/stepper" ./probed 3>trace.txt
  profgen-lite generate --format=afdo --afdo-version="$(version)" -o ours.afdo trace.txt
  near "$(ratios ours.afdo skewed.c often seldom small_often small_seldom)" "9 4"
}

@test "Clang applies line-based text and extbinary, in an inlined function too" {
  for format in text extbinary; do
    convert $format exact.prof lines.prof --line-based
    run -0 clang-22 -O2 -g -Werror -fprofile-sample-use=lines.prof -Rpass-analysis=sample-profile \
      -c skewed.c
    for applied in 'often 180' 'seldom 20' 'small_often 160' 'small_seldom 40'; do
      line=$(grep -n "^    ${applied% *}();" skewed.c | cut -d: -f1)
      grep -E "^skewed.c:$line:.* Applied ${applied#* } samples" <<<"$output"
    done
  done
}

write_namesakes() {
  local unit
  for unit in a:10 b:2; do
    printf '%s\n' 'void yes(void), no(void); extern volatile int sink;' \
      '__attribute__((noinline)) static void helper(int i) {' "  if (i % ${unit#*:})" '    yes();' \
      '  else' '    no();' '  sink++;' '}' "void ${unit%:*}(int i) { helper(i); }" >"${unit%:*}.c"
  done
  echo 'volatile int sink; void a(int), b(int); void yes(void) {} void no(void) {}
    int main(void) { for (int i = 0; i < 1000; i++) { a(i); if (i < 100) b(i); } }' >main.c
}

@test "of two statics with one name the hotter is kept, with a warning, and version 3 names its file" {
  write_namesakes
  train both.prof a.c b.c main.c
  run -0 convert afdo both.prof ours.afdo --afdo-version="$(version)"
  contains "$output" "% of the counts are left out"
  contains "$output" "as for helper"
  near "$(ratios ours.afdo a.c yes no)" 9
  [ "$(version)" -lt 3 ] || run ! near "$(ratios ours.afdo b.c yes no)" 9
}

# words NUMBER...: 32 bits each.
words() {
  local word
  for word; do
    printf '%b' "$(printf '\\x%02x' $((word & 255)) $((word >> 8 & 255)) $((word >> 16 & 255)) \
      $((word >> 24 & 255)))"
  done
}

string() {
  words $((${#1} + 1))
  printf '%s\0' "$1"
}

@test "version 3 may have two statics with one name, and each unit takes its own" {
  write_namesakes
  {
    words 0x67636461 3 0 0xa8000000 0 0 0 0 0 0 0 0 0 0 0 0 0xaa000000 0 2
    string src/a.c && string src/b.c
    words 3 && string '' && words -1 && string helper && words 0 && string helper && words 1
    words 0xac000000 0 2
    words 1000 0 7 0 1 3 0 0x10000 0 1000 0 0x20000 0 900 0 0x40000 0 100 0
    words 100 0 8 0 2 3 0 0x10000 0 100 0 0x20000 0 50 0 0x40000 0 50 0
    words 0xae000000 0 0
  } >both.afdo
  near "$(rebased_calls both.afdo a.c yes no)" "900 100"
  near "$(rebased_calls both.afdo b.c yes no)" "50 50"
}

@test "clones and pieces are added to their functions, since GCC would keep only one" {
  printf '%s\n' f:30:3 ' 1: 30 f.part.0:9 g.isra.0:5' f.part.0:9:9 ' 4: 9' f.constprop.1:7:2 ' 1: 7' \
    >clones.txt
  convert afdo clones.txt clones.afdo
  equals "$(as_text clones.afdo)" $'f:46:5\n 1: 37 g:5\n 4: 9'
}

@test "a profile without lines is refused, and --onto gives it some" {
  run -1 convert afdo "$STORED/source-1.c.prof" out.afdo
  contains "$output" "format version 1, which has no source lines"
  printf '%s\n' f:1:1 ' 1: 1' ' !CFGChecksum: 7' >probes.txt
  run -1 convert afdo probes.txt out.afdo
  contains "$output" "from another tool has no source lines"
  printf '%s\n' f:1:1 ' 1.70000: 1' >wide.txt
  run -1 convert afdo wide.txt out.afdo
  contains "$output" "f does not fit AutoFDO's format"
  convert extbinary wide.txt hashes.prof --use-md5
  run -1 convert afdo hashes.prof out.afdo
  contains "$output" "hashes and no names"
  [ ! -e out.afdo ]
  convert afdo "$STORED/source-1.c.prof" out.afdo --onto "$STORED/native-2.prof"
  run -0 convert afdo "$STORED/source-1.c.prof" out.afdo exact.prof
  contains "$output" "% of the counts are left out: they are of format version 1"
}

@test "options that do not go together are bad usage" {
  for options in --line-based --afdo-version=2 '--format=afdo --afdo-version=4' \
    '--format=afdo --layout=cs' '--format=afdo --compress'; do
    # shellcheck disable=SC2086
    run -2 profgen-lite merge -o out $options exact.prof
  done
}

@test "a damaged file gets one error with its offset, from the plugin too" {
  convert afdo exact.prof ours.afdo
  refused() {
    cat >bad.afdo
    run -1 profgen-lite show bad.afdo
    contains "$output" "bad.afdo: $1"
    contains "$output" "${2:-}"
    run -1 optimize bad.afdo -c skewed.c
    contains "$output" "bad.afdo: $1"
  }
  head -c 400 ours.afdo | refused offset
  cat ours.afdo ours.afdo | refused offset "more data follows"
  { words 0x67636461 4 && tail -c +9 ours.afdo; } | refused "offset 4" "version"
  words 0x67636461 1 0 0xaa000000 0 0 0xac000000 0 1 0 0 5 0 0 | refused "offset 44" "no name has"
  words 0x67636461 1 0 0xaa000000 0 0 0xac000000 0 0 0xae000000 0 0 |
    refused "the AutoFDO profile has no functions"
}
