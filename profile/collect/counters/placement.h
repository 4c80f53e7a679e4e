/* Choosing the few arcs of a flow graph to count, and deriving the others from them. */
#ifndef CSSPGO_COLLECT_COUNTERS_PLACEMENT_H
#define CSSPGO_COLLECT_COUNTERS_PLACEMENT_H

#include "profile/collect/counters/raw_unit.h"

/* As much flows into each vertex as out of it, except at vertex 0. */
struct flow_arc {
  uint32_t from, to;
  uint64_t cost;  /* Of a counter here. */
  bool is_wanted; /* Whether its count is of interest. */
  uint32_t
      value; /* Set to its index among the counter map's values; may be NO_INDEX if not wanted. */
};

/* Fill MAP's counters and tree at the least total cost. */
void place_counters(struct counter_map *map, struct flow_arc *arcs, uint32_t arc_count,
                    uint32_t vertex_count);

/* Renumber MAP's counters, which are placed, so that those of the arcs PROMOTED come first and in
   that order. */
void promote_counters(struct counter_map *map, struct flow_arc *arcs, uint32_t arc_count,
                      const uint32_t *promoted, uint32_t promoted_count);

/* A new array of MAP's values, from its COUNTERS.  A process that stopped in the middle of the
   function leaves errors of 1; no value is made negative by them. */
uint64_t *derived_values(const struct counter_map *map, const uint64_t *counters);

/* Add the counts of CONTEXT's critical edges that cannot hold a counter (exceptions and computed
   jumps), as what their two ends have left over. */
void derive_abnormal_edges(struct context *context);

#endif
