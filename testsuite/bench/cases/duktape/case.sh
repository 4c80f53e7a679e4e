# shellcheck shell=bash disable=SC2034
ABOUT="Duktape 2.7.0, then with fast integers and the interrupt counter: a change of configuration"
LIBS=(-lm)
TRAINING=(workload.js 12345 50)
TIMING=(workload.js 987654 60)
SHORT=(workload.js 987654 1)

change_configuration() {
  sed -i -E 's/^#undef (DUK_USE_FASTINT|DUK_USE_INTERRUPT_COUNTER)$/#define \1/' "$1"
}

prepare() {
  local package version
  package=$(debian_package duktape-dev '2.7.0-*')
  unpack_package "$package" unpacked
  for version in old new; do
    cp unpacked/usr/share/duktape/{duktape.[ch],duk_config.h} "$version"
  done
  change_configuration new/duk_config.h
  add_driver driver.c
  cp "$HERE/workload.js" inputs
}
