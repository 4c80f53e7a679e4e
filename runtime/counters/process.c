/* SPDX-License-Identifier: MIT */
#include "runtime/counters/process.h"

#include "runtime/counters/system.h"

/* A new process asks this many others whether they have ended, so starting one stays quick.  The
   next goes on where it stopped, so all are asked in turn. */
enum { PROCESSES_TO_ASK = 64 };

struct process *process;

static uint32_t family;
static bool has_forked, has_unloaded_units;

/* NOLINTNEXTLINE(readability-non-const-parameter): the atomic writes it. */
static void push(uint32_t *newest, uint32_t *previous, const void *item) {
  *previous = __atomic_load_n(newest, __ATOMIC_RELAXED);
  while (!__atomic_compare_exchange_n(newest, previous, arena_offset(item), true, __ATOMIC_RELEASE,
                                      __ATOMIC_RELAXED))
    ;
}

struct raw_record *process_add(struct raw_record *model, const struct raw_record *root) {
  if (model->kind == RAW_NODE)
    model->owner = root->owner;
  model->thread = arena_offset(root);
  struct raw_record *record = arena_add(model, NULL);
  if (record)
    push(&process->newest_record, &record->previous, record);
  return record;
}

static struct raw_record *mark_of(struct raw_record *record) {
  struct raw_record *mark = table_find(process_table(), record, RAW_MARK);
  if (mark)
    return mark;
  const uint32_t word_count = 2 * record_function(record).counter_count;
  mark =
      table_add(process_table(), record, RAW_MARK,
                arena_add(&(struct raw_record){.kind = RAW_MARK, .word_count = word_count}, NULL));
  if (mark)
    mark->parent = arena_offset(record);
  return mark;
}

/* The counters are left alone: another thread's increment would write the old value back over a
   zero. */
