# shellcheck shell=bash
# Questions about the counts that a compile ends up with.

# rebase PROFILE COMPILER-ARGUMENT...: leave them in ./rebased.prof, and the report in ./report.
rebase() {
  rm -rf fragments
  optimize "$@" "$ARG-rebase=fragments" "$ARG-report-staleness" -c 2>report
  profgen-lite merge -o rebased.prof fragments
}

# counts_of FUNCTION [PROFILE]: its counts, summed over contexts, as "PROBE:COUNT ...".
counts_of() {
  profgen-lite merge --layout=flat --format=text -o - "${2:-rebased.prof}" |
    awk -v name="$1" '/^[^ #]/ { split($0, head, ":"); inside = head[1] == name }
      inside && /^ [0-9]/ && $2 > 0 { printf "%s%s%s", gap, $1, $2; gap = " " }'
}

# entries_of FUNCTION [PROFILE]
entries_of() {
  counts_of "$@" | awk -F'[: ]' '$1 == 1 { count = $2 } END { print count + 0 }'
}

# between LOW VALUE HIGH
between() {
  awk -v low="$1" -v value="$2" -v high="$3" \
    'BEGIN { exit !(value != "" && low <= value + 0 && value + 0 <= high) }' || {
    echo "expected from $1 to $3, not '$2'" >&2
    return 1
  }
}
