/* SPDX-License-Identifier: MIT */
#include "runtime/counters/table.h"

static struct table_entry *find_or_add(struct table table, const void *place, uint64_t key,
                                       const struct raw_record *record) {
  for (struct table_entry *fresh = NULL;;) {
    uint32_t found, *word = table_search(table, place, key, &found);
    if (found)
      return arena_at(found);
    if (!fresh && !(fresh = arena_allocate(sizeof *fresh)))
      return NULL;
    *fresh = (struct table_entry){key, arena_offset(place), arena_offset(record), {0}};
    if (__atomic_compare_exchange_n(word, &found, arena_offset(fresh), false, __ATOMIC_RELEASE,
                                    __ATOMIC_RELAXED))
      return fresh;
    if (!arena_reach(found + sizeof *fresh))
      return NULL;
  }
}

struct raw_record *table_add(struct table table, const void *place, uint64_t key,
                             struct raw_record *record) {
  const struct table_entry *entry = record ? find_or_add(table, place, key, record) : NULL;
  return entry ? record_at(__atomic_load_n(&entry->record, __ATOMIC_ACQUIRE)) : NULL;
}

void table_set(struct table table, const void *place, uint64_t key, struct raw_record *record) {
  struct table_entry *entry = find_or_add(table, place, key, record);
  if (entry)
    __atomic_store_n(&entry->record, arena_offset(record), __ATOMIC_RELEASE);
}
