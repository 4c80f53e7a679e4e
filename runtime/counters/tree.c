/* SPDX-License-Identifier: MIT */
#include "runtime/counters/tree.h"

#include "runtime/counters/budget.h"
#include "runtime/counters/scratch.h"
#include "runtime/counters/thread.h"

enum { MAX_DEPTH = 500 };

struct raw_record *recent_links[1 << LINK_BITS];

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

/* A slot only ever leads to records of its own tree. */
static bool is_in_tree(struct raw_record **slot, const struct raw_record *root) {
  const struct raw_record *record = root && arena_holds(slot) ? *slot : NULL;
  return record && arena_holds(&record->previous) && record->thread == arena_offset(root);
}

static struct raw_record *find(const void *place, uint64_t key) {
  return table_find(process_table(), place, key);
}

/* Most slots only ever lead to one record.  The table has those of the others. */
static struct raw_record *remember(struct raw_record **slot, struct raw_record *record) {
  if (!record)
    return NULL;
  struct raw_record *previous = *slot;
  if (!is_unused(slot) && (previous->key != record->key || find(slot, record->key))) {
    table_set(process_table(), slot, previous->key, previous);
    table_set(process_table(), slot, record->key, record);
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

static struct raw_record *find_base(struct raw_record *root, uint64_t key) {
  return find(record_slot(root, 0), key);
}

/* DEPTH is the one that a new node gets. */
static struct raw_record *base_node(struct raw_record *root, struct raw_record *callee,
                                    uint16_t depth) {
  struct raw_record *node = find_base(root, callee->key);
  if (node)
    return node;
  callee->parent = arena_offset(root);
  callee->depth = depth;
  return table_add(process_table(), record_slot(root, 0), callee->key, process_add(callee, root));
}

/* A function's first node costs no more in its context than as a base node. */
static bool is_first_node(uint64_t key) {
  return !find(process, key);
}

/* The node for CALLEE at SLOT, which stands for SITE of PARENT.  Recursion folds into the active
   node of the same function, and what is too deep or too cold into the base node. */
static struct raw_record *child_node(struct raw_record **slot, struct raw_record *parent,
                                     uint32_t site, struct raw_record *callee, bool is_hot) {
  struct raw_record *root = record_at(parent->thread), *node = active_node(parent, callee->key);
  if (node)
    return remember(slot, node);
  if (budget_is_spent())
    arena_set_flag(RAW_OVER_BUDGET);
  if (budget_is_spent() || parent->depth == MAX_DEPTH)
    return remember(slot, base_node(root, callee, SHALLOW_LEVELS));
  const bool is_first = is_first_node(callee->key);
  if (!is_hot && !is_first && !budget_is_free(parent->depth)) {
    arena_set_flag(RAW_FOLDED_COLD);
    return remember(slot, base_node(root, callee, SHALLOW_LEVELS));
  }
  callee->parent = arena_offset(parent);
  callee->site = site;
  callee->fuel = INT16_MAX;
  callee->depth = parent->depth + 1;
  node = process_add(callee, root);
  if (!node)
    return NULL;
  budget_charge(node);
  if (is_first)
    table_add(process_table(), process, node->key, node);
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
             : remember(slot, base_node(record_at(link->thread), callee, 1));
}

static struct raw_record model_node(struct raw_record *unit, uint32_t index) {
  const struct raw_unit *described = (const struct raw_unit *)record_words(unit);
  const struct raw_function function = unit_function(described, index);
  return (struct raw_record){.kind = RAW_NODE,
                             .slot_count = function.slot_count,
                             .word_count = function.counter_count + function.promoted_count,
                             .unit = arena_offset(unit),
                             .function = index,
                             .key = raw_function_key(described->hash, index)};
}

static struct raw_record *new_node(struct raw_record **slot, const struct raw_unit *unit,
                                   uint32_t index, bool is_hot) {
  struct raw_record *root = thread_take_tree(), *described = root ? unit_record(unit) : NULL;
  if (!described)
    return NULL;
  struct raw_record callee = model_node(described, index);
  if (!is_in_tree(slot, root))
    return base_node(root, &callee, 1);
  struct raw_record *owner = slot_owner(slot);
  return owner->kind == RAW_LINK ? linked_node(owner, &callee, is_hot)
                                 : child_node(slot, owner, slot_site(owner, slot), &callee, is_hot);
}

static struct raw_record *lose(struct raw_function function) {
  arena_note_loss();
  return scratch_record(function);
}

/* Under an IFUNC resolver the current slot starts out null, and libc cannot be called yet. */
static bool is_relocating(struct raw_record **slot) {
  return !__csspgo_thread.root && (!slot || scratch_holds(slot));
}

__attribute__((noinline)) static struct raw_record *
enter_anew(struct raw_record **slot, const struct raw_unit *unit, uint32_t function, bool is_hot) {
  if (is_relocating(slot))
    return scratch_record(unit_function(unit, function));
  struct raw_record *node = new_node(slot, unit, function, is_hot);
  return node ? node : lose(unit_function(unit, function));
}

/* The base node for a first call through SLOT, if it exists and there is nothing else to note. */
static struct raw_record *base_for_cold_call(struct raw_record **slot, uint64_t key) {
  const struct raw_record *owner = *slot;
  const bool is_cold = arena_has_flag(RAW_FOLDED_COLD) && !budget_is_free(owner->depth);
  return is_cold && owner->unit ? find_base(record_at(owner->thread), key) : NULL;
}

static struct raw_record *known_node(struct raw_record **slot, uint64_t key) {
  struct raw_record *cached = *slot;
  if (cached->key == key)
    return cached;
  return is_unused(slot) ? base_for_cold_call(slot, key) : find(slot, key);
}

/* Whether calls through SLOT belong in BASE however hot they are. */
static bool stays_in_base(struct raw_record **slot, const struct raw_record *base) {
  struct raw_record *caller = slot_owner(slot);
  if (caller->kind == RAW_LINK)
    caller = record_at(caller->parent);
  return caller->depth == MAX_DEPTH || active_node(caller, base->key) == base;
}

static bool is_base(const struct raw_record *node) {
  return node->parent == node->thread;
}

struct raw_record *tree_enter(struct raw_record **slot, const struct raw_unit *unit,
                              uint32_t function) {
  const uint64_t key = raw_function_key(unit->hash, function);
  struct raw_record *root = thread_root();
  if (!is_in_tree(slot, root)) {
    if (arena_holds(slot))
      __csspgo_thread.slot = slot = &no_caller;
    struct raw_record *base = root ? find_base(root, key) : NULL;
    return base ? base : enter_anew(slot, unit, function, false);
  }
  struct raw_record *node = known_node(slot, key);
  if (!node)
    return enter_anew(slot, unit, function, false);
  *slot = node;
  if (node->fuel > 0)
    node->fuel--;
  else if (!is_base(node))
    node->fuel = INT16_MAX;
  else if (budget_sample_call(slot, node) && !stays_in_base(slot, node))
    return enter_anew(slot, unit, function, true);
  return node;
}

__attribute__((noinline)) static struct raw_record *new_link(struct raw_record **slot,
                                                             uint64_t address) {
  struct raw_record *owner = slot_owner(slot);
  struct raw_record *link = process_add(&(struct raw_record){.kind = RAW_LINK,
                                                             .slot_count = 1,
                                                             .word_count = 1,
                                                             .parent = arena_offset(owner),
                                                             .site = slot_site(owner, slot),
                                                             .depth = owner->depth,
                                                             .key = address,
                                                             .slot = slot},
                                        record_at(owner->thread));
  if (!remember(slot, link))
    return lose(link_sizes);
  budget_charge(link);
  return link;
}

struct raw_record *tree_link(struct raw_record **slot, uint64_t address) {
  if (!is_in_tree(slot, thread_root()))
    return scratch_record(link_sizes);
  struct raw_record *link = find(slot, address);
  if (!link || link->key != address)
    return new_link(slot, address);
  const uint32_t hash = (uint32_t)((uintptr_t)slot ^ address) * LINK_MULTIPLIER;
  return recent_links[hash >> (32 - LINK_BITS)] = *slot = link;
}

/* The table has a counterpart under the offset of its original, which no other key equals there. */
static struct raw_record *find_counterpart(struct raw_record *root, struct raw_record *node) {
  return node->thread == arena_offset(root) ? node : find(root, arena_offset(node));
}

/* NODE is a base node, or its parent has a counterpart. */
static struct raw_record *add_counterpart(struct raw_record *root, struct raw_record *node) {
  struct raw_record callee = model_node(record_at(node->unit), node->function), *own;
  if (is_base(node)) {
    own = base_node(root, &callee, node->depth);
  } else {
    struct raw_record *parent = find_counterpart(root, record_at(node->parent));
    struct raw_record **slot = record_slot(parent, node->site);
    own = is_unused(slot) ? NULL : known_node(slot, node->key);
    if (!own)
      own = child_node(slot, parent, node->site, &callee, true);
  }
  return table_add(process_table(), root, arena_offset(node), own);
}

/* Without recursion, since a fiber's stack is small. */
static struct raw_record *counterpart(struct raw_record *root, struct raw_record *node) {
  struct raw_record *own;
  while (!(own = find_counterpart(root, node))) {
    struct raw_record *first = node;
    while (!is_base(first) && !find_counterpart(root, record_at(first->parent)))
      first = record_at(first->parent);
    if (!add_counterpart(root, first))
      return NULL;
  }
  return own;
}

struct raw_record *tree_resume(struct raw_record *node) {
  if (!arena_holds(node))
    return node;
  struct raw_record *root = thread_take_tree(), *own = root ? counterpart(root, node) : NULL;
  if (own != node)
    __csspgo_thread.slot = &no_caller;
  return own ? own : lose(record_function(node));
}
