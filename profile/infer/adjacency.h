/* The edges of a graph, grouped by one of their ends. */
#ifndef CSSPGO_INFER_ADJACENCY_H
#define CSSPGO_INFER_ADJACENCY_H

#include "profile/model/base.h"

struct adjacency {
  uint32_t *first; /* For each block, and one more. */
  uint32_t *edges;
};

/* Group the EDGE_COUNT structures at EDGES, each STRIDE bytes long, by the block index that each
   holds at OFFSET. */
struct adjacency adjacency_new(uint32_t block_count, const void *edges, uint32_t edge_count,
                               size_t stride, size_t offset);
void adjacency_clear(struct adjacency *adjacency);

static inline uint32_t adjacency_degree(const struct adjacency *adjacency, uint32_t block) {
  return adjacency->first[block + 1] - adjacency->first[block];
}

/* Visit the index NAME of each of BLOCK's edges, in ascending order. */
#define FOR_EACH_ADJACENT(name, adjacency, block)                                                  \
  for (uint32_t name, name##_at = (adjacency)->first[block],                                       \
                      name##_end = (adjacency)->first[(block) + 1];                                \
       name##_at < name##_end && (name = (adjacency)->edges[name##_at], 1); name##_at++)

#endif
