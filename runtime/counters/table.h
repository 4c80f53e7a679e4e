/* Maps in the arena from a place and a key to a record.  Each bucket is a trie by the rest of the
   hash, so a map needs no lock and is never rebuilt.  Entries are never removed.
   SPDX-License-Identifier: MIT */
#ifndef CSSPGO_RUNTIME_COUNTERS_TABLE_H
#define CSSPGO_RUNTIME_COUNTERS_TABLE_H

#include "runtime/counters/arena.h"

#pragma GCC visibility push(hidden)

struct table {
  uint32_t *buckets;
  uint32_t bucket_count; /* A power of two. */
  bool is_shared;        /* Other processes add to it, where this one may have mapped nothing. */
};

enum { TABLE_CHILDREN = 4 };

/* All but the key are offsets. */
struct table_entry {
  uint64_t key;
  uint32_t place, record;
  uint32_t children[TABLE_CHILDREN];
};

/* The word that refers to the entry for PLACE and KEY, or that would; it held *FOUND. */
static inline uint32_t *table_search(struct table table, const void *place, uint64_t key,
                                     uint32_t *found) {
  const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
  uint32_t hash = (((uint64_t)arena_offset(place) << 13) + key) * golden_ratio >> 32;
  uint32_t *word = &table.buckets[hash % table.bucket_count];
  for (hash /= table.bucket_count;; hash /= TABLE_CHILDREN) {
    *found = __atomic_load_n(word, __ATOMIC_ACQUIRE);
    if (!*found || (table.is_shared && !arena_reach(*found + sizeof(struct table_entry)))) {
      *found = 0;
      return word;
    }
    struct table_entry *entry = arena_at(*found);
    if (entry->key == key && entry->place == arena_offset(place))
      return word;
    word = &entry->children[hash % TABLE_CHILDREN];
  }
}

/* NULL if there is no such entry. */
static inline struct raw_record *table_find(struct table table, const void *place, uint64_t key) {
  uint32_t found;
  table_search(table, place, key, &found);
  const struct table_entry *entry = arena_at(found);
  return found ? record_at(__atomic_load_n(&entry->record, __ATOMIC_ACQUIRE)) : NULL;
}

/* Enter RECORD, unless another is there first.  Returns the one that is; NULL if RECORD is NULL or
   there is no room. */
struct raw_record *table_add(struct table table, const void *place, uint64_t key,
                             struct raw_record *record);

/* Enter RECORD in any case, if there is room. */
void table_set(struct table table, const void *place, uint64_t key, struct raw_record *record);

#pragma GCC visibility pop

#endif
