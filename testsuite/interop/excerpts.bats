#!/usr/bin/env bats
# A compile reads only its own part of a profile that LLVM wrote.
source "$BATS_TEST_DIRNAME/llvm.bash"

write_unit() {
  echo 'void g(void); void f(int n) { while (n--) g(); }' >f.c
}

# calls_of_f PROFILE: how often f was entered, by what a compile made of PROFILE.
calls_of_f() {
  rm -rf fragments
  optimize "$1" "$ARG-rebase=fragments" -c f.c
  convert text fragments - --layout=flat | sed -n 's/^f:[0-9]*://p'
}

@test "a function's contexts and inlinees under other units' functions are found" {
  write_unit
  printf '%s\n' '[aa]:900:9' ' 0: 900' '[aa:1 @ f]:30:30' ' 0: 30' '[f]:5:5' ' 0: 5' \
    '[zz:2 @ yy:1 @ f]:7:7' ' 0: 7' >contexts.txt
  printf '%s\n' aa:900:9 ' 0: 900' f:5:5 ' 0: 5' zz:37:1 ' 2: yy:37' '  1: f:37' '   0: 37' >nested.txt
  for text in contexts.txt nested.txt; do
    convert native $text whole.prof
    expected=$(calls_of_f whole.prof)
    ((expected >= 42))
    equals "$(calls_of_f $text)" "$expected"
    for option in --extbinary --use-md5 --compress-all-sections; do
      llvm_merge --extbinary -o llvm.prof $text ${option#--extbinary}
      equals "$(calls_of_f llvm.prof)" "$expected"
    done
  done
}

@test "the offset table leads past a record that the unit does not need" {
  write_unit
  # The total of zz is stored as the letter Z, and the number of its lines comes next.
  printf '%s\n' '[aa]:900:9' ' 0: 900' '[f]:5:5' ' 0: 5' '[zz]:90:1' ' 0: 77' >contexts.txt
  llvm_merge --extbinary -o llvm.prof contexts.txt
  expected=$(calls_of_f llvm.prof)
  LC_ALL=C sed 's/Z\x01\x00\x00M/Z\x7f\x00\x00M/' llvm.prof >damaged.prof
  run -1 profgen-lite show damaged.prof
  ((expected >= 5))
  equals "$(calls_of_f damaged.prof)" "$expected"
}
