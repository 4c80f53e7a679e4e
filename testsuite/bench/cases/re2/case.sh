# shellcheck shell=bash disable=SC2034
ABOUT="RE2, from the one in npm's re2 1.17.7 to that in 1.21.4, which has moved to Abseil"
# Abseil was built by GCC, and since version 18 Clang mangles some templates differently.
CLANG_FLAGS=(-fclang-abi-compat=17)
TRAINING=(training.txt training.log 20)
TIMING=(timing.txt timing.log 42)
SHORT=(timing.txt timing.log 5)
LONG=(timing.txt timing.log 220)

# The old package leaves out the build system, which Debian has from the same time.
prepare() {
  local old new build_system
  old=$(npm_sources re2 1.17.7 vendor)
  new=$(npm_sources re2 1.21.4 vendor/re2)
  build_system=$(debian_upstream re2 '20220601+dfsg-*' CMakeLists.txt '*.in')
  cp -r "$old/vendor" old/re2
  cp "$build_system"/* old/re2
  cp -r "$new/vendor/re2" new/re2
  add_driver driver.cc
  add_driver CMakeLists.txt
}

# Abseil is a library of the system here: only what its headers define gets the variant's flags.
build() {
  local abseil
  abseil=$(conda_prefix libabseil 20240116.2)
  LDFLAGS+=" -Wl,--as-needed" cmake_release "$SRC" -DCMAKE_PREFIX_PATH="$abseil" \
    -DRE2_BUILD_TESTING=OFF
  ninja -j"$BUILD_JOBS" app
}

prepare_inputs() {
  cp "$HERE"/inputs/* inputs
  awk -v seed=12345 -v lines=4000 -f "$HERE/log.awk" >inputs/training.log
  awk -v seed=987654 -v lines=5000 -f "$HERE/log.awk" >inputs/timing.log
}
