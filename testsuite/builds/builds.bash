# shellcheck shell=bash
# Installing the product under test, and copies of the examples to use it on.

# Flags for building the product are not meant for the examples.
unset CFLAGS CXXFLAGS LDFLAGS

# product_make ARGUMENT...: run our Makefile, taking the build under test as it is.
product_make() {
  make -s -C "$ROOT" -o all BUILD="$BUILD" GCC="$GCC" "$@"
}

# use_prefix PREFIX: see the product only as it is installed there.
use_prefix() {
  export PATH=$1/bin:${PATH//"$BUILD:"/} PKG_CONFIG_PATH=$1/lib/pkgconfig CC=$GCC CXX=$GXX
}

# enter_example NAME
enter_example() {
  cp -rL "$ROOT/examples/$1" example
  cd example || return
}

# Change the example's hot loop, so that its profile is stale, and make it need the runtime.
edit_example() {
  sed -i -e 's/^    steps++;/    steps += n > 1 ? 1 : collatz_steps(start - 1);/' \
    -e '1a #include <csspgo.h>' -e '/^  return steps;/i if (start == 1) csspgo_reset();' src/collatz.c
}

# is_optimized FILE: whether the code of FILE, an object, was compiled from a profile.
is_optimized() {
  objdump -h "$1" | grep -q '\.text\.hot'
}

has_counters() {
  nm "$1" | grep -q __csspgo_load
}

# runs_right PROGRAM: a build of the example.
runs_right() {
  equals "$("$1" 1000)" "871 takes 178 steps"
}

# main_job PLUGIN LIBRARY-FLAG...: instrument, record and optimise the example, as the README says.
main_job() {
  local plugin=$1
  shift
  "$GCC" -O2 -fplugin="$plugin" "$ARG-instrument" src/*.c "$@" -o app
  profgen-lite record -o app.prof -- ./app 1000
  "$GCC" -O2 -fplugin="$plugin" "$ARG-profile=app.prof" -c src/*.c
  is_optimized collatz.o
  "$GCC" main.o collatz.o -o app
  runs_right ./app
}