static void mark_record(struct raw_record *record, bool discard) {
  struct raw_record *mark = mark_of(record);
  for (uint32_t i = 0; mark && i < mark->word_count / 2; i++) {
    uint64_t *discarded = &record_words(mark)[2 * i], *last = discarded + 1, before = *last;
    const uint64_t now = raw_count(record_function(record), record_words(record), i);
    /* It is less if a handler's loop has overwritten the progress of another. */
    if (now > before &&
        __atomic_compare_exchange_n(last, &before, now, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
      __atomic_fetch_add(discarded, discard ? now - before : 0, __ATOMIC_RELAXED);
  }
}

void process_mark(bool discard) {
  arena.head->calls_reset |= discard;
  for (struct raw_record *record = NULL; (record = previous_record(record));)
    mark_record(record, discard && !process->has_inherited_counts);
  process->has_inherited_counts = false;
}

/* Another library may now have other functions where a unit that IS_GONE had its own. */
static void retire_links(bool (*is_gone)(const struct raw_record *unit)) {
  for (struct raw_record *record = NULL; (record = previous_record(record));)
    if (record->kind == RAW_LINK && record->unit && is_gone(record_at(record->unit)))
      record->key = 0;
}

static bool is_late(const struct raw_record *unit) {
  return unit->is_late;
}

static bool is_unloaded(const struct raw_record *unit) {
  return unit->unloader == arena.process_id + 1;
}

static void start_family(void) {
  family = __atomic_add_fetch(&arena.head->family_count, 1, __ATOMIC_RELAXED);
}

static bool take_over(struct process *share) {
  uint32_t id = __atomic_load_n(&share->id, __ATOMIC_RELAXED);
  return id && SYSTEM(kill, id, 0) == -ESRCH && share->family == family &&
         __atomic_compare_exchange_n(&share->id, &id, arena.process_id, false, __ATOMIC_ACQUIRE,
                                     __ATOMIC_RELAXED);
}

static struct process *abandoned_share(void) {
  uint32_t first = 0;
  for (int asked = 0; asked < PROCESSES_TO_ASK; asked++) {
    uint32_t next = __atomic_load_n(&arena.head->next_process_to_ask, __ATOMIC_ACQUIRE);
    if (!next)
      next = __atomic_load_n(&arena.head->newest_process, __ATOMIC_ACQUIRE);
    if (!next || next == first || !arena_reach(arena_size()))
      break;
    first = first ? first : next;
    struct process *share = arena_at(next);
    __atomic_store_n(&arena.head->next_process_to_ask, share->previous, __ATOMIC_RELEASE);
    if (take_over(share))
      return arena_reach(arena_size()) ? share : NULL;
  }
  return NULL;
}

static struct process *new_share(void) {
  struct process *share = arena_allocate(sizeof *share);
  if (!share)
    return NULL;
  share->id = arena.process_id;
  share->family = family;
  push(&arena.head->newest_process, &share->previous, share);
  return share;
}

/* Its earlier owner's counts must outlast a csspgo_reset. */
static void inherit(void) {
  if (process->has_late_units)
    retire_links(is_late);
  process->has_late_units = false;
  process->has_inherited_counts = true;
  if (arena.head->calls_reset)
    process_mark(false);
}

/* NULL if there is no room. */
static struct process *find_share(bool *is_inherited) {
  arena.process_id = 0;
  struct process *share = NULL;
  if (arena_begin_calls()) {
    arena.process_id = SYSTEM(getpid);
    /* The parent is outside a new namespace of process ids. */
    if (has_forked && SYSTEM(getppid) == 0)
      start_family();
    share = abandoned_share();
    arena_end_calls();
  }
  arena_stock_up();
  *is_inherited = share;
  return share ? share : new_share();
}

bool process_settle(void) {
  if (!arena_prepare())
    return false;
  if (__atomic_load_n(&unforked->is_settled, __ATOMIC_ACQUIRE))
    return true;
  if (unforked->has_lost)
    return false;
  /* A signal handler or another thread may settle meanwhile, so the first to finish wins. */
  struct process *parent = __atomic_load_n(&process, __ATOMIC_ACQUIRE), *none = NULL;
  has_forked |= parent && !unforked->share;
  bool is_inherited;
  struct process *share = find_share(&is_inherited);
  if (!share)
    return false;
  const bool is_first = __atomic_compare_exchange_n(&unforked->share, &none, share, false,
                                                    __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
  __atomic_store_n(&process, unforked->share, __ATOMIC_RELEASE);
  if (is_first) {
    __atomic_fetch_add(&arena.head->header.origin.process_count, 1, __ATOMIC_RELAXED);
    if (is_inherited)
      inherit();
  }
  __atomic_store_n(&unforked->is_settled, true, __ATOMIC_RELEASE);
  return true;
}

static struct table unit_table(void) {
  return (struct table){arena.head->units, UNIT_BUCKETS, true};
}

struct raw_record *unit_record(const struct raw_unit *unit) {
  const struct table units = unit_table();
  struct raw_record *record = table_find(units, arena.head, unit->hash);
  return record ? record
                : table_add(units, arena.head, unit->hash,
                            arena_add(&(struct raw_record){.kind = RAW_UNIT,
                                                           .word_count = unit->word_count},
                                      (const uint64_t *)unit));
}

void process_load(const struct raw_unit *unit) {
  if (has_unloaded_units) {
    retire_links(is_unloaded);
    start_family();
    process->family = family;
    has_unloaded_units = false;
  }
  struct raw_record *record = unit_record(unit);
  if (!record)
    return;
  if (is_unloaded(record))
    record->unloader = 0;
  if (has_forked)
    record->is_late = process->has_late_units = true;
}

void process_unload(const struct raw_unit *unit) {
  struct raw_record *record = table_find(unit_table(), arena.head, unit->hash);
  if (record)
    record->unloader = arena.process_id + 1;
  has_unloaded_units = true;
}
