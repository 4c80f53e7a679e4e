/* Flow inference in two rounds.  The first finds the balanced flow nearest to the known counts.
   That starves new branches, since the old counts leave nothing for them, so the second gives each
   a share and takes it thinly from its neighbours. */
#include "profile/infer/flow.h"

#include "profile/infer/circulation.h"
#include "profile/infer/state.h"

#include <string.h>

/* A starved branch gets this part of its guess, and a known count gives up at most this part of
   itself.  That keeps code in a hot place hot, at little cost if it is really a dead guard. */
enum { SHARE_DIVISOR = 16 };

/* What a unit of change costs.  The gaps are so wide that each outweighs any path of the last. */
enum {
  COST_GUESS = 1,
  COST_SLACK = 1 << 8,
  COST_SHARE = 1 << 16, /* Also of a leak and of an exception. */
  COST_ROUGH = 1 << 24,
  COST_MEASURED = 1 << 26,
  COST_ENTRY = 1 << 30,
};

static void mark_reachable(struct flow_state *state, uint32_t *stack) {
  stack[0] = 0;
  state->blocks[0].reachable = true;
  for (uint32_t depth = 1; depth;) {
    const uint32_t block = stack[--depth];
    FOR_EACH_ADJACENT (edge, &state->out, block) {
      const uint32_t target = state->graph->edges[edge].target;
      if (!state->blocks[target].reachable) {
        state->blocks[target].reachable = true;
        stack[depth++] = target;
      }
    }
  }
}

static bool measured_zero(enum certainty certainty, uint64_t count) {
  return certainty == COUNT_MEASURED && !count;
}

/* An unknown block whose every outgoing edge was measured as never taken did not run either. */
static void mark_never_ran(struct flow_state *state, uint32_t *stack) {
  const struct flow_graph *graph = state->graph;
  g_autofree uint32_t *live_edges = g_new0(uint32_t, graph->block_count);
  for (const struct flow_edge *edge = graph->edges; edge < graph->edges + graph->edge_count; edge++)
    live_edges[edge->source] += !measured_zero(edge->certainty, edge->count);
  uint32_t depth = 0;
  for (uint32_t i = 0; i < graph->block_count; i++) {
    const struct flow_block *block = &graph->blocks[i];
    state->blocks[i].never_ran = measured_zero(block->certainty, block->count);
    if (!block->certainty && !live_edges[i] && adjacency_degree(&state->out, i))
      stack[depth++] = i;
  }
  while (depth) {
    const uint32_t block = stack[--depth];
    state->blocks[block].never_ran = true;
    FOR_EACH_ADJACENT (index, &state->in, block) {
      const struct flow_edge *edge = &graph->edges[index];
      if (!measured_zero(edge->certainty, edge->count) && !--live_edges[edge->source] &&
          !graph->blocks[edge->source].certainty)
        stack[depth++] = edge->source;
    }
  }
}

static double edge_weight(const struct flow_edge *edge, uint32_t siblings) {
  const double least = 1e-6;
  return edge->kind == BRANCH_EXCEPTION ? 0
         : edge->guess >= 0             ? MAX(edge->guess, least)
                                        : 1.0 / siblings;
}

static void normalise_guesses(struct flow_state *state, uint32_t block) {
  const struct flow_edge *edges = state->graph->edges;
  const uint32_t degree = adjacency_degree(&state->out, block);
  double total = 0;
  FOR_EACH_ADJACENT (edge, &state->out, block)
    total += edge_weight(&edges[edge], degree);
  FOR_EACH_ADJACENT (edge, &state->out, block)
    state->edges[edge].probability =
        (float)(total > 0 ? edge_weight(&edges[edge], degree) / total : 1.0 / degree);
}

/* Fix the known counts, and those of dead code at zero; clear the others. */
static void prepare(struct flow_state *state) {
  struct flow_graph *graph = state->graph;
  g_autofree uint32_t *stack = g_new(uint32_t, graph->block_count);
  mark_reachable(state, stack);
  for (uint32_t i = 0; i < graph->block_count; i++) {
    struct flow_block *block = &graph->blocks[i];
    struct block_state *ours = &state->blocks[i];
    block->count = block->certainty && ours->reachable ? block->count : 0;
    ours->fixed = block->certainty || !ours->reachable;
    ours->drains = block->leaks || !adjacency_degree(&state->out, i);
    normalise_guesses(state, i);
  }
  for (uint32_t i = 0; i < graph->edge_count; i++) {
    struct flow_edge *edge = &graph->edges[i];
    const bool reachable = state->blocks[edge->source].reachable;
    edge->count = edge->certainty && reachable ? edge->count : 0;
    state->edges[i].fixed = edge->certainty || !reachable;
  }
  mark_never_ran(state, stack);
}

static bool is_balanced(const struct flow_state *state, bool roughly) {
  for (uint32_t block = 0; block < state->graph->block_count; block++) {
    const uint64_t count = state->graph->blocks[block].count;
    const uint64_t in = block ? flow_sum(state, &state->in, block) : count;
    const uint64_t out = flow_sum(state, &state->out, block);
    const uint32_t degree =
        adjacency_degree(&state->in, block) + adjacency_degree(&state->out, block);
    const uint64_t error = roughly ? degree + count / 1000 : 0;
    if (in > count + error || count > in + error || out > count + error ||
        (count > out + error && !state->blocks[block].drains) || (out && !count))
      return false;
  }
  return true;
}

