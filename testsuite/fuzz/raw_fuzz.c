/* Raw counter files, all the way to a written profile. */
#include "profile/collect/counters/counters.h"
#include "profile/collect/counters/raw.h"
#include "profile/collect/counters/raw_unit.h"
#include "profile/format/native/native.h"

#include <string.h>

/* Otherwise no change would get past the checksum of a unit's description. */
static void repair_checksums(char *data, size_t size) {
  struct raw_file file;
  if (raw_decode(data, size, "input", &file, NULL))
    FOR_EACH_ELEMENT (const struct raw_entry, entry, file.entries) {
      const size_t unit_size = entry->word_count * sizeof(uint64_t);
      if (entry->kind != RAW_UNIT || unit_size < sizeof(struct raw_unit))
        continue;
      const uint64_t hash = raw_unit_hash(raw_words(&file, entry), unit_size);
      memcpy(data + entry->offset + file.record_size, &hash, sizeof hash);
    }
  raw_clear(&file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  g_autofree char *copy = g_memdup2(data, size);
  repair_checksums(copy, size);
  g_autoptr(GStringChunk) names = g_string_chunk_new(256);
  g_autoptr(counter_collector_t) counters = counters_new(names);
  g_autoptr(GError) error = NULL;
  const bool is_added = counters_add(counters, copy, size, "input", &error);
  g_assert(is_added == !error);
  g_autoptr(profile_t) profile = counters_finish(counters);
  g_assert(is_added || !profile);
  if (profile) {
    g_autoptr(GBytes) bytes = native_encode(profile);
    g_autoptr(profile_t) again = native_decode(g_bytes_get_data(bytes, NULL),
                                               g_bytes_get_size(bytes), "output", names, &error);
    g_assert_no_error(error);
  }
  return 0;
}
