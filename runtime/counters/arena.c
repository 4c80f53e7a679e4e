/* SPDX-License-Identifier: MIT */
#include "runtime/counters/arena.h"

#include "runtime/counters/file.h"
#include "runtime/counters/system.h"

/* A multiple of every page size. */
#define CHUNK ((size_t)1 << 16)
/* Offsets have 32 bits. */
#define MAX_SIZE (((size_t)1 << 32) - CHUNK)
#define HEADROOM (4 * CHUNK)
/* What is set aside for a process that may be unable to ask for more. */
#define RESERVE (256 * MEGABYTE)

/* Older headers lack these. */
enum { MAP_IF_FREE = 0x100000, ADVISE_POPULATE_WRITE = 23 };
enum { CACHE_LINE = 64, RESERVES_PER_ADDRESS_SPACE = 16 };

struct arena arena;

static size_t whole_chunks(size_t size) {
  return least((size + CHUNK - 1) / CHUNK * CHUNK, MAX_SIZE);
}

/* Reserving addresses would count against RLIMIT_AS and mlockall.  So the arena starts far from
   NEAR, a new mapping, where it can grow without meeting the next ones.  They go downwards, except
   under Valgrind, where they start low.  All arenas of a process keep to one grid. */
static void *map_apart(uintptr_t near) {
  const size_t step = MAX_SIZE + CHUNK;
  uintptr_t place = near < 8 * step ? 16 * step : (near - least(near / 4, 64 * step)) / step * step;
  for (; place > step; place -= step) {
    const long address = SYSTEM(mmap, place, CHUNK, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS | MAP_IF_FREE, -1);
    if (address >= 0)
      return (void *)address;
  }
  return map_zeros(CHUNK);
}

static void set_capacity(size_t capacity) {
  __atomic_store_n(&arena.capacity, capacity, __ATOMIC_RELEASE);
}

bool arena_prepare(void) {
  if (__atomic_load_n(&arena.capacity, __ATOMIC_ACQUIRE))
    return true;
  if (is_confined || !system_prepare())
    return false;
  const uint64_t mask = system_lock();
  if (!arena.head && (arena.head = map_apart((uintptr_t)unforked))) {
    arena.head->header =
        (struct raw_header){.magic = RAW_MAGIC, .version = RAW_VERSION, .size = sizeof *arena.head};
    arena.head->block.size = sizeof *arena.head - sizeof arena.head->header;
    arena.half_full = MAX_SIZE / 2;
    set_capacity(CHUNK);
  }
  system_unlock(mask);
  return arena.head;
}

bool arena_begin_calls(void) {
  if (is_confined)
    return false;
  struct raw_origin *origin = &arena.head->header.origin;
  if (!__atomic_fetch_add(&origin->caller_count, 1, __ATOMIC_RELAXED))
    origin->caller = arena.process_id;
  return true;
}

void arena_end_calls(void) {
  __atomic_fetch_sub(&arena.head->header.origin.caller_count, 1, __ATOMIC_RELAXED);
}

/* The functions that return an errno need the lock. */
static int lengthen_mapping(size_t capacity) {
  /* A fork can come between the system call and the note of its success. */
  static size_t attempted;
  const size_t before = attempted;
  attempted = capacity;
  int cause = cause_of(SYSTEM(mremap, arena.head, arena.capacity, capacity));
  if (cause == EAGAIN && SYSTEM(munlock, arena.head, arena.capacity) == 0)
    cause = cause_of(SYSTEM(mremap, arena.head, arena.capacity, capacity));
  if (cause && before > arena.capacity)
    cause = cause_of(SYSTEM(mremap, arena.head, before, capacity));
  if (cause)
    attempted = before;
  return cause;
}

/* Disk space through the mapping, for a process that has lost its way to the file.  Linux before
   5.14 cannot tell whether there is any. */
static int populate(size_t capacity) {
  const size_t used = arena_size() / CHUNK * CHUNK;
  const size_t start = least(used > arena.capacity ? used : arena.capacity, capacity);
  const long result = SYSTEM(madvise, arena_at(start), capacity - start, ADVISE_POPULATE_WRITE);
  return result == -EFAULT ? ENOSPC : 0;
}

static int grow_to(size_t capacity) {
  if (capacity <= arena.capacity)
    return 0;
  const int on_disk = arena.in_file ? file_allocate(arena.capacity, capacity) : 0;
  if (on_disk == ENOSPC || on_disk == EDQUOT || (on_disk && capacity > arena.head->length))
    return on_disk;
  int cause = lengthen_mapping(capacity);
  if (!cause && on_disk)
    cause = populate(capacity);
  if (!cause)
    set_capacity(capacity);
  return cause;
}

/* To SIZE with room to spare, or at least to what is NEEDED. */
static void grow(size_t size, size_t needed) {
  if (arena.cause || !arena_begin_calls())
    return;
  const uint64_t mask = system_lock();
  if (size > arena.capacity && grow_to(whole_chunks(size + size / 8 + HEADROOM)))
    arena.cause = grow_to(whole_chunks(needed));
  if (needed > MAX_SIZE)
    arena.cause = EFBIG;
  if (arena.cause && arena.in_file)
    file_warn(arena.cause);
  system_unlock(mask);
  arena_end_calls();
}

