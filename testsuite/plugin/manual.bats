#!/usr/bin/env bats
# The manual says what the product does, and its links lead somewhere.
load ../common
load rebase

EXAMPLE=$ROOT/docs/internals/example.md

# as_script PAGE: write each C block to the file that its first line names, and echo and run each
# command of the console blocks.
as_script() {
  awk '/^```/ { if (kind == "c") print "END_OF_FILE"; kind = substr($0, 4); first = 1; next }
    kind == "c" { print first ? "cat >" $2 " <<\\END_OF_FILE" : $0; first = 0 }
    kind == "console" && /^\$ / { print "cat <<\\END_OF_COMMAND\n" $0 "\nEND_OF_COMMAND\n" substr($0, 3) }' "$1"
}

# probes_of FUNCTION PROFILE: "PROBE WHAT" for each probe; WHAT is a block's hashes or a callee.
probes_of() {
  awk -v name="$1" '$2 == "function" { inside = $3 == name }
    inside && $2 == "block" {
      print $3, $4
      for (i = 5; $i == "call"; i += 2) print ++$3, $(i + 1)
    }' "$2"
}

# anchors_of PAGE: the fragment of each heading, as GitHub makes them.
anchors_of() {
  awk '/^ *```/ { code = !code } !code && sub(/^#+ /, "") {
    $0 = tolower($0); gsub(/[^a-z0-9 _-]/, ""); gsub(/ /, "-"); print }' "$1"
}

# links_of PAGE: the targets of its relative links.
links_of() {
  awk '/^ *```/ { code = !code } !code' "$1" | grep -oE '\]\([^):]+\)' | sed 's/^](//; s/)$//'
}

@test "the worked example prints what its page shows" {
  [[ $("$GCC" -dumpversion) == 12* && $("$GCC" -dumpmachine) == x86_64* ]] ||
    skip "the page has the hashes and guesses of GCC 12 on x86-64"
  # shellcheck disable=SC2016 # The script expands these.
  { echo 'gcc() { command "$GCC" "$@"; }' && as_script "$EXAMPLE"; } >script
  LD_LIBRARY_PATH=$BUILD LIBRARY_PATH=$BUILD bash -e script >printed 2>&1 || { cat printed && false; }
  awk '/^```/ { shown = $0 == "```console"; next } shown' "$EXAMPLE" | diff -u - printed

  # The location map pairs the probes that have the same hashes or callee.
  probes_of scan old.txt >old.probes
  counts_of scan old.txt | tr ' :' '\n ' >old.counts
  counts_of scan new.txt | tr ' :' '\n ' >new.counts
  probes_of scan new.txt | awk 'FILENAME == "old.probes" { was[$2] = $1; next }
    FILENAME != "-" { count[FILENAME, $1] = $2; next }
    { print $1, ($2 in was ? was[$2] " " count["old.counts", was[$2]] : "– –"), count["new.counts", $1] }' \
    old.probes old.counts new.counts - >map
  awk -F' *[|] *' '/^[|] [0-9]/ { print $2, $4, $5, $6 }' "$EXAMPLE" | diff -u - map
}

@test "every link of the manual leads to a file and a heading" {
  local page link target links=0
  for page in "$ROOT"/README.md "$ROOT"/docs/*.md "$ROOT"/docs/*/*.md; do
    for link in $(links_of "$page"); do
      target=${link%%#*}
      target=$(dirname "$page")/${target:-$(basename "$page")}
      [ -e "$target" ] || echo "$page: no file for $link"
      [[ $link != *#* ]] || anchors_of "$target" | grep -qxF -- "${link#*#}" ||
        echo "$page: no heading for $link"
      links=$((links + 1))
    done
  done >broken
  equals "$(<broken)" ""
  [ "$links" -gt 0 ]
}

@test "the table of contents has every page" {
  equals "$(links_of "$ROOT/docs/README.md" | sort -u)" \
    "$(find "$ROOT/docs" -name '*.md' ! -name README.md -printf '%P\n' | sort)"
}

@test "each limit of the planner is documented once, with its default and range" {
  sed -n 's/^PARAM([a-z_]*, "\(.*\)", \(.*\), \(.*\), \(.*\))$/\1 \2 \3 \4/p' \
    "$ROOT/profile/inline/params.def" | sort >defined
  equals "$(wc -l <defined)" "$(grep -c '^PARAM' "$ROOT/profile/inline/params.def")"
  # shellcheck disable=SC2016 # The backticks are Markdown's.
  sed -n 's/^| `\([a-z-]*\)=\([0-9]*\)` | \([0-9]*\) to \([0-9]*\) |.*/\1 \2 \3 \4/p' \
    "$ROOT/docs/reference/options.md" | sort | diff -u defined -
}
