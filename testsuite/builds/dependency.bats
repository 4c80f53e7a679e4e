#!/usr/bin/env bats
# The profile as an input of the build: -MD, ccache, parallel builds and reproducible objects.
load ../common
load builds

setup_file() {
  cd "$BATS_FILE_TMPDIR" || return
  cp -r "$ROOT/examples/src" .
  with_plugin -O2 "$ARG-instrument" src/*.c -L"$BUILD" -lcsspgo-rt -o trainer
  profgen-lite record -o busy.prof -- ./trainer 1000
  profgen-lite record -o idle.prof -- ./trainer 0
}

setup() {
  cd "$BATS_TEST_TMPDIR" || return
  cp "$BATS_FILE_TMPDIR"/{*.prof,src/*} .
  export CCACHE_DIR=$PWD/cache CCACHE_CONFIGPATH=/dev/null
}

teardown() {
  [ ! -e server-started ] || sccache --stop-server >/dev/null
}

# The date stays the same, and is old enough for ccache's direct mode.
set_profile() {
  cp "$1.prof" app.prof
  touch -d 2020-01-01 app.prof ./*.[ch]
}

# cached EXPECTED-COUNTER COMPILER-ARGUMENT...: compile through ccache, and compare with no ccache.
cached() {
  local counter=$1 flags=(-O2 -fplugin="$BUILD/csspgo.so" "$ARG-profile=app.prof" -c collatz.c)
  shift
  ccache --zero-stats >/dev/null
  ccache "$GCC" "${flags[@]}" "$@" -o cached.o
  equals "$(ccache --print-stats | awk -v key="$counter" '$1 == key { print $2 }')" 1
  "$GCC" "${flags[@]}" "$@" -o plain.o
  cmp cached.o plain.o
}

# follows_profile HIT-COUNTER COMPILER-ARGUMENT...
follows_profile() {
  local hit=$1
  shift
  set_profile busy
  cached cache_miss "$@"
  is_optimized cached.o
  cached "$hit" "$@"
  set_profile idle
  cached cache_miss "$@"
  run ! is_optimized cached.o
  set_profile busy
  cached "$hit" "$@"
}

@test "the profile follows the source in every kind of dependency output" {
  cp busy.prof 'my app.prof'
  for flags in "-MD -c" "-MMD -MP -c" "-MM" "-MMD -E" "-x c++ -MMD -fsyntax-only"; do
    rm -f out.d
    # shellcheck disable=SC2086 # Several flags.
    optimize 'my app.prof' $flags -MF out.d collatz.c >/dev/null
    contains "$(head -1 out.d)" 'collatz.o: collatz.c my\ app.prof'
  done
}

@test "a path is taken whole, whatever signs it has" {
  for folder in mode=fast =a==b= 'a,b -c%@#'; do
    mkdir "./$folder"
    cp busy.prof "$folder/app=1"
    optimize "$folder/app=1" "$ARG-rebase=$folder/x=y" -MMD -c collatz.c
    is_optimized collatz.o
    contains "$(cat collatz.d)" /app=1
    equals "$(find "$folder/x=y" -type f | wc -l)" 1
  done
  optimize mode=fast/app=1 -flto main.c collatz.c -o app
  runs_right ./app
  run -1 optimize busy.prof "$ARG-max-stale=5=" -c collatz.c
  contains "$output" "not '5='"
}

@test "Fortran's dependency output names the profile too" {
  local gfortran=${GCC%gcc*}gfortran${GCC##*gcc}
  command -v "$gfortran" >/dev/null || skip "$gfortran is not installed"
  printf 'subroutine part\nend subroutine\n' >part.F90
  for flags in "-MD -c" "-MMD -MP -c" "-M" "-MMD -E"; do
    rm -f part.d
    # shellcheck disable=SC2086 # Several flags.
    GCC=$gfortran optimize busy.prof -cpp $flags -MF part.d part.F90 >/dev/null
    contains "$(cat part.d)" " busy.prof"
  done
  GCC=$gfortran optimize busy.prof -nocpp -c part.F90
}

@test "ccache's direct mode notices a new profile, and still hits" {
  follows_profile direct_cache_hit -g
}

@test "ccache's preprocessor mode notices a new profile, and still hits" {
  CCACHE_NODIRECT=1 follows_profile preprocessed_cache_hit
}

@test "ccache's depend mode notices a new profile, and still hits" {
  CCACHE_DEPEND=1 follows_profile direct_cache_hit -MMD
}

@test "ccache does not hide a missing profile" {
  set_profile busy
  cached cache_miss
  rm app.prof
  run ! ccache "$GCC" -O2 -fplugin="$BUILD/csspgo.so" "$ARG-profile=app.prof" -c collatz.c
  contains "$output" app.prof
}

@test "ccache never skips a compile that writes a rebased fragment" {
  set_profile busy
  cached cache_miss "$ARG-rebase=fragments"
  cached cache_miss "$ARG-rebase=fragments"
}

@test "both caches' keys have the plugin's content, in every mode" {
  cp "$BUILD/csspgo.so" .
  for flags in -E "-E -P"; do
    # shellcheck disable=SC2086 # Several flags.
    before=$("$GCC" -fplugin=./csspgo.so "$ARG-instrument" $flags collatz.c)
    echo >>csspgo.so
    # shellcheck disable=SC2086 # Several flags.
    [ "$("$GCC" -fplugin=./csspgo.so "$ARG-instrument" $flags collatz.c)" != "$before" ]
  done
}

# through_sccache HITS-SO-FAR COMPILER-ARGUMENT...
through_sccache() {
  local flags=(-O2 -fplugin="$BUILD/csspgo.so" "$ARG-profile=app.prof" -c collatz.c "${@:2}")
  sccache "$GCC" "${flags[@]}" -o cached.o
  equals "$(sccache --show-stats | awk '/^Cache hits +[0-9]/ { print $3 }')" "$1"
  "$GCC" "${flags[@]}" -o plain.o
  cmp cached.o plain.o
}

@test "sccache notices a new profile, still hits, and never skips a rebased fragment" {
  touch sccache.toml
  port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
  export SCCACHE_DIR=$PWD/cache SCCACHE_CONF=$PWD/sccache.toml SCCACHE_SERVER_PORT=$port
  SCCACHE_IDLE_TIMEOUT=60 sccache --start-server 3>&-
  touch server-started
  set_profile busy
  through_sccache 0
  through_sccache 1
  set_profile idle
  through_sccache 1
  run ! is_optimized cached.o
  set_profile busy
  through_sccache 2
  through_sccache 2 "$ARG-rebase=fragments"
  through_sccache 2 "$ARG-rebase=fragments"
}

@test "rebase= under make -j writes what a serial build does, also for a source that is built twice" {
  for n in {1..8}; do
    mkdir "part$n"
    echo "static volatile int sink; void part$n(void) { for (int i = 0; i < ${n}00; i++) sink++; }" >"part$n/util.c"
  done
  echo "$(printf 'void part%s(void); ' {1..8}) int main(void) { $(printf 'part%s(); ' {1..8}) }" >parts.c
  train parts.prof parts.c part*/util.c
  cat >Makefile <<'END'
SOURCES = parts.c $(wildcard part*/util.c)
all: $(foreach stem,$(SOURCES:.c=),$(stem).o $(stem).pic.o)
%.pic.o: %.c ; $(COMPILE.c) -fPIC $< -o $@
END
  for jobs in 1 18; do
    run -0 make -sB -j$jobs CC="$GCC" \
      CFLAGS="-O2 -fplugin=$BUILD/csspgo.so $ARG-profile=parts.prof $ARG-rebase=new/$jobs/fragments"
    equals "$output" ""
    equals "$(find "new/$jobs" -type f | wc -l)" 9
    run -0 profgen-lite merge -o $jobs.prof "new/$jobs/fragments"
    equals "$output" ""
  done
  cmp 1.prof 18.prof
  equals "$(profgen-lite show --summary --json 18.prof | jq .total_count)" \
    "$(profgen-lite show --summary --json parts.prof | jq .total_count)"
}

