/* SPDX-License-Identifier: MIT */
#include "runtime/counters/arena.h"

#include "runtime/counters/file.h"
#include "runtime/counters/system.h"

#include <sys/resource.h>

/* A multiple of every page size. */
#define CHUNK ((size_t)1 << 16)
/* Offsets have 32 bits. */
#define MAX_RANGE (((size_t)1 << 32) - CHUNK)

struct arena arena;

static struct raw_header *header(void) {
  return (struct raw_header *)arena.base;
}

static size_t whole_chunks(size_t size) {
  return (size + CHUNK - 1) / CHUNK * CHUNK;
}

static void copy_words(void *to, const void *from, size_t count) {
  for (size_t i = 0; i < count; i++)
    ((volatile uint64_t *)to)[i] = ((const volatile uint64_t *)from)[i];
}

static bool reserve(void) {
  struct rlimit limit;
  size_t range = MAX_RANGE;
  if (syscall(SYS_getrlimit, (long)RLIMIT_AS, &limit) == 0 && limit.rlim_cur / 8 < range)
    range = whole_chunks(limit.rlim_cur / 8);
  arena.base = map_memory(NULL, range, PROT_NONE, -1);
  if (!arena.base || !map_zeros(arena.base, CHUNK))
    return false;
  *header() = (struct raw_header){RAW_MAGIC, RAW_VERSION, 0, sizeof(struct raw_header)};
  arena.capacity = CHUNK;
  arena.used = header()->size;
  __atomic_store_n(&arena.range, range, __ATOMIC_RELEASE);
  return true;
}

void arena_set_flag(enum raw_flag flag) {
  __atomic_fetch_or(&header()->flags, flag, __ATOMIC_RELAXED);
}

static bool grow(size_t needed) {
  size_t capacity = whole_chunks(needed + needed / 8);
  if (capacity > arena.range)
    capacity = arena.range;
  if (needed > capacity)
    return false;
  if (arena.in_file && !file_grow(arena.capacity, capacity)) {
    file_warn();
    arena_set_flag(RAW_INCOMPLETE);
    arena.in_file = false;
  }
  if (!arena.in_file && !map_zeros(arena.base + arena.capacity, capacity - arena.capacity))
    return false;
  arena.capacity = capacity;
  return true;
}

static bool make_room(size_t size) {
  if (arena.is_exhausted)
    return false;
  if ((arena.range || reserve()) &&
      (arena.used + size <= arena.capacity || grow(arena.used + size)))
    return true;
  if (arena.range)
    arena_set_flag(RAW_INCOMPLETE);
  arena.is_exhausted = true;
  return false;
}

struct raw_record *arena_add(const struct raw_record *model, const uint64_t *words) {
  const size_t size = record_size(model);
  if (!make_room(size))
    return NULL;
  uint64_t *start = (uint64_t *)(arena.base + arena.used);
  *start = model->slot_count;
  struct raw_record *record = (struct raw_record *)(start + 1 + model->slot_count);
  *record = *model;
  for (uint32_t site = 0; site < record->slot_count; site++)
    *record_slot(record, site) = record;
  if (words)
    copy_words(record_words(record), words, model->word_count);
  arena.used += size;
  if (!(header()->flags & RAW_INCOMPLETE))
    __atomic_store_n(&header()->size, arena.used, __ATOMIC_RELEASE);
  return record;
}

static struct raw_record *next_in(char *base, struct raw_record *record) {
  uint64_t *start = record ? record_words(record) + record->word_count
                           : (uint64_t *)(base + sizeof(struct raw_header));
  return (char *)start < base + arena.used ? (struct raw_record *)(start + 1 + *start) : NULL;
}

struct raw_record *arena_next(struct raw_record *record) {
  return arena.range ? next_in(arena.base, record) : NULL;
}

/* COPY was taken while the parent ran on, so it may refer to records past its own end. */
static void disinherit(char *copy) {
  for (struct raw_record *record = NULL; (record = next_in(copy, record));) {
    for (uint32_t site = 0; site < record->slot_count; site++)
      if (record_offset(*record_slot(record, site)) >= arena.used)
        *record_slot(record, site) = record_at((char *)record - copy);
    if (record->unit >= arena.used)
      record->unit = 0;
    for (uint32_t i = 0; record->kind != RAW_UNIT && i < record->word_count; i++)
      record_words(record)[i] = 0;
  }
}

void arena_move_to_file(bool after_fork) {
  if (!make_room(0))
    return;
  /* Until now our frames could reach the records that the parent has added since. */
  const size_t published = __atomic_load_n(&header()->size, __ATOMIC_ACQUIRE);
  if (published > arena.used)
    arena.used = published;

  const size_t capacity = whole_chunks(arena.used);
  char *copy = map_zeros(NULL, capacity);
  if (!copy) {
    arena.is_exhausted = true;
    file_warn();
    return;
  }
  copy_words(copy, arena.base, arena.used / sizeof(uint64_t));
  ((struct raw_header *)copy)->size = arena.used;
  ((struct raw_header *)copy)->flags &= ~RAW_INCOMPLETE;
  if (after_fork)
    disinherit(copy);

  arena.capacity = capacity;
  arena.in_file = file_create(copy, capacity, arena.base, arena.range);
  if (arena.in_file) {
    syscall(SYS_munmap, copy, capacity);
    return;
  }
  file_warn();
  syscall(SYS_mremap, copy, capacity, capacity, (long)(MREMAP_MAYMOVE | MREMAP_FIXED), arena.base);
  map_memory(arena.base + capacity, arena.range - capacity, PROT_NONE, -1);
}

void arena_flush(void) {
  if (arena.range)
    syscall(SYS_msync, arena.base, arena.capacity, (long)MS_SYNC);
}
