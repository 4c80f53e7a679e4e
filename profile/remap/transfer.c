#include "profile/remap/transfer.h"

#include "profile/match/cfg/guesses.h"
#include "profile/remap/offsets.h"

/* How much cooler than the old function's hottest block a guessed loop may be left. */
enum { MAX_COOLING = 4 };
/* A probability that was measured in another place rules nothing out. */
static const float LEAST_BORROWED = 1.0F / 32;

struct reading {
  uint64_t count;
  enum certainty certainty;
};

static struct reading scale_reading(const struct transfer *transfer, uint32_t frame,
                                    const uint64_t *count) {
  const bool exact = transfer->source == SOURCE_COUNTERS;
  if (!count)
    return (struct reading){0, exact ? COUNT_MEASURED : COUNT_UNKNOWN};
  const struct frame_counts *old = &transfer->old[frame];
  const uint64_t head = context_entries(old->context);
  const bool as_is = head == old->entries || !head || !*count;
  return (struct reading){as_is ? *count : MAX(1, count_scale(*count, old->entries, head)),
                          exact ? COUNT_MEASURED : COUNT_ROUGH};
}

static struct reading read_location(const struct transfer *transfer, uint32_t frame,
                                    struct location location) {
  const struct context *context = transfer->old[frame].context;
  const struct location_count *line = context ? context_find_count(context, location) : NULL;
  return scale_reading(transfer, frame, line ? &line->count : NULL);
}

/* GCC copies such a block into its predecessors, or merges it into the caller's next one, so its
   probe is often far out.  The entry says as much. */
static bool is_shared_return(const struct shape_block *block) {
  return block->returns && block->predecessor_count > 1 && !block->call_count;
}

static struct reading read_block(const struct transfer *transfer, uint32_t index) {
  const struct expansion *old = transfer->map->old;
  const struct piece *piece = &old->pieces[index];
  const struct shape_block *block = &old->shape->blocks[index];
  if (transfer->source == SOURCE_SAMPLES && is_shared_return(block))
    return (struct reading){0, COUNT_UNKNOWN};
  const struct reading own = read_location(transfer, piece->frame, piece->location);
  return own.certainty || !block->call_count
             ? own
             : read_location(transfer, piece->frame, old->calls[block->first_call].location);
}

/* EDGE is one of several out of the old block SOURCE. */
static struct reading read_edge(const struct transfer *transfer, uint32_t source, uint32_t edge) {
  const struct expansion *old = transfer->map->old;
  const struct piece *piece = &old->pieces[source];
  const struct shape *shape = expansion_frame(old, piece->frame)->function->shape;
  const uint32_t own =
      shape->blocks[piece->block].first_edge + edge - old->shape->blocks[source].first_edge;
  if (!shape_edge_is_critical(shape, piece->block, own))
    return read_block(transfer, old->shape->edges[edge].target);
  const struct context *context = transfer->old[piece->frame].context;
  const struct edge_count *found = context ? context_find_edge(context, own) : NULL;
  return scale_reading(transfer, piece->frame, found ? &found->count : NULL);
}

/* Whether some runs of an old block ended inside one of its calls. */
static bool did_leak(const struct transfer *transfer, uint32_t index, uint64_t count) {
  const struct expansion *old = transfer->map->old;
  const struct shape_block *block = &old->shape->blocks[index];
  if (!block->call_count || !block->edge_count || transfer->source != SOURCE_COUNTERS)
    return false;
  if (block->edge_count == 1)
    return read_block(transfer, old->shape->edges[block->first_edge].target).count < count;
  for (uint32_t i = 0; i < block->edge_count; i++)
    count = count_subtract(count, read_edge(transfer, index, block->first_edge + i).count);
  return count > 0;
}

/* A block stays at zero because the branches before it do, never by itself: new code may reach it.
 */
