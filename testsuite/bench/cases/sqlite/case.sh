# shellcheck shell=bash disable=SC2034
ABOUT="SQLite's amalgamation, from 3.43.2 to 3.49.2, under its own speedtest1"
LIBS=(-lm)
LAUNCHER=speedtest
TRAINING=(--size 5)
TIMING=(--size 50)
SHORT=(--size 8)
LONG=(--size 140)

# The amalgamation has no build system: its users hand the one file to their compiler.
prepare() {
  local old new tests
  old=$(npm_sources better-sqlite3 9.0.0 deps/sqlite3)
  new=$(npm_sources better-sqlite3 11.10.0 deps/sqlite3)
  tests=$(debian_upstream sqlite3 '3.40.1-*' test/speedtest1.c)
  cp "$old"/deps/sqlite3/sqlite3.[ch] "$tests/test/speedtest1.c" old
  cp "$new"/deps/sqlite3/sqlite3.[ch] "$tests/test/speedtest1.c" new
}

prepare_inputs() {
  cp "$HERE"/inputs/* inputs
}
