/* Adding flow along spanning trees, which is never the cheapest way but always a quick one. */
#include "profile/infer/state.h"

/* Each round can open a path through measured zeros, behind which more blocks may have run. */
enum { MAX_ROUNDS = 8 };

/* Which edges a route may use.  Each admits those before it, and earlier ones are preferred. */
enum road { ROAD_NONE, ROAD_TAKEN, ROAD_OPEN, ROAD_ANY };

struct stop {
  enum road road; /* The worst on its route. */
  uint32_t edge;  /* The first of its route; NO_INDEX at a root. */
};

/* For each block, a route back to the entry or on to where flow may end. */
struct routes {
  struct stop *stops;
  uint32_t *order; /* The blocks that have one, roots first. */
  uint32_t length;
};

static void clear_routes(struct routes *routes) {
  g_free(routes->stops);
  g_free(routes->order);
}

static void add_stop(struct routes *routes, uint32_t block, enum road road, uint32_t edge) {
  routes->stops[block] = (struct stop){road, edge};
  routes->order[routes->length++] = block;
}

static enum road road_of(const struct flow_state *state, uint32_t edge) {
  return state->graph->edges[edge].count  ? ROAD_TAKEN
         : flow_edge_is_open(state, edge) ? ROAD_OPEN
                                          : ROAD_ANY;
}

static struct routes find_routes(const struct flow_state *state, bool from_entry) {
  const struct flow_graph *graph = state->graph;
  struct routes routes = {g_new0(struct stop, graph->block_count),
                          g_new(uint32_t, graph->block_count), 0};
  for (enum road road = ROAD_TAKEN; road <= ROAD_ANY; road++) {
    for (uint32_t block = 0; block < graph->block_count; block++) {
      const bool is_root = from_entry ? block == 0
                                      : state->blocks[block].drains &&
                                            (road > ROAD_TAKEN || graph->blocks[block].count) &&
                                            (road > ROAD_OPEN || !state->blocks[block].never_ran);
      if (is_root && !routes.stops[block].road)
        add_stop(&routes, block, road, NO_INDEX);
    }
    for (uint32_t i = 0; i < routes.length; i++)
      FOR_EACH_ADJACENT (edge, from_entry ? &state->out : &state->in, routes.order[i]) {
        const uint32_t next = from_entry ? graph->edges[edge].target : graph->edges[edge].source;
        if (!routes.stops[next].road && road_of(state, edge) <= road)
          add_stop(&routes, next, road, edge);
      }
  }
  return routes;
}

void flow_drain_traps(struct flow_state *state) {
  struct routes exits = find_routes(state, false);
  for (uint32_t block = 0; block < state->graph->block_count; block++)
    state->blocks[block].drains |= !exits.stops[block].road;
  clear_routes(&exits);
}

static uint64_t entering(const struct flow_state *state, uint32_t block) {
  return block ? flow_sum(state, &state->in, block) : state->graph->blocks[0].count;
}

/* A surplus travels first, since it often meets a lack on its way. */
static void balance_along(struct flow_state *state, const struct routes *entries,
                          const struct routes *exits) {
  struct flow_graph *graph = state->graph;
  for (uint32_t i = exits->length; i--;) {
    const uint32_t block = exits->order[i];
    if (!state->blocks[block].drains)
      graph->edges[exits->stops[block].edge].count +=
          count_subtract(entering(state, block), flow_sum(state, &state->out, block));
  }
  for (uint32_t i = entries->length; i--;) {
    const uint32_t block = entries->order[i];
    const uint64_t in = entering(state, block), out = flow_sum(state, &state->out, block);
    graph->blocks[block].count = MAX(in, out);
    if (block)
      graph->edges[entries->stops[block].edge].count += count_subtract(out, in);
  }
}

void flow_force_balance(struct flow_state *state) {
  struct routes entries = find_routes(state, true), exits = find_routes(state, false);
  balance_along(state, &entries, &exits);
  clear_routes(&entries);
  clear_routes(&exits);
}

static bool reach_once(struct flow_state *state) {
  struct flow_graph *graph = state->graph;
  struct routes entries = find_routes(state, true), exits = {0};
  for (uint32_t i = 1; i < entries.length; i++) {
    const uint32_t block = entries.order[i];
    const struct stop *stop = &entries.stops[block];
    const bool may_have_run = stop->road == ROAD_OPEN && graph->blocks[0].count;
    if (graph->edges[stop->edge].count || !(may_have_run || graph->blocks[block].count))
      continue;
    if (!exits.stops)
      exits = find_routes(state, false);
    graph->edges[stop->edge].count = 1;
  }
  const bool changed = exits.stops;
  if (changed)
    balance_along(state, &entries, &exits);
  clear_routes(&entries);
  clear_routes(&exits);
  return changed;
}

void flow_reach_all(struct flow_state *state) {
  for (int round = 0; round < MAX_ROUNDS; round++)
    if (!reach_once(state))
      return;
}
