/* A map from a place and a key to a record.  Entries are never removed.
   SPDX-License-Identifier: MIT */
#ifndef CSSPGO_RUNTIME_COUNTERS_TABLE_H
#define CSSPGO_RUNTIME_COUNTERS_TABLE_H

#include "runtime/counters/raw_format.h"

#include <stddef.h>

#pragma GCC visibility push(hidden)

struct table_entry {
  const void *place; /* Written last.  NULL in a free entry. */
  uint64_t key;
  struct raw_record *record;
};

struct table {
  size_t mask, count;
  struct table_entry entries[];
};

/* An outgrown table stays mapped, since a reader may still be in it. */
extern struct table *table;

static inline size_t table_hash(const void *place, uint64_t key) {
  const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
  return (((uintptr_t)place << 13) + key) * golden_ratio >> 32;
}

/* Needs no lock.  NULL if there is no such entry. */
static inline struct raw_record *table_find(const void *place, uint64_t key) {
  const struct table *in = __atomic_load_n(&table, __ATOMIC_ACQUIRE);
  for (size_t i = table_hash(place, key); in; i++) {
    const struct table_entry *entry = &in->entries[i & in->mask];
    const void *found = __atomic_load_n(&entry->place, __ATOMIC_ACQUIRE);
    if (found == place && entry->key == key)
      return __atomic_load_n(&entry->record, __ATOMIC_ACQUIRE);
    if (!found)
      break;
  }
  return NULL;
}

/* Add or replace an entry, if memory allows.  The caller holds the lock. */
void table_set(const void *place, uint64_t key, struct raw_record *record);

#pragma GCC visibility pop

#endif
