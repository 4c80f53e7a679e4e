/* The calling-context tree, and the entry points that instrumented code uses:

     caller:    __csspgo_slot = record_slot(node, site);
     callee:    node = *__csspgo_slot;
                if (node->key != KEY) node = __csspgo_enter(__csspgo_slot, &unit, function);
     indirect:  link = *record_slot(node, site);
                if (link->key != address) link = __csspgo_link(record_slot(node, site), address);
                record_words(link)[0]++, __csspgo_slot = record_slot(link, 0);

   There is no shadow stack, so exceptions, longjmp and tail calls need no care.  Each thread has a
   tree of its own, so counting needs no atomics.  SPDX-License-Identifier: MIT */
#include "runtime/counters/arena.h"
#include "runtime/counters/process.h"
#include "runtime/counters/table.h"

enum { MAX_DEPTH = 500 };

/* Takes the counts that have nowhere to go.  Its key matches no function. */
static struct {
  struct raw_record *slots[RAW_MAX_SLOTS];
  struct raw_record record;
  uint64_t counters[RAW_MAX_COUNTERS];
} scratch;

static struct raw_record *no_caller = &scratch.record;
__thread struct raw_record **__csspgo_slot __attribute__((tls_model("initial-exec"))) = &no_caller;

static bool has_unloaded_units;

static struct raw_record *scratch_record(uint32_t slot_count) {
  for (uint32_t site = 0; site < slot_count; site++)
    *record_slot(&scratch.record, site) = &scratch.record;
  return &scratch.record;
}

static const struct raw_function *function_of(const struct raw_unit *unit, uint32_t function) {
  return (const struct raw_function *)(unit + 1) + function;
}

static struct raw_record *unit_record(const struct raw_unit *unit) {
  struct raw_record *record = table_find(&arena, unit->hash);
  if (record)
    return record;
  record = arena_add(&(struct raw_record){.kind = RAW_UNIT, .word_count = unit->word_count},
                     (const uint64_t *)unit);
  if (record)
    table_set(&arena, unit->hash, record);
  return record;
}

/* Slots point into the arena, and the start of a record does not. */
static struct raw_record *slot_owner(struct raw_record **slot) {
  while (arena_holds(*slot))
    slot++;
  return (struct raw_record *)slot;
}

static uint32_t slot_site(struct raw_record *owner, struct raw_record **slot) {
  return record_slot(owner, 0) - slot;
}

static struct raw_record *active_node(struct raw_record *node, uint64_t key) {
  while (node->kind == RAW_NODE && node->key != key)
    node = record_at(node->parent);
  return node->kind == RAW_NODE ? node : NULL;
}

/* The node for CALLEE at SITE of PARENT.  Recursion folds into the active node of the same
   function, and what is too deep or over the budget into the thread's context-free one. */
static struct raw_record *child_node(struct raw_record *parent, uint32_t site,
                                     struct raw_record *callee) {
  struct raw_record **slot = record_slot(parent, site);
  struct raw_record *node = table_find(slot, callee->key);
  if (node)
    return node;
  node = active_node(parent, callee->key);
  if (!node && parent->kind == RAW_NODE && (parent->depth == MAX_DEPTH || !process_within_budget()))
    node = child_node(thread_root, 0, callee);
  if (!node) {
    callee->parent = record_offset(parent);
    callee->site = site;
    callee->depth = parent->depth + 1;
    node = arena_add(callee, NULL);
  }
  if (node)
    table_set(slot, callee->key, node);
  return node;
}

/* The first to arrive at a link is its target; any other was not called from there. */
static struct raw_record *linked_node(struct raw_record *link, struct raw_record *callee) {
  if (!link->unit) {
    link->function = callee->function;
    __atomic_store_n(&link->unit, callee->unit, __ATOMIC_RELEASE);
  }
  struct raw_record *node = link->unit == callee->unit && link->function == callee->function
                                ? child_node(record_at(link->parent), link->site, callee)
                                : child_node(thread_root, 0, callee);
  if (node)
    table_set(record_slot(link, 0), callee->key, node);
  return node;
}

