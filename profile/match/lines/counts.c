#include "profile/match/lines/counts.h"

#include "profile/infer/flow.h"

static struct flow_graph unknown_flow(const struct shape *shape) {
  const struct flow_graph graph = {.block_count = shape->block_count,
                                   .edge_count = shape->edge_count,
                                   .blocks = g_new0(struct flow_block, shape->block_count),
                                   .edges = g_new(struct flow_edge, shape->edge_count),
                                   .tolerates_rounding = true};
  for (uint32_t block = 0, edge = 0; block < shape->block_count; block++)
    for (uint32_t i = 0; i < shape->blocks[block].edge_count; i++, edge++)
      graph.edges[edge] = (struct flow_edge){.source = block,
                                             .target = shape->edges[edge].target,
                                             .kind = shape->edges[edge].kind,
                                             .guess = shape->edges[edge].guess};
  return graph;
}

static void clear_flow(struct flow_graph *graph) {
  g_free(graph->blocks);
  g_free(graph->edges);
}

static void observe(struct flow_block *block, uint64_t count) {
  block->count = MAX(block->count, count);
  block->certainty = COUNT_ROUGH;
}

uint64_t *guess_block_counts(const struct shape *shape) {
  struct flow_graph graph = unknown_flow(shape);
  observe(&graph.blocks[0], 1 << 20);
  flow_infer(&graph);
  uint64_t *counts = g_new(uint64_t, shape->block_count);
  for (uint32_t i = 0; i < shape->block_count; i++)
    counts[i] = graph.blocks[i].count;
  clear_flow(&graph);
  return counts;
}

/* RECORD with one line for each offset: the greatest count, and all the targets. */
static struct context *fold_discriminators(const struct context *record) {
  struct context *folded = context_new(record->function);
  FOR_EACH_ELEMENT (const struct location_count, line, record->counts) {
    const struct location offset = probe_location(line->location.offset);
    context_add_count(folded, offset, count_subtract(line->count, context_count(folded, offset)));
  }
  FOR_EACH_ELEMENT (const struct call_target, target, record->targets)
    context_add_target(folded, probe_location(target->location.offset), target->callee,
                       target->count);
  return folded;
}

struct evidence {
  const struct shape *shape;
  const struct context *record; /* Folded. */
  const struct placement *placement;
  enum numbering numbering;
  uint64_t *calls;   /* By today's call: the sum of the targets that it fits. */
  uint32_t *offsets; /* Likewise: where those are, or NO_INDEX if there are none. */
};

/* Calls to one function on one line share its count. */
static void tally_calls(const struct evidence *evidence) {
  const GArray *calls = evidence->placement->calls;
  for (uint32_t i = 0; i < evidence->shape->call_count; i++)
    evidence->offsets[i] = NO_INDEX;
  FOR_EACH_ELEMENT (const struct call_target, target, evidence->record->targets) {
    const uint32_t offset = target->location.offset;
    const struct placed_call *call = find_call(calls, offset, target->callee);
    uint32_t count = 0;
    if (call)
      calls_at(calls, offset, call->callee, &count);
    for (uint32_t i = 0; i < count; i++) {
      uint64_t *sum = &evidence->calls[call[i].call];
      *sum = count_add(*sum, target->count / count);
      evidence->offsets[call[i].call] = offset;
    }
  }
}

static uint64_t call_count(const struct evidence *evidence, uint32_t call) {
  const uint64_t count = context_count(evidence->record, probe_location(evidence->offsets[call]));
  return evidence->numbering == BY_LINE || !count ? evidence->calls[call] : count;
}

static void observe_offsets(const struct evidence *evidence, struct flow_graph *graph,
                            bool missing_is_zero) {
  FOR_EACH_ELEMENT (const struct placed_block, placed, evidence->placement->blocks) {
    const struct location_count *line =
        context_find_count(evidence->record, probe_location(placed->offset));
    if (line || missing_is_zero)
      observe(&graph->blocks[placed->block], line ? line->count : 0);
  }
}

