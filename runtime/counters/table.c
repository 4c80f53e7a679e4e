/* SPDX-License-Identifier: MIT */
#include "runtime/counters/table.h"

#include "runtime/counters/system.h"

enum { FIRST_CAPACITY = 512 };

struct table *table;

static void put(struct table *in, const void *place, uint64_t key, struct raw_record *record) {
  struct table_entry *entry;
  size_t i = table_hash(place, key);
  do
    entry = &in->entries[i++ & in->mask];
  while (entry->place && (entry->place != place || entry->key != key));
  in->count += !entry->place;
  entry->key = key;
  __atomic_store_n(&entry->record, record, __ATOMIC_RELEASE);
  __atomic_store_n(&entry->place, place, __ATOMIC_RELEASE);
}

static void grow(void) {
  const size_t old_capacity = table ? table->mask + 1 : 0;
  const size_t capacity = table ? 2 * old_capacity : FIRST_CAPACITY;
  struct table *larger = map_zeros(NULL, sizeof *larger + capacity * sizeof larger->entries[0]);
  if (!larger)
    return;
  larger->mask = capacity - 1;
  for (size_t i = 0; i < old_capacity; i++) {
    const struct table_entry *entry = &table->entries[i];
    if (entry->place)
      put(larger, entry->place, entry->key, entry->record);
  }
  __atomic_store_n(&table, larger, __ATOMIC_RELEASE);
}

void table_set(const void *place, uint64_t key, struct raw_record *record) {
  if (!table || table->count > table->mask / 2)
    grow();
  if (table && table->count < table->mask)
    put(table, place, key, record);
}