static struct raw_record *new_node(struct raw_record **slot, const struct raw_unit *unit,
                                   uint32_t function) {
  if (!thread_root)
    thread_take_tree();
  const struct raw_record *described = unit_record(unit);
  if (!thread_root || !described)
    return NULL;
  struct raw_record callee = {.kind = RAW_NODE,
                              .slot_count = function_of(unit, function)->slot_count,
                              .word_count = function_of(unit, function)->counter_count,
                              .unit = record_offset(described),
                              .function = function,
                              .key = raw_function_key(unit->hash, function)};
  if (!arena_holds(slot))
    return child_node(thread_root, 0, &callee);
  struct raw_record *owner = slot_owner(slot);
  return owner->kind == RAW_LINK ? linked_node(owner, &callee)
                                 : child_node(owner, slot_site(owner, slot), &callee);
}

/* Under an IFUNC resolver the current slot starts out null, and libc cannot be called yet. */
static bool is_relocating(struct raw_record **slot) {
  return !thread_root && (!slot || (uintptr_t)slot - (uintptr_t)&scratch < sizeof scratch);
}

__attribute__((noinline)) static struct raw_record *
enter_anew(struct raw_record **slot, const struct raw_unit *unit, uint32_t function) {
  struct raw_record *node = NULL;
  if (!arena.is_exhausted && !is_relocating(slot)) {
    const struct saved_state saved = process_lock();
    node = new_node(slot, unit, function);
    process_unlock(saved);
  }
  return node ? node : scratch_record(function_of(unit, function)->slot_count);
}

struct raw_record *__csspgo_enter(struct raw_record **slot, const struct raw_unit *unit,
                                  uint32_t function) {
  if (!arena_holds(slot) && thread_root)
    slot = record_slot(thread_root, 0);
  struct raw_record *node = table_find(slot, raw_function_key(unit->hash, function));
  return node ? *slot = node : enter_anew(slot, unit, function);
}

__attribute__((noinline)) static struct raw_record *new_link(struct raw_record **slot,
                                                             uint64_t address) {
  if (!arena_holds(slot) || arena.is_exhausted)
    return scratch_record(1);
  const struct saved_state saved = process_lock();
  struct raw_record *owner = slot_owner(slot);
  struct raw_record *link = arena_add(&(struct raw_record){.kind = RAW_LINK,
                                                           .slot_count = 1,
                                                           .word_count = 1,
                                                           .parent = record_offset(owner),
                                                           .site = slot_site(owner, slot),
                                                           .key = address},
                                      NULL);
  if (link)
    table_set(slot, address, link);
  process_unlock(saved);
  return link ? link : scratch_record(1);
}

struct raw_record *__csspgo_link(struct raw_record **slot, uint64_t address) {
  struct raw_record *link = table_find(slot, address);
  return link && link->key == address ? *slot = link : new_link(slot, address);
}

/* A library that was just loaded may have other functions where an unloaded one had its own. */
static void retire_links(void) {
  for (struct raw_record *record = NULL; (record = arena_next(record));)
    if (record->kind == RAW_LINK && record->unit && record_at(record->unit)->unloaded)
      record->key = 0;
  has_unloaded_units = false;
}

/* Each unit's constructor and destructor call these. */
void __csspgo_load(const struct raw_unit *unit) {
  process_start();
  const struct saved_state saved = process_lock();
  if (has_unloaded_units)
    retire_links();
  struct raw_record *record = unit_record(unit);
  if (record)
    record->unloaded = false;
  process_unlock(saved);
}

void __csspgo_unload(const struct raw_unit *unit) {
  const struct saved_state saved = process_lock();
  struct raw_record *record = unit_record(unit);
  if (record)
    record->unloaded = has_unloaded_units = true;
  process_unlock(saved);
}
