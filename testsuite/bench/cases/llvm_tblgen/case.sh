# shellcheck shell=bash disable=SC2034
ABOUT="llvm-tblgen, from LLVM 15.0.6 to 16.0.6"
LAUNCHER=generate
TRAINING=(Mips dag-isel instr-info asm-matcher)
TIMING=(PowerPC dag-isel asm-writer)
SHORT=(Sparc dag-isel)
LONG=(X86 dag-isel asm-writer)

llvm_sources() {
  debian_upstream "llvm-toolchain-${1%%.*}" "1:$1-*" \
    cmake 'llvm/*.*' llvm/{cmake,include,lib,projects,utils}
}

# CMake wants to see the sources of every library but the targets.
copy_llvm() {
  local tree
  tree=$(llvm_sources "$1")
  cp -a "$tree"/{cmake,llvm} "$2"
  rm -r "$2"/llvm/lib/Target/*/ "$2"/llvm/utils/{gn,lit}
}

prepare() {
  copy_llvm 15.0.6 old
  copy_llvm 16.0.6 new
}

# Stripping dead code would also strip the padding that gives the program its other layouts.
build() {
  cmake_release "$SRC/llvm" -DLLVM_TARGETS_TO_BUILD= -DLLVM_APPEND_VC_REV=OFF \
    -DLLVM_NO_DEAD_STRIP=ON \
    -DLLVM_INCLUDE_{BENCHMARKS,DOCS,EXAMPLES,RUNTIMES,TESTS,TOOLS,UTILS}=OFF \
    -DLLVM_ENABLE_{BINDINGS,LIBEDIT,LIBPFM,LIBXML2,OCAMLDOC,TERMINFO,ZLIB,ZSTD}=OFF
  ninja -j"$BUILD_JOBS" llvm-tblgen
  ln -s bin/llvm-tblgen app
}

prepare_inputs() {
  local version tree
  for version in 15.0.6 16.0.6; do
    tree=$(llvm_sources $version)
    mkdir inputs/$version
    env -C "$tree/llvm" find include lib/Target -name '*.td' \
      -exec cp --parents -t "$PWD/inputs/$version" {} +
  done
  cp "$HERE"/inputs/* inputs
}
