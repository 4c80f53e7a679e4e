/* The memory that holds the records.  It stays at one address, first anonymous and then backed by
   the process's raw file.  Callers hold the lock, except for the inline functions.
   SPDX-License-Identifier: MIT */
#ifndef CSSPGO_RUNTIME_COUNTERS_ARENA_H
#define CSSPGO_RUNTIME_COUNTERS_ARENA_H

#include "runtime/counters/raw_format.h"

#include <stdbool.h>
#include <stddef.h>

#pragma GCC visibility push(hidden)

struct arena {
  char *base;
  size_t range;    /* Of reserved addresses; 0 until the first record. */
  size_t capacity; /* What may be written. */
  size_t used;
  bool in_file;      /* False again once the file cannot grow. */
  bool is_exhausted; /* No more records will fit. */
};

extern struct arena arena;

static inline bool arena_holds(const void *address) {
  const size_t range = __atomic_load_n(&arena.range, __ATOMIC_ACQUIRE);
  return (uintptr_t)address - (uintptr_t)arena.base < range;
}

static inline struct raw_record *record_at(uint32_t offset) {
  return (struct raw_record *)(arena.base + offset);
}

static inline uint32_t record_offset(const struct raw_record *record) {
  return (const char *)record - arena.base;
}

static inline struct raw_record **record_slot(struct raw_record *record, uint32_t site) {
  return (struct raw_record **)record - 1 - site;
}

static inline uint64_t *record_words(struct raw_record *record) {
  return (uint64_t *)(record + 1);
}

static inline size_t record_size(const struct raw_record *record) {
  return sizeof *record + (1 + (size_t)record->slot_count + record->word_count) * sizeof(uint64_t);
}

static inline struct raw_function unit_function(const struct raw_unit *unit, uint32_t function) {
  return ((const struct raw_function *)(unit + 1))[function];
}

/* What the words of a node or a link are. */
static inline struct raw_function record_function(const struct raw_record *record) {
  if (record->kind == RAW_LINK)
    return link_sizes;
  return unit_function((const struct raw_unit *)record_words(record_at(record->unit)),
                       record->function);
}

/* Append a record like MODEL, with a copy of WORDS or else zeros.  NULL if there is no room. */
struct raw_record *arena_add(const struct raw_record *model, const uint64_t *words);

/* The record after RECORD, or the first if that is NULL.  NULL at the end. */
struct raw_record *arena_next(struct raw_record *record);

/* Needs no lock. */
void arena_set_flag(enum raw_flag flag);

static inline bool arena_has_flag(enum raw_flag flag) {
  return ((const struct raw_header *)arena.base)->flags & flag;
}

/* Move the records into a new raw file.  In a process that has just forked, and still shares its
   parent's file, their counts start from zero. */
void arena_move_to_file(bool after_fork);

/* Wait until the file is on disk. */
void arena_flush(void);

#pragma GCC visibility pop

#endif