@test "rebase= under make -j counts an inline function that all units share once, as a serial build does" {
  echo '[[gnu::noinline]] inline int step(int x) { return x % 3 ? EDIT x + 1 : x / 3; }' >step.h
  for n in {1..6}; do
    mkdir "part$n"
    echo "static int own(int x) { return step(x); }
      int part$n() { int t = 0; for (int i = 0; i < ${n}00; i++) t += own(i); return t; }" >"part$n/util$((n % 2)).cc"
  done
  echo "$(printf 'int part%s(); ' {1..6}) int main() { return $(printf '!part%s() + ' {1..6}) 0; }" >parts.cc
  train parts.prof -DEDIT= -include step.h parts.cc part*/*.cc
  cat >Makefile <<'END'
all: $(patsubst %.cc,%.o,parts.cc $(wildcard part*/*.cc))
END
  for jobs in 1 7; do
    run -0 make -sB -j$jobs CXX="$GXX" CPPFLAGS="-include step.h '-DEDIT=x == 7 ? 2 :'" \
      CXXFLAGS="-O2 -fplugin=$BUILD/csspgo.so $ARG-profile=parts.prof $ARG-rebase=new/$jobs"
    equals "$output" ""
    equals "$(find "new/$jobs" -type f | wc -l)" 7
    run -0 profgen-lite merge -o $jobs.prof "new/$jobs"
    equals "$output" ""
  done
  cmp 1.prof 7.prof
  profgen-lite merge -o flat.txt --format=text --layout=flat 7.prof
  equals "$(awk -F: '/^_Z4stepi/ { print $3 }' flat.txt)" 2100
  equals "$(awk -F: '/^_ZL3owni/ { print $3 }' flat.txt | sort -n | xargs)" "100 200 300 400 500 600"
}

