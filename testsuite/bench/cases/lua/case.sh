# shellcheck shell=bash disable=SC2034
ABOUT="Lua 5.4.4's interpreter"
FRESH_ONLY=1
# A fixed seed for its hashes of strings, so that every build does the same work.
FLAGS=(-DLUA_USE_POSIX '-Dluai_makeseed(L)=1')
LIBS=(-lm)
TRAINING=(workload.lua 12345 30)
TIMING=(workload.lua 987654 50)
SHORT=(workload.lua 987654 2)
LONG=(workload.lua 987654 700)

prepare() {
  local tree
  tree=$(debian_upstream lua5.4 '5.4.4-*' src)
  cp "$tree"/src/*.[ch] new
  rm new/luac.c
  cp "$HERE"/inputs/* inputs
}