/* In code that has changed, a call that was found by name is surer than an offset. */
static void observe_calls(const struct evidence *evidence, struct flow_graph *graph) {
  const bool is_exact = evidence->placement->state == MATCH_EXACT;
  for (uint32_t i = 0; i < graph->block_count; i++) {
    const struct shape_block *block = &evidence->shape->blocks[i];
    struct flow_block by_calls = {0};
    for (uint32_t call = block->first_call; call < block->first_call + block->call_count; call++)
      if (evidence->offsets[call] != NO_INDEX)
        observe(&by_calls, call_count(evidence, call));
    if (by_calls.count && !(is_exact && graph->blocks[i].count))
      graph->blocks[i] = by_calls;
  }
}

static void observe_record(const struct evidence *evidence, struct flow_graph *graph,
                           uint64_t entries) {
  const enum match_state state = evidence->placement->state;
  /* An optimised build has no code for many lines, but a probe is left out for not running. */
  const bool is_complete = evidence->numbering == BY_OUR_PROBES && state == MATCH_EXACT;
  if (state != MATCH_GIVEN_UP) {
    observe_offsets(evidence, graph, is_complete);
    if (evidence->numbering == BY_LINE && state != MATCH_EXACT && entries)
      graph->blocks[0].count = 0;
    observe_calls(evidence, graph);
  }
  if (!graph->blocks[0].count)
    observe(&graph->blocks[0], MAX(entries, 1));
  for (uint32_t i = 0; is_complete && i < graph->block_count; i++)
    graph->blocks[i].leaks = evidence->shape->blocks[i].call_count;
}

static void add_indirect_targets(struct context *into, const struct evidence *evidence,
                                 struct location probe, uint32_t call, uint64_t count) {
  const uint32_t offset = evidence->offsets[call];
  const struct location location = probe_location(offset);
  uint32_t target_count, sharers;
  const struct call_target *targets = context_targets_at(evidence->record, location, &target_count);
  calls_at(evidence->placement->calls, offset, NULL, &sharers);
  /* The line may have counted calls whose targets the profile does not name. */
  const uint64_t all = MAX(count_multiply(evidence->calls[call], sharers),
                           MIN(context_count(evidence->record, location), count));
  for (uint32_t i = 0; i < target_count; i++) {
    const uint64_t share = count_scale(targets[i].count, count, all);
    if (share && !find_call(evidence->placement->calls, offset, targets[i].callee)->callee)
      context_add_target(into, probe, targets[i].callee, share);
  }
}

static void add_block(struct context *into, const struct evidence *evidence,
                      const struct flow_graph *graph, uint32_t index) {
  const struct shape *shape = evidence->shape;
  const struct shape_block *block = &shape->blocks[index];
  const uint64_t count = graph->blocks[index].count;
  context_add_count(into, probe_location(shape_block_probe(shape, index)), count);
  for (uint32_t call = block->first_call; call < block->first_call + block->call_count; call++) {
    const struct location probe = probe_location(shape_call_probe(index, call));
    context_add_count(into, probe, count);
    if (shape->calls[call].callee)
      context_add_target(into, probe, shape->calls[call].callee, count);
    else if (evidence->offsets[call] != NO_INDEX)
      add_indirect_targets(into, evidence, probe, call, count);
  }
  for (uint32_t edge = block->first_edge; edge < block->first_edge + block->edge_count; edge++)
    if (graph->edges[edge].count && shape_edge_is_critical(shape, index, edge))
      context_add_edge(into, edge, graph->edges[edge].count);
}

void add_foreign_counts(struct context *into, const struct context *record,
                        const struct placement *placement, enum numbering numbering) {
  const struct shape *shape = record->function->shape;
  struct context *folded = fold_discriminators(record);
  g_autofree uint64_t *calls = g_new0(uint64_t, shape->call_count);
  g_autofree uint32_t *offsets = g_new(uint32_t, shape->call_count);
  const struct evidence evidence = {shape, folded, placement, numbering, calls, offsets};
  tally_calls(&evidence);

  struct flow_graph graph = unknown_flow(shape);
  observe_record(&evidence, &graph, record->head);
  flow_infer(&graph);

  for (uint32_t block = 0; block < shape->block_count; block++)
    if (graph.blocks[block].count)
      add_block(into, &evidence, &graph, block);
  into->head = count_add(into->head, graph.blocks[0].count);
  context_sum_total(into);
  clear_flow(&graph);
  context_free(folded);
}