@test "-E differs only by line markers, and with -P by a line of blanks that only a source gets" {
  echo 'nop' >code.S
  equals "$(optimize busy.prof -E -P main.c | sed '1 { /^[ \t]*$/d }')" "$("$GCC" -O2 -E -P main.c)"
  equals "$(optimize busy.prof -E -P - <main.c)" "$("$GCC" -O2 -E -P main.c)"
  for flags in "-E -P collatz.h" "-E -P main.c -o /dev/stdout" "-E -dM main.c" "-E code.S"; do
    # shellcheck disable=SC2086 # Several flags.
    equals "$(optimize busy.prof $flags | sort)" "$("$GCC" -O2 $flags | sort)"
  done
  equals "$(optimize busy.prof -E main.c | grep -v '^# 0 ')" "$("$GCC" -O2 -E main.c | grep -v '^# 0 ')"
}

@test "compiling the output of -E gives the same object" {
  flags=(-g -gno-column-info)
  optimize busy.prof "${flags[@]}" -c collatz.c -o direct.o
  optimize busy.prof "${flags[@]}" -E collatz.c -o collatz.i
  optimize busy.prof "${flags[@]}" -c collatz.i -o indirect.o
  cmp direct.o indirect.o
}

@test "objects are the same in any folder, with -g too, wherever the plugin and the profile are" {
  for folder in one another/one; do
    mkdir -p $folder
    cp collatz.[ch] busy.prof "$BUILD/csspgo.so" $folder
    here=$PWD/$folder
    compile=("$GCC" -O2 -g3 -frecord-gcc-switches -ffile-prefix-map="$here=." -c "$here/collatz.c"
      -fplugin="$here/csspgo.so")
    (
      cd $folder
      "${compile[@]}" "$ARG-profile=$here/busy.prof" "$ARG-persist-staleness" "$ARG-probes" -o use.o
      "${compile[@]}" "$ARG-instrument" -o instrument.o
    )
  done
  cmp {,another/}one/use.o
  cmp {,another/}one/instrument.o
}
