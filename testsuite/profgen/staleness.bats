#!/usr/bin/env bats
load program

# build FOLDER PROFILE FLAG...: objects and a program with their figures.
build() {
  mkdir "$1"
  (
    cd "$1" || exit
    shift
    optimize "$@" "$ARG-persist-staleness" -c "$PROGRAM"/*.cc
    "$GXX" ./*.o -o app
  )
}

setup_file() {
  cd "$BATS_FILE_TMPDIR" || return
  train_program app.prof
  build fresh "$PROFILE"
  build stale "$PROFILE" -DEDITED
  build unmatched "$PROFILE" -DEDITED "$ARG-matcher=none"
  echo 'int other(int x) { return x + 1; } int main(void) { return other(-1); }' >other.c
  train other.prof other.c
}

HERE=$BATS_FILE_TMPDIR

figure() {
  local filter=$1
  shift
  profgen-lite staleness --json "$@" | jq -c "$filter"
}

@test "a fresh build applies exactly, with shared functions counted once" {
  equals "$(figure '[.TotalProfiledFunc, .TotalFunctionSamples, .LostSamples, .units]' \
    "$HERE/fresh/app")" "[6,$(total "$PROFILE"),0,3]"
  run -0 profgen-lite staleness --profile <(cat "$PROFILE") --max-stale 0 "$HERE/fresh/app"
  contains "${lines[0]}" "100.00% apply exactly, 0.00% were recovered and 0.00% are lost"
}

@test "objects, an archive and the program agree" {
  ar rc lib.a "$HERE"/stale/{left,right}.o
  expected=$(figure . "$HERE/stale/app")
  equals "$(figure . "$HERE"/stale/*.o)" "$expected"
  equals "$(figure . "$HERE/stale/main.o" lib.a)" "$expected"
}

@test "stale functions are listed by weight, with their old names" {
  equals "$(figure '[.stale_functions[] | [.demangled, .old_name, .outcome]]' "$HERE/stale/app")" \
    "$(jq -cn '[["weigh(int)", null, "recovered"], ["scramble(int)", "_ZL3mixi", "recovered"],
      ["box<int>::operator&(box<int> const&) const", null, "recovered"],
      ["right(int)", null, "recovered"]]')"
}

@test "--max-stale fails a build that has lost too much" {
  run -0 profgen-lite staleness --max-stale 5 "$HERE/stale/app"
  run -1 profgen-lite staleness --max-stale 5 "$HERE/unmatched/app"
  contains "$output" "more than --max-stale 5 allows"
  run -2 profgen-lite staleness --max-stale lots "$HERE/stale/app"
}

@test "--profile counts what no unit claimed as lost" {
  equals "$(figure .LostSamples "$HERE/fresh/left.o")" 0
  equals "$(figure '[.stale_functions[] | .demangled + " " + .outcome] | sort' \
    --profile "$PROFILE" "$HERE/fresh/left.o")" \
    '["main unclaimed","mix(int) unclaimed","right(int) unclaimed"]'
}

@test "another program's profile fails the gate, and one unprofiled file does not" {
  run -1 profgen-lite staleness --profile "$HERE/other.prof" --max-stale 50 "$HERE/fresh/app"
  contains "$output" "100% of its samples are lost"
  optimize "$PROFILE" "$ARG-persist-staleness" "$HERE/other.c" -o other
  run -1 profgen-lite staleness --max-stale 50 other
  contains "$output" "another program's"
  echo 'int added(void) { return 1; }' >added.c
  optimize "$PROFILE" "$ARG-persist-staleness" -c added.c
  run -0 --separate-stderr profgen-lite staleness --profile "$PROFILE" --max-stale 0 \
    "$HERE"/fresh/*.o added.o
  # shellcheck disable=SC2154 # bats sets it.
  equals "$stderr" ""
}

@test "a file without figures gets one error that says why" {
  "$GCC" -c "$HERE/other.c" -o plain.o
  optimize "$PROFILE" "$ARG-persist-staleness" -flto -c "$PROGRAM/left.cc" -o lto.o
  head -c 1000 "$HERE/fresh/app" >short
  ar rc lib.a "$HERE"/fresh/*.o
  head -c -100 lib.a >short.a
  printf 'CSST\1x' >section
  objcopy --update-section .csspgo_stats=section "$HERE/fresh/left.o" damaged.o
  while IFS='|' read -r file cause; do
    run -1 profgen-lite staleness "$file"
    equals "${#lines[@]}" 1
    contains "$output" "$file"
    contains "$output" "$cause"
  done <<EOF
plain.o|persist-staleness
lto.o|an LTO object has none yet
short|truncated
short.a|truncated
damaged.o|offset 5 of .csspgo_stats
$PROFILE|not an ELF
EOF
}

@test "in Chromium, the page keeps names as text and sorts its table" {
  command -v chromium >/dev/null || skip "chromium is not installed"
  local hostile="<img src=x onerror=\"document.title='broken'\">&amp;"
  cp "$HERE/stale/app" "$hostile"
  profgen-lite staleness --html page.html "$hostile"
  run -1 grep -E '(src|href)=.?https?:' page.html
  cat >>page.html <<'EOF'
<script>
const names = () => [...document.querySelectorAll('td.name')].map(td => td.firstChild.data);
const click = column => (document.querySelectorAll('th button')[column].click(), names());
const seen = [document.title, document.images.length, names(), click(0), click(0), click(3),
  click(3), document.querySelector('#chart .recovered').getBBox().width > 0];
document.body.textContent = `seen ${btoa(JSON.stringify(seen))} `;
</script>
EOF
  HOME=$PWD chromium --headless --no-sandbox --disable-gpu --disable-background-networking \
    --user-data-dir="$PWD/browser" --dump-dom "file://$PWD/page.html" >dom 2>log
  equals "$(sed -n 's/.*seen \([^ ]*\) .*/\1/p' dom | base64 -d)" "$(jq -cn --arg name "$hostile" '
    ["weigh(int)", "scramble(int)", "box<int>::operator&(box<int> const&) const", "right(int)"] |
    ["Profile staleness of " + $name, 0, ., sort, (sort | reverse), ., reverse, true]')"
}

@test "units that were built without the plugin are listed, whichever linker made the program" {
  mkdir other
  echo 'static int twin; int *other(void) { return &twin; }' >other/main.cc
  echo 'const int table[] = {1};' >data.c
  printf '#include <csspgo.h>\nvoid restart(void) { csspgo_reset(); }\n' >restart.c
  optimize "$PROFILE" "$ARG-persist-staleness" -I"$ROOT/runtime" -c data.c restart.c
  "$GXX" -O2 -c "$PROGRAM/right.cc" other/main.cc
  for linker in bfd gold mold; do
    link=("$GXX" -fuse-ld="$linker" "-Wl,--gc-sections" data.o restart.o "$BUILD/libcsspgo-rt.a")
    "${link[@]}" "$HERE"/fresh/*.o -o whole
    equals "$(figure '[.units, .units_without_plugin]' --profile "$PROFILE" whole)" '[5,[]]'
    "${link[@]}" "$HERE"/fresh/{main,left}.o right.o main.o -o app
    equals "$(figure .units_without_plugin app)" '["main.cc","right.cc"]'
  done
  run -0 profgen-lite staleness --top 1 --html page.html app
  contains "$output" $'without persist-staleness:\n  main.cc\nand 1 more'
  contains "$(<page.html)" "<li>right.cc</li>"
  ar rc lib.a "$HERE/fresh/left.o" right.o
  equals "$(figure .units_without_plugin lib.a)" '["right.cc"]'
}

@test "with -flto, the profile tells which units were built without the plugin" {
  optimize "$PROFILE" "$ARG-persist-staleness" -flto -c "$PROGRAM"/*.cc
  optimize "$PROFILE" "$ARG-persist-staleness" -flto ./*.o -o whole
  equals "$(figure .units_without_plugin --profile "$PROFILE" whole)" '[]'
  "$GXX" -O2 -flto -fno-inline -c "$PROGRAM/right.cc"
  "$GXX" -O2 -flto ./*.o -o app
  equals "$(figure .units_without_plugin --profile "$PROFILE" app)" '["right.cc"]'
}
