/* The memory that holds the blocks.  It stays at one address, first anonymous and then backed by
   the raw file, which forked processes share.  Blocks are added without a lock or a system call.
   Each process maps only as much as is in use, and a little more.  SPDX-License-Identifier: MIT */
#ifndef CSSPGO_RUNTIME_COUNTERS_ARENA_H
#define CSSPGO_RUNTIME_COUNTERS_ARENA_H

#include "runtime/counters/raw_format.h"

#include <stdbool.h>
#include <stddef.h>

#pragma GCC visibility push(hidden)

#define MEGABYTE ((size_t)1 << 20)

enum { UNIT_BUCKETS = 256 };

/* The start of the arena: what all its processes share. */
struct arena_head {
  struct raw_header header;
  struct raw_block block; /* Of the rest. */
  uint64_t length;        /* Up to which the file can be used without its descriptor. */
  uint32_t newest_process, next_process_to_ask;
  uint32_t tree_count, family_count;
  uint32_t last_thread; /* To add a record. */
  uint32_t calls_reset;
  uint32_t units[UNIT_BUCKETS];
};

struct arena {
  struct arena_head *head; /* NULL until arena_prepare. */
  size_t capacity;         /* What this process may touch. */
  size_t half_full;        /* The size beyond which only what counting needs should be added. */
  uint32_t process_id;     /* For messages; 0 if unknown. */
  bool in_file;
  int cause; /* Why it can no longer grow, or 0. */
};

extern struct arena arena;

static inline bool arena_holds(const void *address) {
  const size_t capacity = __atomic_load_n(&arena.capacity, __ATOMIC_ACQUIRE);
  return (uintptr_t)address - (uintptr_t)arena.head < capacity;
}

static inline void *arena_at(uint32_t offset) {
  return (char *)arena.head + offset;
}

static inline uint32_t arena_offset(const void *address) {
  return (const char *)address - (const char *)arena.head;
}

static inline size_t arena_size(void) {
  return __atomic_load_n(&arena.head->header.size, __ATOMIC_ACQUIRE);
}

static inline struct raw_record *record_at(uint32_t offset) {
  return arena_at(offset);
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

static inline const struct raw_unit *record_unit(const struct raw_record *record) {
  return (const struct raw_unit *)record_words(record_at(record->unit));
}

static inline struct raw_function unit_function(const struct raw_unit *unit, uint32_t function) {
  return ((const struct raw_function *)(unit + 1))[function];
}

/* What the words of a node or a link are. */
static inline struct raw_function record_function(const struct raw_record *record) {
  return record->kind == RAW_LINK ? link_sizes
                                  : unit_function(record_unit(record), record->function);
}

static inline void arena_set_flag(enum raw_flag flag) {
  if (!(arena.head->header.flags & flag))
    __atomic_fetch_or(&arena.head->header.flags, flag, __ATOMIC_RELAXED);
}

static inline bool arena_has_flag(enum raw_flag flag) {
  return arena.head->header.flags & flag;
}

/* Make the arena, unless there is one.  All else needs it. */
bool arena_prepare(void);

/* Put system calls between these, so that readers can tell if one was fatal.  Without the first's
   consent there may be none. */
bool arena_begin_calls(void);
void arena_end_calls(void);

/* Make sure of the first SIZE bytes, which other processes may have filled. */
bool arena_reach(size_t size);

/* Take some room ahead if that is possible, since the next system call may not be. */
void arena_stock_up(void);

/* SIZE zeroed bytes that readers pass over, or NULL. */
void *arena_allocate(size_t size);

/* Append a record like MODEL, with a copy of WORDS or else zeros.  NULL if there is no room. */
struct raw_record *arena_add(const struct raw_record *model, const uint64_t *words);

/* Tell readers that this process has counts for which there is no room. */
void arena_note_loss(void);

/* The arena has just been moved into its file.  If that IS_TEMPORARY, it may be of any length. */
void arena_enter_file(bool is_temporary);

/* Prepare for a time when the file can be neither opened nor made longer. */
void arena_lengthen_file(void);

/* Take all the room that the process will have, and make no system call again. */
void arena_confine(void);

/* Wait until the file is on disk. */
void arena_flush(void);

#pragma GCC visibility pop

#endif
