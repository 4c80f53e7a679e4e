#!/usr/bin/env bats
# A build on a real icecream farm: make check-icecream, as root.
load ../../common
load ../builds

setup() {
  [ "$(id -u)" -eq 0 ] || skip "namespaces and icecream's chroot need root"
  # The daemons run as nobody, and read the plugin and the profile.
  WORK=$(mktemp -d)
  chmod 755 "$WORK"
  cd "$WORK" || return
}

teardown() {
  rm -rf "${WORK-}"
}

@test "a worker makes the local build's objects, and follows the profile" {
  apt-get -qq download icecc
  dpkg-deb --extract icecc_*.deb package
  product_make install PREFIX="$WORK/prefix"
  use_prefix "$WORK/prefix"
  enter_example make
  cat >compare <<'END'
set -e
for round in first:1000 first:0 second:0; do
  export CSSPGO_PROFILE=$PWD/${round%:*}.prof
  make -s CSSPGO_TRAIN="./app ${round#*:}" csspgo-profile
  make -s
  mkdir "$round"
  mv ./*.o "$round"
  ICECC_EXTRAFILES=$CSSPGO_PROFILE ICECC_DEBUG=debug ICECC_LOGFILE=$PWD/$round/icecc.log \
    make -s CC="icecc $CC"
  for object in main.o collatz.o; do cmp "$object" "$round/$object"; done
done
END
  "$BATS_TEST_DIRNAME/farm" "$WORK/package" "$WORK" bash compare
  is_optimized first:1000/collatz.o
  run ! is_optimized first:0/collatz.o
  # For a profile that was replaced in place, icecream 1.4 compiles locally.
  for round in first:1000 second:0; do
    equals "$(grep -c 'Have to use host 192.0.2.2' $round/icecc.log)" 2
    run ! grep 'invoking: .* -c ' $round/icecc.log
  done
  [ "$(grep -c 'Remote compilation completed with exit code 0' "$WORK/worker.log")" -ge 4 ]
}