static void observe_block(const struct transfer *transfer, uint32_t index,
                          struct flow_graph *graph) {
  const struct location_map *map = transfer->map;
  const struct shape *shape = map->today->shape;
  const struct link link = map->blocks[index];
  const struct reading old =
      link.old != NO_INDEX ? read_block(transfer, link.old) : (struct reading){0};
  const enum certainty if_zero = link.certainty == COUNT_MEASURED ? COUNT_ROUGH : COUNT_UNKNOWN;
  const enum certainty most = old.count ? link.certainty : if_zero;
  graph->blocks[index] = (struct flow_block){old.count, MIN(old.certainty, most),
                                             old.count && did_leak(transfer, link.old, old.count)};

  const struct shape_block *block = &shape->blocks[index];
  for (uint32_t i = block->first_edge; i < block->first_edge + block->edge_count; i++) {
    const struct shape_edge *edge = &shape->edges[i];
    struct flow_edge *flow = &graph->edges[i];
    *flow = (struct flow_edge){.source = index,
                               .target = edge->target,
                               .kind = edge->kind,
                               .guess = edge_guess(shape, block, edge)};
    flow->was_sampled =
        transfer->source == SOURCE_SAMPLES && map->edges[i].certainty == COUNT_MEASURED;
    if (!old.count || block->edge_count == 1 || map->edges[i].old == NO_INDEX)
      continue;
    const struct reading taken = read_edge(transfer, link.old, map->edges[i].old);
    flow->count = taken.count;
    flow->certainty = MIN(taken.certainty, map->edges[i].certainty);
    if (taken.certainty && !flow->certainty)
      flow->guess = MAX(LEAST_BORROWED, (float)((double)taken.count / (double)old.count));
  }
}

/* Where later probes read low, a path to abort would be the cheapest outlet for the surplus.  GCC
   merges such paths, so many have no probe. */
static void close_dead_ends(const struct location_map *map, struct flow_graph *graph) {
  const struct shape *shape = map->today->shape;
  bool returns = false;
  for (uint32_t i = 0; i < shape->block_count; i++)
    returns |= shape->blocks[i].returns;
  for (uint32_t i = 1; returns && i < shape->block_count; i++)
    if (!shape->blocks[i].edge_count && !shape->blocks[i].returns &&
        map->blocks[i].certainty == COUNT_MEASURED)
      graph->blocks[i].certainty = COUNT_FIRM;
}

static void observe(const struct transfer *transfer, struct flow_graph *graph) {
  for (uint32_t block = 0; block < graph->block_count; block++)
    observe_block(transfer, block, graph);
  if (transfer->map->anchors) {
    observe_offsets(transfer->map, transfer->old[0].context, graph);
    return;
  }
  if (transfer->source == SOURCE_SAMPLES)
    close_dead_ends(transfer->map, graph);
  struct flow_block *entry = &graph->blocks[0];
  const uint64_t entries = transfer->old[0].entries, expected = MAX(entries, transfer->calls);
  if (transfer->source == SOURCE_COUNTERS)
    *entry = (struct flow_block){entries, COUNT_MEASURED, entry->leaks};
  else if (expected && !entry->count)
    *entry = (struct flow_block){expected, COUNT_ROUGH, false};
}

static uint64_t old_peak(const struct transfer *transfer) {
  const struct context *context = transfer->old[0].context;
  const uint64_t peak = context ? context_peak(context) : 0;
  return context ? scale_reading(transfer, 0, &peak).count : 0;
}

/* A rewritten loop would be guessed at a few trips, and so be optimised for size.  If the function
   has lost its heat, return the block that most likely has it now. */
static uint32_t find_cooled_loop(const struct flow_graph *graph, uint64_t peak) {
  uint32_t hottest = 0;
  for (uint32_t i = 1; i < graph->block_count; i++)
    if (graph->blocks[i].count > graph->blocks[hottest].count)
      hottest = i;
  const struct flow_block *block = &graph->blocks[hottest];
  return hottest && !block->certainty && block->count < peak / MAX_COOLING ? hottest : NO_INDEX;
}

static void infer(const struct transfer *transfer, struct flow_graph *graph) {
  observe(transfer, graph);
  flow_infer(graph);
  const uint64_t peak = old_peak(transfer);
  const uint32_t loop = find_cooled_loop(graph, peak);
  if (loop == NO_INDEX || transfer->map->blocks[loop].certainty == COUNT_MEASURED)
    return;
  observe(transfer, graph);
  graph->blocks[loop] = (struct flow_block){peak, COUNT_ROUGH, false};
  flow_infer(graph);
}

