#!/usr/bin/env bats
# LLVM's own test profiles, with llvm-profdata as the oracle.
source "$BATS_TEST_DIRNAME/llvm.bash"

@test "every valid profile goes through native, extbinary and text and comes back equal" {
  needs_shared
  for file in "$VALID"/*; do
    echo "$file"
    convert native "$file" native
    convert extbinary native extbinary
    convert text extbinary text
    canonical "$file" >expected
    diff expected text
    canonical extbinary | diff expected -
    convert native text again
    cmp native again
  done
}

@test "we read what LLVM writes, and it reads ours, with MD5 names and compression" {
  needs_shared
  for file in "$VALID"/*; do
    echo "$file"
    llvm_merge --extbinary --use-md5 --compress-all-sections "$file" -o theirs
    convert extbinary "$file" ours --use-md5 --compress
    canonical theirs | sort >expected
    convert text theirs - | grep -v '^#' | sort | diff expected -
    # LLVM keeps attributes only for some kinds of profile; we always do.
    diff <(grep -v Attributes expected) <(canonical ours | grep -v Attributes | sort)
  done
}

@test "flattening and summaries agree with LLVM's" {
  needs_shared
  for file in "$VALID"/*; do
    echo "$file"
    # Where inlinees' attributes differ LLVM keeps whichever its hash table yields first.
    diff <(canonical "$file" --convert-sample-profile-layout=flat | grep -v Attributes) \
      <(convert text "$file" - --layout=flat | grep -v Attributes)
    # LLVM's total wraps where ours saturates.
    grep -q 18446744073709551615 "$file" || diff <(llvm_summary "$file") <(our_summary "$file")
  done
}

@test "flat and nested with merged bases have the same summary, in every format and for LLVM" {
  needs_shared
  file=$VALID/cs-sample-preinline.proftext
  profgen-lite show --summary "$file" | tail -n +2 >expected
  contains "$(cat expected)" "99% is reached by 4 blocks >= 23324"
  for format in native text extbinary; do
    convert $format "$file" nested --layout=nested --merged-base
    equals "$(profgen-lite show --summary --json nested |
      jq -c '[.functions, .max_function_count, .max_block_count, .blocks, .total_count]')" \
      '[4,32,362830,16,772562]'
    profgen-lite show --summary nested | tail -n +2 | diff expected -
    [ $format = native ] || diff <(llvm_summary nested) <(llvm_summary "$file")
    diff <(convert text nested - --layout=flat) <(convert text "$file" - --layout=flat)
  done
}

@test "every invalid profile gets its line and the cause" {
  needs_shared
  while read -r name line cause; do
    run -1 profgen-lite show "$SHARED/llvm-profiles/invalid/$name.prof"
    contains "$output" "$name.prof:$line:"
    contains "$output" "$cause"
  done <<END
bad_discriminator_value 2 expected a discriminator
bad_fn_header 1 expected the head count
bad_line_values 2 expected a function's first line
bad_sample_line 3 expected a sample count
bad_samples 2 expected a sample count
END
}
