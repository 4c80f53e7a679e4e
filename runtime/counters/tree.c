/* The calling-context tree, and the entry points that instrumented code uses:

     caller:    __csspgo_slot = record_slot(node, site);
     callee:    node = *__csspgo_slot;
                if (node->key != KEY || --node->fuel < 0)
                  node = __csspgo_enter(__csspgo_slot, &unit, function);
     indirect:  link = *record_slot(node, site);
                if (link->key != address) link = __csspgo_link(record_slot(node, site), address);
                record_words(link)[0]++, __csspgo_slot = record_slot(link, 0);

   A context that has no node is counted in its function's base node, a child of the thread's root.
   The calls at which a base node runs out of fuel are samples, by which it can earn one (budget.h).

   There is no shadow stack, so exceptions, longjmp and tail calls need no care.  Each thread has a
   tree of its own, so counting needs no atomics.  SPDX-License-Identifier: MIT */
#include "runtime/counters/arena.h"
#include "runtime/counters/budget.h"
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

/* Whether SLOT, which is in the arena, still points to its own record. */
static bool is_unused(struct raw_record **slot) {
  struct raw_record *record = *slot;
  return (size_t)(record_slot(record, 0) - slot) < record->slot_count;
}

/* Slots point into the arena, and the start of a record does not. */
static struct raw_record *slot_owner(struct raw_record **slot) {
  if (is_unused(slot))
    return *slot;
  while (arena_holds(*slot))
    slot++;
  return (struct raw_record *)slot;
}

/* Most slots only ever lead to one record.  The table has those of the others. */
static struct raw_record *remember(struct raw_record **slot, struct raw_record *record) {
  if (!record)
    return NULL;
  struct raw_record *previous = *slot;
  if (!is_unused(slot) && (previous->key != record->key || table_find(slot, record->key))) {
    table_set(slot, previous->key, previous);
    table_set(slot, record->key, record);
  }
  return *slot = record;
}

static uint32_t slot_site(struct raw_record *owner, struct raw_record **slot) {
  return record_slot(owner, 0) - slot;
}

static struct raw_record *active_node(struct raw_record *node, uint64_t key) {
  while (node->kind == RAW_NODE && node->key != key)
    node = record_at(node->parent);
  return node->kind == RAW_NODE ? node : NULL;
}

static struct raw_record *find_base(uint64_t key) {
  return table_find(record_slot(thread_root, 0), key);
}

/* DEPTH is the one that a new node gets. */
static struct raw_record *base_node(struct raw_record *callee, uint16_t depth) {
  struct raw_record *node = find_base(callee->key);
  if (node)
    return node;
  callee->parent = record_offset(thread_root);
  callee->depth = depth;
  node = arena_add(callee, NULL);
  if (node)
    table_set(record_slot(thread_root, 0), callee->key, node);
  return node;
}

/* A function's first node costs no more in its context than as a base node. */
static bool is_first_node(uint64_t key) {
  return !table_find(&scratch, key);
}

/* The node for CALLEE at SLOT, which stands for SITE of PARENT.  Recursion folds into the active
   node of the same function, and what is too deep or too cold into the base node. */
static struct raw_record *child_node(struct raw_record **slot, struct raw_record *parent,
                                     uint32_t site, struct raw_record *callee, bool is_hot) {
  struct raw_record *node = active_node(parent, callee->key);
  if (node)
    return remember(slot, node);
  if (budget_is_spent())
    arena_set_flag(RAW_OVER_BUDGET);
  if (budget_is_spent() || parent->depth == MAX_DEPTH)
    return remember(slot, base_node(callee, SHALLOW_LEVELS));
  const bool is_first = is_first_node(callee->key);
  if (!is_hot && !is_first && !budget_is_free(parent->depth)) {
    arena_set_flag(RAW_FOLDED_COLD);
    return remember(slot, base_node(callee, SHALLOW_LEVELS));
  }
  callee->parent = record_offset(parent);
  callee->site = site;
  callee->fuel = INT16_MAX;
  callee->depth = parent->depth + 1;
  node = arena_add(callee, NULL);
  if (!node)
    return NULL;
  budget_charge(node);
  if (is_first)
    table_set(&scratch, node->key, node);
  return remember(slot, node);
}

