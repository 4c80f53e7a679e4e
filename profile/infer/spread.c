/* Spreading flow over the free blocks by the guesses.  Loops are scaled as Wu and Larus do, inner
   ones first, by the chance of coming back to their header. */
#include "profile/infer/state.h"

#include <stdlib.h>

static const double MAX_CHANCE_OF_LOOPING = 0.99;
/* Bounds the work on irreducible code, where loops overlap without nesting. */
enum { LOOP_VISITS_PER_BLOCK = 32 };

struct free_block {
  uint32_t discovered; /* From 1, in the order of a depth-first search. */
  uint32_t position;   /* In the reverse of the order in which that search left them. */
  uint32_t next_edge;
  uint32_t loop; /* The last header whose body it was found in, plus 1. */
  double trips;  /* Executions for each entry from outside. */
  double chance; /* Executions for each trip of that loop. */
};

struct spreader {
  struct flow_state *state;
  struct free_block *blocks;
  uint32_t *order; /* By position; the free blocks are at its end. */
  uint32_t *stack;
  uint32_t first_position, discoveries;
};

static bool joins_free_blocks(const struct flow_state *state, uint32_t edge) {
  const struct flow_edge *e = &state->graph->edges[edge];
  return !state->edges[edge].fixed && !state->blocks[e->source].fixed &&
         !state->blocks[e->target].fixed;
}

static bool goes_back(const struct spreader *spreader, uint32_t edge) {
  const struct flow_edge *e = &spreader->state->graph->edges[edge];
  return joins_free_blocks(spreader->state, edge) &&
         spreader->blocks[e->target].position <= spreader->blocks[e->source].position;
}

static void search_from(struct spreader *spreader, uint32_t root) {
  const struct flow_state *state = spreader->state;
  spreader->stack[0] = root;
  spreader->blocks[root].discovered = ++spreader->discoveries;
  for (uint32_t depth = 1; depth;) {
    const uint32_t index = spreader->stack[depth - 1];
    struct free_block *block = &spreader->blocks[index];
    if (block->next_edge == adjacency_degree(&state->out, index)) {
      block->position = --spreader->first_position;
      spreader->order[block->position] = index;
      depth--;
      continue;
    }
    const uint32_t edge = state->out.edges[state->out.first[index] + block->next_edge++];
    const uint32_t target = state->graph->edges[edge].target;
    if (joins_free_blocks(state, edge) && !spreader->blocks[target].discovered) {
      spreader->blocks[target].discovered = ++spreader->discoveries;
      spreader->stack[depth++] = target;
    }
  }
}

/* Each search starts where flow enters the free blocks, so that a loop is found at its header. */
static void order_free_blocks(struct spreader *spreader) {
  const struct flow_state *state = spreader->state;
  if (!state->blocks[0].fixed)
    search_from(spreader, 0);
  for (uint32_t edge = 0; edge < state->graph->edge_count; edge++) {
    const uint32_t target = state->graph->edges[edge].target;
    if (!state->blocks[target].fixed && !joins_free_blocks(state, edge) &&
        !spreader->blocks[target].discovered)
      search_from(spreader, target);
  }
}

/* Put the sorted positions of the blocks of HEADER's loop on the stack, and return how many. */
static uint32_t gather_loop(struct spreader *spreader, uint32_t header) {
  const struct flow_state *state = spreader->state;
  struct free_block *top = &spreader->blocks[header];
  top->loop = header + 1;
  spreader->stack[0] = top->position;
  uint32_t size = 1;
  for (uint32_t i = 0; i < size; i++)
    FOR_EACH_ADJACENT (edge, &state->in, spreader->order[spreader->stack[i]]) {
      struct free_block *source = &spreader->blocks[state->graph->edges[edge].source];
      if (joins_free_blocks(state, edge) && source->loop != top->loop &&
          source->discovered > top->discovered && source->position > top->position) {
        source->loop = top->loop;
        spreader->stack[size++] = source->position;
      }
    }
  qsort(spreader->stack, size, sizeof *spreader->stack, uint32_compare);
  return size;
}

