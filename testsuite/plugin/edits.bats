#!/usr/bin/env bats
# Each kind of edit: how close the old profile, once matched, comes to a fresh one.
load ../common
load code
load rebase

setup_file() {
  cd "$BATS_FILE_TMPDIR" || return
  for source in edits.c edits.cc disguised.c; do
    train "$source.prof" "$PROGRAMS/$source" >"$source.out"
  done
}

overlap_figure() {
  profgen-lite overlap --json rebased.prof fresh.prof | sed -nE "s/^  \"$1\": *([^,]*),?$/\1/p"
}

# survives PERCENT SOURCE EDIT...
survives() {
  local least=$1 old=$BATS_FILE_TMPDIR/$2 flags=("$PROGRAMS/$2")
  shift 2
  flags+=("${@/#/-D}")
  equals "$(train fresh.prof "${flags[@]}")" "$(cat "$old.out")"
  rebase "$old.prof" "${flags[@]}"
  echo "$*: overlap $(overlap_figure overlap)"
  between "$least" "$(overlap_figure overlap)" 100
  between 0 "$(overlap_figure cold)" 0.5
}

@test "a new call, a new statement and renamed variables" {
  survives 99 edits.c NEW_CALL NEW_STATEMENT
  survives 99 edits.c RENAMED_LOCALS
}

@test "an inverted condition, and reordered arms" {
  survives 99.9 edits.c INVERTED
  survives 95 edits.c REORDERED_ARMS
}

@test "a new guard, and a new case that renumbers the others" {
  survives 95 edits.c NEW_GUARD
  survives 95 edits.c NEW_CASE
}

@test "a new branch into abort is unlikely" {
  survives 99.9 edits.c NEW_ABORT
}

@test "renamed functions are followed, also as targets of indirect calls" {
  survives 99.9 edits.c RENAMED NEW_PARAMETER
  contains "$(cat report)" "2 functions were matched under a new name"
  run -0 profgen-lite merge --format=text -o - rebased.prof
  [[ $output =~ \ op_plus:[0-9] && $output != *op_add* && $output != *classify* ]]
}

@test "code moved into a new helper takes its counts and its callees' contexts along" {
  survives 99 edits.c EXTRACTED NEW_WRAPPER
  run -0 profgen-lite merge --format=text -o - rebased.prof
  [[ $output =~ @\ add_digits:[0-9]+\ @\ trace\] && $output =~ @\ dispatch:[0-9]+\ @\ op_xor\] ]]
}

@test "a helper folded into its caller takes its counts along" {
  survives 99 edits.c FOLDED
  [[ $(cat report) =~ or\ 0\.[0-9]*%,\ are\ lost ]]
}

@test "a helper whose operands became parameters, and a reversed chain of tests" {
  survives 95 disguised.c EXTRACTED
  survives 99 disguised.c REORDERED_CHAIN
}

@test "all of these together" {
  survives 95 edits.c NEW_CALL NEW_STATEMENT RENAMED_LOCALS INVERTED REORDERED_ARMS NEW_GUARD \
    NEW_CASE NEW_ABORT RENAMED EXTRACTED NEW_WRAPPER FOLDED
}

@test "a versioned namespace, other template arguments, a new signature and a renamed class" {
  for edit in NEW_VERSION NEW_ARGUMENT NEW_SIGNATURE RENAMED_CLASS; do
    survives 99 edits.cc $edit
  done
}

@test "a new lambda renumbers the others and the templates that take them" {
  survives 99 edits.cc NEW_LAMBDA
}

@test "all of these together in C++" {
  survives 95 edits.cc NEW_VERSION NEW_ARGUMENT NEW_SIGNATURE RENAMED_CLASS NEW_LAMBDA
}

@test "only the shape matcher follows renames" {
  rebase "$BATS_FILE_TMPDIR/edits.c.prof" "$PROGRAMS/edits.c" -DRENAMED "$ARG-matcher=lcs"
  contains "$(cat report)" "0 functions were matched under a new name"
}

@test "a profile follows the source step by step" {
  cp "$BATS_FILE_TMPDIR/edits.c.prof" rebased.prof
  local flags=("$PROGRAMS/edits.c")
  for edit in RENAMED EXTRACTED INVERTED NEW_CALL FOLDED; do
    flags+=("-D$edit")
    mv rebased.prof step.prof
    rebase step.prof "${flags[@]}"
  done
  train fresh.prof "${flags[@]}"
  between 98 "$(overlap_figure overlap)" 100
}
