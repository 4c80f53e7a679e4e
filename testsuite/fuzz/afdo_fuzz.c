#include "testsuite/fuzz/llvm_fuzz.h"

/* Reading for one unit accepts exactly the files that reading whole does. */
static void read_for_unit(const uint8_t *data, size_t size) {
  g_autoptr(GStringChunk) names = g_string_chunk_new(1024);
  g_autoptr(profile_t) today = profile_new_collected(names, SOURCE_COUNTERS);
  add_loop(today, profile_unit(today, profile_intern(today, "main.c"), NULL, 0), "main");
  struct summary summary;
  g_autoptr(profile_t) part = afdo_decode_for_unit(data, size, today, &summary);
  g_autoptr(profile_t) whole = afdo_decode(data, size, "input", names, NULL);
  g_assert_true(!part == !whole);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  try_decoder(afdo_decode, data, size);
  read_for_unit(data, size);
  return 0;
}
