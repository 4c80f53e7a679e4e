/* What the steps of flow inference share.  They work on the graph's counts in place. */
#ifndef CSSPGO_INFER_STATE_H
#define CSSPGO_INFER_STATE_H

#include "profile/infer/adjacency.h"
#include "profile/infer/flow.h"

struct block_state {
  bool fixed;     /* Its count is not for the guesses to decide. */
  bool reachable; /* From the entry. */
  bool never_ran; /* By measurement, its own or that of all its outgoing edges. */
  bool drains;    /* Flow may end here. */
};

struct edge_state {
  bool fixed;
  float probability; /* The guess, made to add up with its siblings'. */
};

struct flow_state {
  struct flow_graph *graph;
  struct adjacency in, out;
  struct block_state *blocks;
  struct edge_state *edges;
  uint64_t max_count; /* Below which no sum of counts overflows. */
};

/* Whether flow may be sent along EDGE without evidence that it was taken. */
static inline bool flow_edge_is_open(const struct flow_state *state, uint32_t edge) {
  const struct flow_edge *e = &state->graph->edges[edge];
  return e->kind != BRANCH_EXCEPTION && e->guess != 0 &&
         (e->count || e->certainty != COUNT_MEASURED) && !state->blocks[e->target].never_ran;
}

static inline uint64_t flow_sum(const struct flow_state *state, const struct adjacency *side,
                                uint32_t block) {
  uint64_t sum = 0;
  FOR_EACH_ADJACENT (edge, side, block)
    sum += state->graph->edges[edge].count;
  return sum;
}

/* Fix every count that the fixed ones imply. */
void flow_deduce(struct flow_state *state);

/* Give each count that is not fixed what the guesses make of the flow from upstream. */
void flow_spread(struct flow_state *state);

/* Mark the blocks of endless loops as draining. */
void flow_drain_traps(struct flow_state *state);

/* Balance every block in linear time, by adding flow from the entry and towards the exits. */
void flow_force_balance(struct flow_state *state);

/* In a balanced graph, give at least 1 to each block that may have run, and connect every loop that
   ran to the entry. */
void flow_reach_all(struct flow_state *state);

#endif
