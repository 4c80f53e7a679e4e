/* Counts that follow from conservation alone. */
#include "profile/infer/state.h"

/* The edges on one side of a block. */
struct side {
  uint64_t fixed_sum;
  uint32_t free_count;
};

struct pending {
  struct side in, out;
  bool queued;
};

struct deduction {
  struct flow_state *state;
  struct pending *blocks;
  uint32_t *queue; /* A ring with room for every block. */
  uint32_t next, length;
};

static void enqueue(struct deduction *deduction, uint32_t block) {
  if (deduction->blocks[block].queued)
    return;
  deduction->blocks[block].queued = true;
  const uint32_t at = deduction->next + deduction->length++;
  deduction->queue[at % deduction->state->graph->block_count] = block;
}

static void fix_edge(struct deduction *deduction, uint32_t index, uint64_t count) {
  struct flow_edge *edge = &deduction->state->graph->edges[index];
  edge->count = count;
  deduction->state->edges[index].fixed = true;
  struct side *ends[] = {&deduction->blocks[edge->source].out, &deduction->blocks[edge->target].in};
  for (size_t i = 0; i < G_N_ELEMENTS(ends); i++) {
    ends[i]->fixed_sum += count;
    ends[i]->free_count--;
  }
  enqueue(deduction, edge->source);
  enqueue(deduction, edge->target);
}

/* What is left of the block's count goes to its last free edge, or there is none for any. */
static void deduce_side(struct deduction *deduction, uint32_t block, const struct side *side,
                        const struct adjacency *edges, bool may_leak) {
  const uint64_t rest =
      count_subtract(deduction->state->graph->blocks[block].count, side->fixed_sum);
  if (!side->free_count || (rest && (side->free_count > 1 || may_leak)))
    return;
  FOR_EACH_ADJACENT (edge, edges, block)
    if (!deduction->state->edges[edge].fixed)
      fix_edge(deduction, edge, rest);
}

static void deduce_block(struct deduction *deduction, uint32_t block) {
  struct flow_state *state = deduction->state;
  const struct pending *pending = &deduction->blocks[block];
  const bool drains = state->blocks[block].drains;
  if (!state->blocks[block].fixed) {
    const bool from_in = block && !pending->in.free_count;
    if (!from_in && (drains || pending->out.free_count))
      return;
    const uint64_t count = from_in ? pending->in.fixed_sum : pending->out.fixed_sum;
    state->graph->blocks[block].count = MIN(count, state->max_count);
    state->blocks[block].fixed = true;
  }
  deduce_side(deduction, block, &pending->in, &state->in, false);
  deduce_side(deduction, block, &pending->out, &state->out, drains);
}

void flow_deduce(struct flow_state *state) {
  const struct flow_graph *graph = state->graph;
  g_autofree struct pending *blocks = g_new0(struct pending, graph->block_count);
  g_autofree uint32_t *queue = g_new(uint32_t, graph->block_count);
  struct deduction deduction = {.state = state, .blocks = blocks, .queue = queue};
  for (uint32_t block = 0; block < graph->block_count; block++) {
    blocks[block].in.free_count = adjacency_degree(&state->in, block);
    blocks[block].out.free_count = adjacency_degree(&state->out, block);
    enqueue(&deduction, block);
  }
  for (uint32_t edge = 0; edge < graph->edge_count; edge++)
    if (state->edges[edge].fixed)
      fix_edge(&deduction, edge, graph->edges[edge].count);
  while (deduction.length) {
    const uint32_t block = queue[deduction.next];
    deduction.next = (deduction.next + 1) % graph->block_count;
    deduction.length--;
    blocks[block].queued = false;
    deduce_block(&deduction, block);
  }
}
