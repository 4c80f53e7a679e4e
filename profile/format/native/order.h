/* The order in which the native format has a profile's units, functions and contexts.  Those of a
   unit lie together. */
#ifndef CSSPGO_FORMAT_NATIVE_ORDER_H
#define CSSPGO_FORMAT_NATIVE_ORDER_H

#include "profile/format/native/index.h"

struct entry {
  const struct unit *unit; /* One of the two. */
  const struct function *function;
  /* The units that define it.  Neighbours of one group are read together; 0 is none. */
  uint32_t first_unit, unit_count;
  uint64_t group;
  uint32_t first_node, node_count; /* In order.sorted_nodes. */
  uint64_t size;                   /* An estimate of its bytes before compression. */
};

struct node {
  const struct context *context;
  struct location callsite; /* Its own, at hand for sorting. */
  uint32_t entry, parent;   /* The parent's node, or NO_INDEX. */
  uint32_t caller;          /* One more than the parent's entry, or 0 at a root. */
  uint32_t ordinal;         /* Among its function's. */
};

struct native_order {
  GArray *entries, *nodes;
  GArray *unit_entries;      /* As in struct native_head. */
  GHashTable *entry_numbers; /* From struct function. */
  uint32_t *sorted_nodes;    /* The nodes by entry, then by caller and call site. */
  uint64_t size;
};

struct native_order native_order_new(const struct profile *profile);
void native_order_clear(struct native_order *order);

/* The finished index of ORDER's entries. */
struct index_builder native_order_index(const struct native_order *order);

/* A lone unit needs everything, and a nested record's total and calls lie in its inlinees. */
static inline bool is_read_in_parts(const struct profile *profile) {
  return g_hash_table_size(profile->units) != 1 && profile->layout != LAYOUT_NESTED;
}

static inline struct entry *order_entry(const struct native_order *order, uint32_t number) {
  return &g_array_index(order->entries, struct entry, number);
}

static inline struct node *order_node(const struct native_order *order, uint32_t number) {
  return &g_array_index(order->nodes, struct node, number);
}

static inline uint32_t order_entry_number(const struct native_order *order,
                                          const struct function *function) {
  return GPOINTER_TO_UINT(g_hash_table_lookup(order->entry_numbers, function));
}

#endif
