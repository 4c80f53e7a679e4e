# shellcheck shell=bash
# The compiler under test, as $GCC and $GXX.  CSSPGO_GCC may name either driver.
GCC=${CSSPGO_GCC:-gcc}
GCC=${GCC/%g++/gcc}
GCC=${GCC/g++-/gcc-}

# beside_gcc TOOL: the g++ or gcov that has the folder, the prefix and the suffix of $GCC.
beside_gcc() {
  echo "${GCC%gcc*}$1${GCC##*gcc}"
}

GXX=$(beside_gcc g++)
export GCC GXX
