# shellcheck shell=bash disable=SC2034
ABOUT="GCC's C compiler, from 11.3 to 12.2"
# A higher limit changes GCC's early inlining here, so that its profile would not fit.
TUNED_FLAGS=(--param=large-function-growth=100)
LAUNCHER=compile
TRAINING=(regex d-demangle hashtab)
TIMING=(deflate inflate trees)
SHORT=(trees)
LONG=(deflate inflate trees infback cp-demangle regex)

compiler_sources() {
  debian_sources "gcc-${1%%.*}-source" "$1-*" "gcc-$1-dfsg.tar.xz" '*.*' compile config configure \
    depcomp install-sh missing mkinstalldirs move-if-change ylwrap \
    gcc include libbacktrace libcpp libdecnumber libiberty zlib
}

# The D front end stays, as the generators need it for any language.
copy_compiler() {
  local tree
  tree=$(compiler_sources "$1")
  tar -c -C "$tree" --anchored --exclude={'./.*',./zlib,./gcc/{ada,fortran,go,po,testsuite}} . |
    tar -x -C "$2"
}

prepare() {
  copy_compiler 11.3.0 old
  copy_compiler 12.2.0 new
}

# Configures the tree, and builds the libraries in which cc1 spends little time, with plain GCC.
configure_compiler() (
  local compilers=(CC="$CC" CXX="$CXX")
  unset CC CXX LDFLAGS LIBS AR RANLIB NM
  "$SRC/configure" --enable-languages=c --enable-checking=no --with-system-zlib \
    --disable-{analyzer,bootstrap,lto,multilib,nls,plugin,werror} --without-{isl,zstd} \
    {C,CXX}FLAGS=-O2 {C,CXX}FLAGS_FOR_BUILD=-O0 MAKEINFO=true
  make -j"$BUILD_JOBS" all-lib{backtrace,decnumber,iberty} all-build-lib{cpp,iberty}
  make -j"$BUILD_JOBS" configure-{gcc,libcpp} "${compilers[@]}"
)

# shellcheck disable=SC2016 # Make expands them.
build() {
  local variant=(CFLAGS="$CFLAGS" CXXFLAGS="$CXXFLAGS" LDFLAGS="$LDFLAGS" AR="$AR" RANLIB="$RANLIB")
  local generators=(CXX_FOR_BUILD=g++ BUILD_LDFLAGS= 'BUILD_CPPLIB=$(build_libobjdir)/libcpp/libcpp.a'
    'BUILD_CXXFLAGS=-O1 $(CFLAGS-$@) $(INTERNAL_CFLAGS) -DHAVE_CONFIG_H -DGENERATOR_FILE')
  configure_compiler
  make -j"$BUILD_JOBS" -C libcpp libcpp.a "${variant[@]}"
  make -j"$BUILD_JOBS" -C gcc cc1 "${variant[@]}" "${generators[@]}" \
    BACKENDLIBS='$(GMPLIBS) $(ZLIB) '"$LIBS"
  ln -s gcc/cc1 app
}

prepare_inputs() {
  local tree unit
  tree=$(compiler_sources 12.2.0)
  for unit in libiberty/{cp-demangle,d-demangle,hashtab,regex} zlib/{deflate,infback,inflate,trees}; do
    gcc -E -P -DSTDC_HEADERS -DHAVE_{LIMITS,STDINT,STDLIB,STRING}_H -I"$tree/include" \
      "$tree/$unit.c" -o "inputs/${unit#*/}.i"
  done
  cp "$HERE"/inputs/* inputs
}