/* The chance of getting from the header of LOOP to BLOCK along its back edges, or its others. */
static double chance_of_arriving(const struct spreader *spreader, uint32_t loop, uint32_t block,
                                 bool back) {
  const struct flow_state *state = spreader->state;
  double chance = 0;
  FOR_EACH_ADJACENT (edge, &state->in, block) {
    const struct free_block *source = &spreader->blocks[state->graph->edges[edge].source];
    if (source->loop == loop && joins_free_blocks(state, edge) && goes_back(spreader, edge) == back)
      chance += source->chance * state->edges[edge].probability;
  }
  return chance;
}

static void estimate_trips(struct spreader *spreader) {
  const uint32_t block_count = spreader->state->graph->block_count;
  int64_t visits_left = (int64_t)LOOP_VISITS_PER_BLOCK * block_count;
  for (uint32_t position = block_count; position-- > spreader->first_position;) {
    const uint32_t header = spreader->order[position];
    const uint32_t size = visits_left > 0 ? gather_loop(spreader, header) : 0;
    visits_left -= size;
    spreader->blocks[header].chance = 1;
    for (uint32_t i = 1; i < size; i++) {
      const uint32_t index = spreader->order[spreader->stack[i]];
      struct free_block *block = &spreader->blocks[index];
      block->chance = block->trips * chance_of_arriving(spreader, header + 1, index, false);
    }
    const double looping = chance_of_arriving(spreader, header + 1, header, true);
    spreader->blocks[header].trips = 1 / (1 - MIN(looping, MAX_CHANCE_OF_LOOPING));
  }
}

/* Share what the fixed edges leave of BLOCK's count among its free ones, to the last unit. */
static void share_out(struct flow_state *state, uint32_t block) {
  uint64_t rest = state->graph->blocks[block].count;
  double total = 0, so_far = 0;
  FOR_EACH_ADJACENT (edge, &state->out, block) {
    if (state->edges[edge].fixed)
      rest = count_subtract(rest, state->graph->edges[edge].count);
    else
      total += state->edges[edge].probability;
  }
  uint64_t given = 0;
  FOR_EACH_ADJACENT (edge, &state->out, block) {
    if (state->edges[edge].fixed)
      continue;
    so_far += state->edges[edge].probability;
    const uint64_t due = total > 0 ? (uint64_t)((double)rest * (so_far / total) + 0.5) : 0;
    state->graph->edges[edge].count = MIN(due, rest) - given;
    given = MIN(due, rest);
  }
}

static void fill_block(struct spreader *spreader, uint32_t block) {
  struct flow_state *state = spreader->state;
  uint64_t entering = 0;
  FOR_EACH_ADJACENT (edge, &state->in, block)
    if (!goes_back(spreader, edge))
      entering += state->graph->edges[edge].count;
  const double count = (double)entering * spreader->blocks[block].trips + 0.5;
  state->graph->blocks[block].count = (uint64_t)MIN(count, (double)state->max_count);
  share_out(state, block);
}

void flow_spread(struct flow_state *state) {
  const uint32_t block_count = state->graph->block_count;
  bool any_free = false;
  for (uint32_t block = 0; block < block_count; block++) {
    if (state->blocks[block].fixed)
      share_out(state, block);
    else
      any_free = true;
  }
  if (!any_free)
    return;

  g_autofree struct free_block *blocks = g_new0(struct free_block, block_count);
  g_autofree uint32_t *order = g_new(uint32_t, block_count);
  g_autofree uint32_t *stack = g_new(uint32_t, block_count);
  struct spreader spreader = {state, blocks, order, stack, block_count, 0};
  order_free_blocks(&spreader);
  estimate_trips(&spreader);
  for (uint32_t position = spreader.first_position; position < block_count; position++)
    fill_block(&spreader, order[position]);
}
