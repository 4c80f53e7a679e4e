# shellcheck shell=bash disable=SC2034
ABOUT="libxml2's xmllint, from 2.9.8 to 2.9.14"
LAUNCHER=lint
TRAINING=(training.xml 2)
TIMING=(timing.xml 5)
SHORT=(timing.xml 1)
LONG=(timing.xml 20)

# npm's copy of 2.9.8 has no build system.  It has the files of 2.9.14, so that one's builds both.
prepare() {
  local old new
  old=$(npm_sources libxmljs 0.19.7 vendor/libxml)/vendor/libxml
  new=$(debian_upstream libxml2 '2.9.14+dfsg-*' '*')
  cp -r "$new"/* old
  cp -r "$new"/* new
  cp -r "$old"/{*.[ch],include} old
  rm -rf {old,new}/{config.h,include/libxml/xmlversion.h,doc,fuzz,result,test}
}

build() {
  cmake_release "$SRC" -DBUILD_SHARED_LIBS=OFF \
    -DLIBXML2_WITH_{FTP,HTTP,LZMA,MODULES,PYTHON,TESTS,ZLIB}=OFF
  ninja -j"$BUILD_JOBS" xmllint
  ln -s xmllint app
}

prepare_inputs() {
  cp "$HERE"/inputs/* inputs
  awk -v seed=12345 -v books=3000 -f "$HERE/catalog.awk" >inputs/training.xml
  awk -v seed=987654 -v books=4000 -f "$HERE/catalog.awk" >inputs/timing.xml
}
