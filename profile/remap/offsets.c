#include "profile/remap/offsets.h"

struct context *fold_discriminators(const struct context *record) {
  struct context *folded = context_new(record->function);
  FOR_EACH_ELEMENT (const struct location_count, line, record->counts) {
    const struct location offset = probe_location(line->location.offset);
    context_add_count(folded, offset, count_subtract(line->count, context_count(folded, offset)));
  }
  FOR_EACH_ELEMENT (const struct call_target, target, record->targets)
    context_add_target(folded, probe_location(target->location.offset), target->callee,
                       target->count);
  folded->head = record->head;
  return folded;
}

static void observe(struct flow_block *block, uint64_t count) {
  block->count = MAX(block->count, count);
  block->certainty = COUNT_ROUGH;
}

/* The sum of the targets that CALL fits, which the calls like it on its line share. */
static uint64_t target_sum(const GArray *anchors, const struct context *folded,
                           const struct anchor *call) {
  const struct location location = probe_location(call->offset);
  if (call->callee)
    return context_target_count(folded, location, call->callee);
  uint32_t count;
  const struct call_target *targets = context_targets_at(folded, location, &count);
  uint64_t sum = 0;
  for (uint32_t i = 0; i < count; i++)
    if (!find_call(anchors, call->offset, targets[i].callee)->callee)
      sum = count_add(sum, targets[i].count);
  return sum;
}

static uint64_t call_count(const struct location_map *map, const struct context *folded,
                           const struct anchor *call) {
  uint32_t sharers;
  calls_at(map->anchors, call->offset, call->callee, &sharers);
  const uint64_t sum = target_sum(map->anchors, folded, call);
  const uint64_t own =
      sum && map->numbering != BY_LINE ? context_count(folded, probe_location(call->offset)) : 0;
  return own ? own : sum / sharers;
}

void observe_offsets(const struct location_map *map, const struct context *folded,
                     struct flow_graph *graph) {
  /* An optimised build has no code for many lines, but a probe is left out for not running. */
  const bool is_complete = map->numbering == BY_OUR_PROBES && map->is_exact;
  g_autofree uint64_t *by_calls = g_new0(uint64_t, graph->block_count);
  FOR_EACH_ELEMENT (const struct anchor, anchor, map->anchors) {
    const struct location_count *line = context_find_count(folded, probe_location(anchor->offset));
    if (anchor_is_call(anchor)) {
      uint64_t *most = &by_calls[map->today->calls[anchor->call].block];
      *most = MAX(*most, call_count(map, folded, anchor));
    } else if (line || is_complete) {
      observe(&graph->blocks[anchor->block], line ? line->count : 0);
    }
  }
  if (map->numbering == BY_LINE && !map->is_exact && folded->head)
    graph->blocks[0].count = 0;
  for (uint32_t i = 0; i < graph->block_count; i++) {
    struct flow_block *block = &graph->blocks[i];
    /* A call that was found by name is surer than an offset in code that has changed, and than a
       line, which the optimiser lends to code from other blocks. */
    if (by_calls[i] && (map->numbering == BY_LINE || !map->is_exact || !block->count))
      *block = (struct flow_block){by_calls[i], COUNT_ROUGH, false};
    block->leaks = is_complete && map->today->shape->blocks[i].call_count;
  }
  if (!graph->blocks[0].count)
    observe(&graph->blocks[0], MAX(folded->head, 1));
}

void add_indirect_targets(const struct location_map *map, const struct context *folded,
                          GHashTable *renames, struct context *into) {
  FOR_EACH_ELEMENT (const struct anchor, call, map->anchors) {
    if (!anchor_is_call(call) || call->callee)
      continue;
    const struct location probe = map->today->calls[call->call].location,
                          old = probe_location(call->offset);
    const uint64_t count = context_count(into, probe);
    /* The line may have counted calls whose targets the profile does not name. */
    const uint64_t all =
        MAX(target_sum(map->anchors, folded, call), MIN(context_count(folded, old), count));
    uint32_t target_count;
    const struct call_target *targets = context_targets_at(folded, old, &target_count);
    for (uint32_t i = 0; i < target_count; i++) {
      const uint64_t share = count_scale(targets[i].count, count, all);
      const char *renamed = g_hash_table_lookup(renames, targets[i].callee);
      if (share && !find_call(map->anchors, call->offset, targets[i].callee)->callee)
        context_add_target(into, probe, renamed ? renamed : targets[i].callee, share);
    }
  }
}