/* Whether nothing measured speaks against taking EDGE, a branch to or from unknown code. */
static bool deserves_share(const struct flow_state *state, uint32_t index) {
  const struct flow_edge *edge = &state->graph->edges[index];
  const struct flow_block *source = &state->graph->blocks[edge->source];
  const struct flow_block *target = &state->graph->blocks[edge->target];
  return !edge->certainty && !edge->was_sampled && flow_edge_is_open(state, index) &&
         adjacency_degree(&state->out, edge->source) > 1 &&
         (!target->certainty || (!source->certainty && target->count));
}

static uint64_t edge_share(const struct flow_state *state, uint32_t edge) {
  if (!deserves_share(state, edge))
    return 0;
  const uint64_t source = state->graph->blocks[state->graph->edges[edge].source].count;
  const uint64_t share =
      (uint64_t)((double)source * state->edges[edge].probability / SHARE_DIVISOR);
  return MAX(share, source >= SHARE_DIVISOR);
}

static bool leaves_code_unreached(const struct flow_state *state) {
  const struct flow_graph *graph = state->graph;
  for (uint32_t i = 0; i < graph->edge_count; i++)
    if (graph->blocks[graph->edges[i].source].count &&
        !graph->blocks[graph->edges[i].target].count && flow_edge_is_open(state, i))
      return true;
  return false;
}

static struct arc count_arc(uint32_t from, uint32_t to, uint64_t count, enum certainty certainty,
                            bool with_slack) {
  const int64_t target = (int64_t)count;
  struct arc arc = {.from = from, .to = to, .low = target, .target = target, .high = target};
  if (certainty) {
    arc.far_cost = certainty == COUNT_ROUGH ? COST_ROUGH : COST_MEASURED;
    arc.near_cost = COST_SLACK;
    arc.low -= with_slack ? target / SHARE_DIVISOR : 0;
    arc.high += with_slack ? target / SHARE_DIVISOR : 0;
  }
  return arc;
}

/* A block is two nodes, 2 * INDEX and the next, joined by an arc that carries its count. */
static struct arc block_arc(const struct flow_state *state, uint32_t index, bool with_slack) {
  const struct flow_block *block = &state->graph->blocks[index];
  struct arc arc =
      count_arc(2 * index, 2 * index + 1, block->count, block->certainty, with_slack && index);
  if (index == 0 && block->certainty == COUNT_MEASURED)
    arc.far_cost = COST_ENTRY;
  else if (index == 0 && with_slack)
    arc.far_cost = COST_ROUGH;
  return arc;
}

static struct arc edge_arc(const struct flow_state *state, uint32_t index, bool with_slack) {
  const struct flow_edge *edge = &state->graph->edges[index];
  struct arc arc =
      count_arc(2 * edge->source + 1, 2 * edge->target, edge->count, edge->certainty, with_slack);
  if (edge->certainty)
    return arc;
  if (edge->kind == BRANCH_EXCEPTION) {
    arc.far_cost = COST_SHARE;
    return arc;
  }
  const uint64_t odds = (uint64_t)(1 / state->edges[index].probability);
  arc.near_cost = (int64_t)COST_GUESS * g_bit_storage(odds);
  arc.far_cost = COST_SHARE;
  arc.low = with_slack ? (int64_t)MIN(edge->count, edge_share(state, index)) : 0;
  arc.high = INT64_MAX;
  return arc;
}

/* Move the counts to the cheapest balanced flow.  If that takes too long, return false and leave
   them as far as they got. */
static bool solve(struct flow_state *state, bool with_slack) {
  struct flow_graph *graph = state->graph;
  const uint32_t outside = 2 * graph->block_count;
  g_autofree struct arc *arcs = g_new(struct arc, outside + graph->edge_count + 1);
  struct arc *end = arcs;
  for (uint32_t i = 0; i < graph->block_count; i++)
    *end++ = block_arc(state, i, with_slack);
  for (uint32_t i = 0; i < graph->edge_count; i++)
    if (state->blocks[graph->edges[i].source].reachable)
      *end++ = edge_arc(state, i, with_slack);
  *end++ = count_arc(outside, 0, graph->blocks[0].count, COUNT_UNKNOWN, false);
  for (uint32_t i = 0; i < graph->block_count; i++) {
    if (!state->blocks[i].drains)
      continue;
    const uint64_t leak = count_subtract(graph->blocks[i].count, flow_sum(state, &state->out, i));
    struct arc *arc = end++;
    *arc = count_arc(2 * i + 1, outside, leak, COUNT_UNKNOWN, false);
    if (adjacency_degree(&state->out, i)) {
      arc->low = arc->target = arc->high = with_slack ? arc->target : 0;
      arc->far_cost = COST_SHARE;
    }
  }

  const bool solved = circulation_solve(arcs, end - arcs, outside + 1);
  const struct arc *arc = arcs;
  for (uint32_t i = 0; i < graph->block_count; i++)
    graph->blocks[i].count = arc++->flow;
  for (uint32_t i = 0; i < graph->edge_count; i++)
    if (state->blocks[graph->edges[i].source].reachable)
      graph->edges[i].count = arc++->flow;
  return solved;
}