/* The first to arrive at a link is its target; any other was not called from there. */
static struct raw_record *linked_node(struct raw_record *link, struct raw_record *callee,
                                      bool is_hot) {
  if (!link->unit) {
    link->function = callee->function;
    __atomic_store_n(&link->unit, callee->unit, __ATOMIC_RELEASE);
  }
  struct raw_record **slot = record_slot(link, 0);
  return link->unit == callee->unit && link->function == callee->function
             ? child_node(slot, record_at(link->parent), link->site, callee, is_hot)
             : remember(slot, base_node(callee, 1));
}

static struct raw_record *new_node(struct raw_record **slot, const struct raw_unit *unit,
                                   uint32_t index, bool is_hot) {
  if (!thread_root)
    thread_take_tree();
  const struct raw_record *described = unit_record(unit);
  if (!thread_root || !described)
    return NULL;
  const struct raw_function function = unit_function(unit, index);
  struct raw_record callee = {.kind = RAW_NODE,
                              .slot_count = function.slot_count,
                              .word_count = function.counter_count + function.promoted_count,
                              .unit = record_offset(described),
                              .function = index,
                              .key = raw_function_key(unit->hash, index)};
  struct raw_record *owner = arena_holds(slot) ? slot_owner(slot) : thread_root;
  if (owner == thread_root)
    return base_node(&callee, 1);
  return owner->kind == RAW_LINK ? linked_node(owner, &callee, is_hot)
                                 : child_node(slot, owner, slot_site(owner, slot), &callee, is_hot);
}

/* Under an IFUNC resolver the current slot starts out null, and libc cannot be called yet. */
static bool is_relocating(struct raw_record **slot) {
  return !thread_root && (!slot || (uintptr_t)slot - (uintptr_t)&scratch < sizeof scratch);
}

__attribute__((noinline)) static struct raw_record *
enter_anew(struct raw_record **slot, const struct raw_unit *unit, uint32_t function, bool is_hot) {
  struct raw_record *node = NULL;
  if (!arena.is_exhausted && !is_relocating(slot)) {
    const struct saved_state saved = process_lock();
    node = new_node(slot, unit, function, is_hot);
    process_unlock(saved);
  }
  return node ? node : scratch_record(unit_function(unit, function).slot_count);
}

/* The base node for a first call through SLOT, if it exists and there is nothing else to note. */
static struct raw_record *base_for_cold_call(struct raw_record **slot, uint64_t key) {
  const struct raw_record *owner = *slot;
  const bool is_cold = arena_has_flag(RAW_FOLDED_COLD) && !budget_is_free(owner->depth);
  return is_cold && owner->unit && thread_root ? find_base(key) : NULL;
}

static struct raw_record *known_node(struct raw_record **slot, uint64_t key) {
  struct raw_record *cached = *slot;
  if (cached->key == key)
    return cached;
  return is_unused(slot) ? base_for_cold_call(slot, key) : table_find(slot, key);
}

/* Whether calls through SLOT belong in BASE however hot they are. */
static bool stays_in_base(struct raw_record **slot, const struct raw_record *base) {
  struct raw_record *caller = slot_owner(slot);
  if (caller->kind == RAW_LINK)
    caller = record_at(caller->parent);
  return caller->depth == MAX_DEPTH || active_node(caller, base->key) == base;
}

struct raw_record *__csspgo_enter(struct raw_record **slot, const struct raw_unit *unit,
                                  uint32_t function) {
  const uint64_t key = raw_function_key(unit->hash, function);
  if (!arena_holds(slot)) {
    struct raw_record *base = thread_root ? find_base(key) : NULL;
    return base ? base : enter_anew(slot, unit, function, false);
  }
  struct raw_record *node = known_node(slot, key);
  if (!node)
    return enter_anew(slot, unit, function, false);
  *slot = node;
  if (node->fuel > 0)
    node->fuel--;
  else if (record_at(node->parent)->kind != RAW_THREAD)
    node->fuel = INT16_MAX;
  else if (budget_sample_call(slot, node) && !stays_in_base(slot, node))
    return enter_anew(slot, unit, function, true);
  return node;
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
                                                           .depth = owner->depth,
                                                           .key = address},
                                      NULL);
  if (remember(slot, link))
    budget_charge(link);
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
