/* Any text as a trace of the stored program, all the way to a profile. */
#include "profile/collect/samples/samples.h"
#include "testsuite/fuzz/memory_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  /* That would be handed to the perf program. */
  if (size >= 8 && memcmp(data, "PERFILE2", 8) == 0)
    return -1;
  g_autoptr(GStringChunk) names = g_string_chunk_new(1 << 10);
  g_autoptr(sample_collector_t) samples = collector_new(names);
  g_autoptr(GError) error = NULL;
  if (!collector_add_binary(samples, "testsuite/stored/probes-1.debug", NULL))
    abort();
  if (collector_read(samples, memory_file(data, size), NULL, NULL, &error))
    profile_free(collector_profile(samples, &error));
  return 0;
}
