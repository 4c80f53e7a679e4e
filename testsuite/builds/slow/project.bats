#!/usr/bin/env bats
# XZ Utils from Debian's source package, with its own Autotools and libtool: make check-project.
load ../../common
load ../builds

# With a list of sources and a state of its own, so that the machine's stay as they are.
download_source() {
  mkdir -p apt/lists/partial
  # shellcheck disable=SC2016 # apt's variables.
  apt-get indextargets --format \
    'deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $(REPO_URI) $(RELEASE) main' \
    'Label: Debian' | sort -u >apt/sources.list
  local apt=(apt-get -qq -o "Dir::Etc::SourceList=$PWD/apt/sources.list" -o Dir::Etc::SourceParts=-
    -o "Dir::State::Lists=$PWD/apt/lists" -o "Dir::Cache=$PWD/apt")
  "${apt[@]}" update
  "${apt[@]}" source --download-only "$1"
  mkdir source
  tar -xf "$1"_*.orig.tar.?z --strip-components=1 -C source
}

# configure_in FOLDER ARGUMENT...
configure_in() {
  mkdir "$1"
  (cd "$1" && ../source/configure -q --disable-static --disable-nls "${@:2}")
}

@test "XZ Utils builds from a profile with nothing but CFLAGS" {
  download_source xz-utils
  product_make install PREFIX="$PWD/prefix"
  use_prefix "$PWD/prefix"
  pgo="-O2 $(pkg-config --cflags csspgo) $ARG"
  tar -cf input.tar -C source src doc

  configure_in plain CFLAGS=-O2
  configure_in training CFLAGS="$pgo-instrument" LDFLAGS="$(pkg-config --libs csspgo)"
  make -sj"$(nproc)" -C training
  profgen-lite record -o xz.prof -- sh -c 'training/src/xz/xz <input.tar | training/src/xz/xz -t'
  configure_in use CFLAGS="$pgo-profile=$PWD/xz.prof $ARG-persist-staleness"
  make -sj"$(nproc)" -C use
  cmp {plain,training}/config.h
  cmp {plain,use}/config.h

  run -0 profgen-lite staleness --profile xz.prof use/src/xz/.libs/xz use/src/liblzma/.libs/liblzma.so
  echo "# ${lines[0]}" >&3
  contains "$output" "100.00% apply exactly"
  is_optimized use/src/liblzma/.libs/liblzma_la-lz_encoder_mf.o
  use/src/xz/xz --keep input.tar
  xz -dc input.tar.xz | cmp - input.tar

  make -qC use/src/liblzma liblzma.la
  touch xz.prof
  run -1 make -qC use/src/liblzma liblzma.la
}
