/* The nodes of all threads and processes, added up.  A node is far smaller than the contexts that
   it stands for, so what is cold is folded here, before any context is made. */
#ifndef CSSPGO_COLLECT_COUNTERS_TREE_H
#define CSSPGO_COLLECT_COUNTERS_TREE_H

#include "profile/collect/counters/raw_unit.h"
#include "profile/model/summary.h"

/* Where a node lies in the tree, which identifies it. */
struct node_key {
  struct counter_node *parent; /* NULL if the callers are unknown. */
  const struct counter_map *map;
  uint32_t site; /* A slot of the parent's counter map; 0 without one. */
  bool is_link;  /* It has one count: of the indirect calls that reached MAP. */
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
  uint64_t frames;  /* Of all the nodes' counter maps, which bounds the number of contexts. */
};

/* How many frames there are of each weight, by its number of bits. */
struct weight_histogram {
  uint64_t frames[65];
};

/* The least power of two that no more than MAX_FRAMES frames weigh. */
uint64_t least_weight_with_room(const struct weight_histogram *histogram, uint64_t max_frames);

void counter_tree_init(struct counter_tree *tree);
void counter_tree_clear(struct counter_tree *tree);

/* Find or add a node. */
struct counter_node *counter_tree_node(struct counter_tree *tree, struct node_key key);

/* That of the profile that the tree will become. */
struct summary counter_tree_summary(const struct counter_tree *tree);

/* Take their callers from the nodes that weigh less than THRESHOLD, and from as many more of the
   lightest that those which keep them have at most MAX_FRAMES frames.  No count is lost. */
void counter_tree_fold(struct counter_tree *tree, uint64_t threshold, uint64_t max_frames);

#endif
