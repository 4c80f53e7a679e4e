#include "profile/inline/guessed.h"

#include "profile/model/staleness.h"

GHashTable *functions_guessed_cool(const struct profile *flat, const GArray *records,
                                   GHashTable *unsampled, uint64_t hot) {
  GHashTable *names = g_hash_table_new(NULL, NULL);
  FOR_EACH_FUNCTION_OF (const struct function, function, flat)
    if (function->root && context_peak(function->root) < hot &&
        !g_hash_table_contains(unsampled, function->name))
      g_hash_table_add(names, (void *)function->name);
  FOR_EACH_ELEMENT (const struct record_staleness, row, records)
    if (row->state == MATCH_EXACT || row->state == MATCH_RECOVERED)
      g_hash_table_remove(names, row->name);
  return names;
}
