#include "testsuite/fuzz/llvm_fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  try_decoder(text_decode, data, size);
  return 0;
}