void transfer_targets(struct context *into, struct location site, uint64_t count,
                      const struct context *from, struct location location, GHashTable *renames) {
  uint32_t target_count;
  const struct call_target *targets = context_targets_at(from, location, &target_count);
  const uint64_t was = context_count(from, location);
  for (uint32_t i = 0; i < target_count; i++) {
    const char *renamed = g_hash_table_lookup(renames, targets[i].callee);
    context_add_target(into, site, renamed ? renamed : targets[i].callee,
                       was ? count_scale(targets[i].count, count, was) : targets[i].count);
  }
}

static void write_call(const struct transfer *transfer, uint32_t call, uint64_t count,
                       struct context *into) {
  const struct location_map *map = transfer->map;
  const struct location site = map->today->calls[call].location;
  const char *callee = map->today->shape->calls[call].callee;
  const uint32_t targets = into->targets->len;
  context_add_count(into, site, count);
  if (map->old_calls[call] != NO_INDEX) {
    const struct call_origin *old = &map->old->calls[map->old_calls[call]];
    const struct context *from = transfer->old[map->old->pieces[old->block].frame].context;
    if (from)
      transfer_targets(into, site, count, from, old->location, transfer->renames);
  }
  if (callee && into->targets->len == targets)
    context_add_target(into, site, callee, count);
}

static void write_piece(const struct transfer *transfer, const struct flow_graph *graph,
                        uint32_t index, struct context *into) {
  const struct expansion *today = transfer->map->today;
  const struct piece *piece = &today->pieces[index];
  const struct shape_block *block = &today->shape->blocks[index];
  const uint64_t count = graph->blocks[index].count;
  if (piece->is_first)
    context_add_count(into, piece->location, count);
  for (uint32_t i = 0; i < block->call_count; i++)
    write_call(transfer, block->first_call + i, count, into);
  if (!piece->is_last) {
    const uint32_t callee = today->pieces[today->shape->edges[block->first_edge].target].frame;
    const struct inline_frame *frame = expansion_frame(today, callee);
    context_add_count(into, frame->callsite, count);
    context_add_target(into, frame->callsite, frame->function->name, count);
    return;
  }
  const struct shape *own = into->function->shape;
  for (uint32_t i = 0; i < own->blocks[piece->block].edge_count; i++) {
    const uint32_t edge = own->blocks[piece->block].first_edge + i;
    const uint64_t taken = graph->edges[block->first_edge + i].count;
    if (taken && shape_edge_is_critical(own, piece->block, edge))
      context_add_edge(into, edge, taken);
  }
}

GPtrArray *transfer_counts(const struct transfer *transfer) {
  const struct expansion *today = transfer->map->today;
  const struct shape *shape = today->shape;
  g_autofree struct flow_block *blocks = g_new(struct flow_block, shape->block_count);
  g_autofree struct flow_edge *edges = g_new(struct flow_edge, shape->edge_count);
  struct flow_graph graph = {shape->block_count, shape->edge_count, blocks, edges,
                             transfer->map->anchors != NULL};
  infer(transfer, &graph);

  GPtrArray *contexts = g_ptr_array_new_full(today->frames->len, (GDestroyNotify)context_free);
  FOR_EACH_ELEMENT (const struct inline_frame, frame, today->frames) {
    const uint32_t first = today->first_blocks[contexts->len];
    const uint64_t head = blocks[first].count;
    struct context *context = head ? context_new((struct function *)frame->function) : NULL;
    for (uint32_t i = first;
         context && i < shape->block_count && today->pieces[i].frame == contexts->len; i++)
      if (blocks[i].count)
        write_piece(transfer, &graph, i, context);
    if (context && transfer->map->anchors)
      add_indirect_targets(transfer->map, transfer->old[0].context, transfer->renames, context);
    if (context) {
      context->head = head;
      context_sum_total(context);
    }
    g_ptr_array_add(contexts, context);
  }
  return contexts;
}