static bool has_starved_branch(const struct flow_state *state) {
  for (uint32_t edge = 0; edge < state->graph->edge_count; edge++)
    if (!state->graph->edges[edge].count && edge_share(state, edge))
      return true;
  return false;
}

static bool has_free_branch(const struct flow_state *state) {
  for (uint32_t block = 0; block < state->graph->block_count; block++)
    if (!state->blocks[block].fixed && adjacency_degree(&state->out, block) > 1)
      return true;
  return false;
}

/* Keep what the counts decided, give a share to the starved branches, and guess anew behind them.
 */
static void respread(struct flow_state *state) {
  struct flow_graph *graph = state->graph;
  for (uint32_t i = 0; i < graph->block_count; i++) {
    struct block_state *block = &state->blocks[i];
    block->fixed = i == 0 || graph->blocks[i].certainty || !block->reachable ||
                   (block->fixed && graph->blocks[i].count);
  }
  for (uint32_t i = 0; i < graph->edge_count; i++) {
    struct flow_edge *edge = &graph->edges[i];
    const bool was_decided = state->edges[i].fixed;
    const uint64_t share = edge->count ? 0 : edge_share(state, i);
    state->edges[i].fixed = edge->certainty || state->blocks[edge->source].fixed ||
                            !flow_edge_is_open(state, i) || (was_decided && (edge->count || share));
    edge->count += share;
  }
  flow_spread(state);
}

static void share_fairly(struct flow_state *state) {
  struct flow_graph *graph = state->graph;
  const size_t block_bytes = graph->block_count * sizeof *graph->blocks;
  const size_t edge_bytes = graph->edge_count * sizeof *graph->edges;
  g_autofree struct flow_block *blocks = g_memdup2(graph->blocks, block_bytes);
  g_autofree struct flow_edge *edges = g_memdup2(graph->edges, edge_bytes);
  respread(state);
  if (is_balanced(state, false) || solve(state, true))
    return;
  /* A half-finished attempt could send a loop's share out through the entry. */
  memcpy(graph->blocks, blocks, block_bytes);
  memcpy(graph->edges, edges, edge_bytes);
}

static void infer(struct flow_state *state) {
  prepare(state);
  flow_deduce(state);
  flow_spread(state);
  if (state->graph->tolerates_rounding && is_balanced(state, true) && !leaves_code_unreached(state))
    return;
  flow_drain_traps(state);
  const bool agreed = is_balanced(state, false);
  const bool solved = agreed || solve(state, false);
  if (!solved)
    flow_force_balance(state);
  else if (has_starved_branch(state) || (!agreed && has_free_branch(state)))
    share_fairly(state);
  flow_reach_all(state);
}

static uint64_t largest_count(const struct flow_graph *graph) {
  uint64_t largest = 0;
  for (uint32_t i = 0; i < graph->block_count; i++)
    largest = MAX(largest, graph->blocks[i].certainty ? graph->blocks[i].count : 0);
  for (uint32_t i = 0; i < graph->edge_count; i++)
    largest = MAX(largest, graph->edges[i].certainty ? graph->edges[i].count : 0);
  return largest;
}

static uint64_t rescaled(uint64_t count, uint64_t multiplier, uint64_t divisor) {
  return count ? MAX(1, count_scale(count, multiplier, divisor)) : 0;
}

static void rescale(struct flow_graph *graph, uint64_t multiplier, uint64_t divisor) {
  if (multiplier == divisor)
    return;
  for (uint32_t i = 0; i < graph->block_count; i++)
    graph->blocks[i].count = rescaled(graph->blocks[i].count, multiplier, divisor);
  for (uint32_t i = 0; i < graph->edge_count; i++)
    graph->edges[i].count = rescaled(graph->edges[i].count, multiplier, divisor);
}

static struct adjacency edges_by(const struct flow_graph *graph, size_t end) {
  return adjacency_new(graph->block_count, graph->edges, graph->edge_count, sizeof *graph->edges,
                       end);
}

void flow_infer(struct flow_graph *graph) {
  g_autofree struct block_state *blocks = g_new0(struct block_state, graph->block_count);
  g_autofree struct edge_state *edges = g_new0(struct edge_state, graph->edge_count);
  struct flow_state state = {
      .graph = graph,
      .in = edges_by(graph, offsetof(struct flow_edge, target)),
      .out = edges_by(graph, offsetof(struct flow_edge, source)),
      .blocks = blocks,
      .edges = edges,
      .max_count = (UINT64_MAX >> 4) / ((uint64_t)graph->block_count + graph->edge_count),
  };
  const uint64_t unit = 1 + largest_count(graph) / state.max_count;
  rescale(graph, 1, unit);
  infer(&state);
  rescale(graph, unit, 1);
  adjacency_clear(&state.in);
  adjacency_clear(&state.out);
}