bool arena_reach(size_t size) {
  if (size > __atomic_load_n(&arena.capacity, __ATOMIC_ACQUIRE))
    grow(size, size);
  return size <= __atomic_load_n(&arena.capacity, __ATOMIC_ACQUIRE);
}

void arena_stock_up(void) {
  const size_t size = arena_size() + HEADROOM / 2;
  if (size > arena.capacity)
    grow(size, 0);
}

void arena_note_loss(void) {
  if (!arena.head || __atomic_exchange_n(&unforked->has_lost, true, __ATOMIC_RELAXED))
    return;
  struct raw_origin *origin = &arena.head->header.origin;
  if (!__atomic_fetch_add(&origin->loser_count, 1, __ATOMIC_RELAXED)) {
    origin->loser = arena.process_id;
    origin->cause = arena.cause ? arena.cause : ENOMEM;
  }
  arena_set_flag(RAW_INCOMPLETE);
}

/* Whoever fills the word after the last block has the next one, and anyone may then count it in the
   header.  So a process that is killed here stops no other, and leaves a file that can be read. */
static struct raw_block *add_block(struct raw_block block) {
  for (;;) {
    uint64_t end = arena_size();
    if (!arena_reach(end + block.size))
      return NULL;
    struct raw_block *place = arena_at(end), found = {0};
    const bool is_mine =
        __atomic_compare_exchange(place, &found, &block, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
    const uint32_t size = is_mine ? block.size : found.size & ~RAW_IS_RECORD;
    __atomic_compare_exchange_n(&arena.head->header.size, &end, end + size, false, __ATOMIC_RELEASE,
                                __ATOMIC_RELAXED);
    if (is_mine)
      return place;
  }
}

void *arena_allocate(size_t size) {
  const size_t word = sizeof(struct raw_block);
  struct raw_block *block = add_block((struct raw_block){0, (size + 2 * word - 1) / word * word});
  return block ? block + 1 : NULL;
}

struct raw_record *arena_add(const struct raw_record *model, const uint64_t *words) {
  /* Threads that count in one cache line slow each other down. */
  if (model->thread && arena.head->last_thread != model->thread) {
    arena.head->last_thread = model->thread;
    arena_allocate(CACHE_LINE - sizeof(struct raw_block));
  }
  struct raw_block *block = add_block((struct raw_block){model->slot_count, record_size(model)});
  if (!block)
    return NULL;
  struct raw_record *record = (struct raw_record *)(block + 1 + model->slot_count);
  *record = *model;
  for (uint32_t site = 0; site < record->slot_count; site++)
    *record_slot(record, site) = record;
  for (uint32_t i = 0; words && i < record->word_count; i++)
    record_words(record)[i] = words[i];
  __atomic_store_n(&block->size, block->size | RAW_IS_RECORD, __ATOMIC_RELEASE);
  return record;
}

void arena_enter_file(bool is_temporary) {
  arena.in_file = true;
  if (is_temporary || file_allocate(0, arena.capacity) == EOPNOTSUPP)
    arena.head->length = file_set_length(MAX_SIZE);
}

static void lengthen_file(size_t wanted) {
  const size_t length = arena.in_file && wanted > arena.head->length ? file_lengthen(wanted) : 0;
  if (length > arena.head->length)
    arena.head->length = length;
}

void arena_lengthen_file(void) {
  if (arena.head->length || !arena_begin_calls())
    return;
  const uint64_t mask = system_lock();
  lengthen_file(whole_chunks(arena_size() + RESERVE));
  system_unlock(mask);
  arena_end_calls();
}

/* The reserve has no disk space, which would be taken from every process that enters a sandbox. */
static void map_reserve(void) {
  size_t reserve = least(RESERVE, resource_limit(RLIMIT_AS) / RESERVES_PER_ADDRESS_SPACE);
  if (arena.in_file)
    reserve = least(reserve, file_free_space() / 2);
  size_t capacity = whole_chunks(arena_size() + reserve);
  lengthen_file(capacity);
  if (arena.in_file)
    capacity = least(capacity, arena.head->length / CHUNK * CHUNK);
  SYSTEM(munlock, arena.head, arena.capacity);
  if (capacity > arena.capacity && !lengthen_mapping(capacity))
    set_capacity(capacity);
}

void arena_confine(void) {
  if (!arena_begin_calls())
    return;
  const uint64_t mask = system_lock();
  if (!arena.cause) {
    map_reserve();
    arena.half_full = (arena_size() + arena.capacity) / 2;
    arena.cause = RAW_CONFINED;
  }
  is_confined = true;
  system_unlock(mask);
  arena_end_calls();
}

void arena_flush(void) {
  if (!arena_begin_calls())
    return;
  SYSTEM(msync, arena.head, arena.capacity, MS_SYNC);
  arena_end_calls();
}
