/* The nodes of all threads and processes, added up.  A node is far smaller than the contexts that
   it stands for, so what is cold is folded here, before any context is made. */
#ifndef CSSPGO_COLLECT_COUNTER_TREE_H
#define CSSPGO_COLLECT_COUNTER_TREE_H

#include "profile/format/raw_unit.h"

/* Where a node lies in the tree, which identifies it. */
struct node_key {
  struct counter_node *parent; /* NULL if the callers are unknown. */
  const struct counter_plan *plan;
  uint32_t site; /* A slot of the parent's plan; 0 without one. */
  bool is_link;  /* It has one count: of the indirect calls that reached PLAN. */
};

struct counter_node {
  struct node_key key;
  void *scratch;     /* For whoever walks the tree. */
  uint64_t counts[]; /* By counter. */
};

struct counter_tree {
  GPtrArray *nodes; /* Parents first. */
  GHashTable *set;  /* The same. */
  size_t size;      /* In bytes. */
  uint64_t frames;  /* Of all the nodes' plans, which bounds the number of contexts. */
};

void counter_tree_init(struct counter_tree *tree);
void counter_tree_clear(struct counter_tree *tree);

/* Find or add a node. */
struct counter_node *counter_tree_node(struct counter_tree *tree, struct node_key key);

/* Take their callers from the lightest nodes, so that those which keep them have at most MAX_FRAMES
   frames; with ALL_COLD, also from those that profile_fold_cold_contexts would fold.  No count is
   lost. */
void counter_tree_fold(struct counter_tree *tree, uint64_t max_frames, bool all_cold);

#endif
