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
for workload in 1000 0; do
  make CSSPGO_TRAIN="./app $workload" csspgo-profile
  make
  mkdir "local$workload"
  mv ./*.o "local$workload"
  ICECC_EXTRAFILES=$PWD/app.prof ICECC_DEBUG=debug ICECC_LOGFILE=$PWD/icecc.log \
    make CC="icecc $CC" CSSPGO_GCC="$CC"
  for object in main.o collatz.o; do cmp "$object" "local$workload/$object"; done
done
END
  "$BATS_TEST_DIRNAME/farm" "$WORK/package" "$WORK" bash compare
  is_optimized local1000/collatz.o
  run ! is_optimized local0/collatz.o
  equals "$(grep -c 'Remote compilation completed with exit code 0' "$WORK/worker.log")" 4
  run ! grep 'local build forced' icecc.log
}
