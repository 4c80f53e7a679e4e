#include "testsuite/fuzz/llvm_fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  try_decoder(extbinary_decode, data, size);
  return 0;
}
