#include "profile/match/match.h"

#include "profile/match/cfg/blocks.h"
#include "profile/match/cfg/guesses.h"
#include "profile/match/functions/renames.h"
#include "profile/match/shapeless.h"

/* The share of a function's executions that must lie in recognised blocks: for its counts to be
   used at all, and for a callee that still exists to count as folded into it. */
static const double LEAST_RECOGNISED = 0.2, LEAST_FOLDED = 0.5;
/* Code that moved between functions has other operands, and is often known by its place alone. */
static const double CREDIT_FOR_PLACE = 0.5;

struct expanding {
  const struct matching *matching;
  GHashTable *called_today;
};

/* A straight line without calls has nothing to pair but its entry count. */
static bool has_blocks_to_pair(const struct shape *shape) {
  return shape->call_count || shape->edge_count >= shape->block_count || shape->block_count > 2;
}

static const struct function *choose_new_callee(const struct function *caller G_GNUC_UNUSED,
                                                struct location site G_GNUC_UNUSED,
                                                const char *callee, void *data) {
  const struct expanding *expanding = data;
  const struct ir_function *ir = g_hash_table_lookup(expanding->matching->ir_named, callee);
  return ir && !ir_record(ir) && has_blocks_to_pair(ir->function->shape) ? ir->function : NULL;
}

static const struct function *choose_vanished_callee(const struct function *caller,
                                                     struct location site, const char *callee,
                                                     void *data) {
  const struct expanding *expanding = data;
  const struct matching *matching = expanding->matching;
  const struct record *record = g_hash_table_lookup(matching->record_named, callee);
  if (!record ||
      g_hash_table_contains(expanding->called_today, matching_today_name(matching, callee)))
    return NULL;
  return context_count(matching_record(matching, caller)->flat, site) ? record->function : NULL;
}

static void rename_callees(const struct matching *matching, struct shape *shape) {
  for (uint32_t i = 0; i < shape->call_count; i++)
    shape->calls[i].callee = matching_today_name(matching, shape->calls[i].callee);
}

static struct location_map *map_by_shapes(const struct matching *matching,
                                          const struct ir_function *ir) {
  g_autoptr(GHashTable) called = g_hash_table_new(NULL, NULL);
  struct expanding expanding = {matching, called};
  struct expansion *today = expand_function(ir->function, choose_new_callee, &expanding);
  for (uint32_t i = 0; i < today->shape->call_count; i++)
    g_hash_table_add(called, (void *)today->shape->calls[i].callee);
  struct expansion *old =
      expand_function(ir_record(ir)->function, choose_vanished_callee, &expanding);
  rename_callees(matching, old->shape);
  struct location_map *map = location_map_new(today, old);
  link_by_shapes(map);
  return map;
}

static uint64_t old_count(const struct matching *matching, const struct expansion *old,
                          uint32_t frame, struct location location) {
  const struct record *record = matching_record(matching, expansion_frame(old, frame)->function);
  return context_count(record->flat, location);
}

/* What became of one old frame, by its function's summed counts. */
struct frame_weight {
  uint64_t kept;             /* Samples that reach a block. */
  double weight, recognised; /* Executions of blocks that do something. */
};

/* By old block, how surely its count reaches today's code. */
static enum certainty *find_kept_blocks(const struct location_map *map) {
  const struct shape *today = map->today->shape, *old = map->old->shape;
  enum certainty *kept = g_new0(enum certainty, old->block_count);
  for (uint32_t i = 0; i < today->edge_count; i++)
    if (map->edges[i].old != NO_INDEX)
      kept[old->edges[map->edges[i].old].target] = COUNT_ROUGH;
  for (uint32_t i = 0; i < old->call_count; i++)
    if (map->today_calls[i] != NO_INDEX)
      kept[map->old->calls[i].block] = COUNT_MEASURED;
  for (const struct link *link = map->blocks; link < map->blocks + today->block_count; link++)
    if (link->old != NO_INDEX)
      kept[link->old] = MAX(kept[link->old], MAX(link->certainty, COUNT_ROUGH));
  kept[0] = MAX(kept[0], COUNT_ROUGH);
  return kept;
}

static struct frame_weight *weigh_frames(const struct matching *matching,
                                         const struct location_map *map) {
  const struct expansion *old = map->old;
  struct frame_weight *weights = g_new0(struct frame_weight, old->frames->len);
  g_autofree enum certainty *kept = find_kept_blocks(map);
  for (uint32_t i = 0; i < old->shape->block_count; i++) {
    const struct piece *piece = &old->pieces[i];
    const struct shape_block *block = &old->shape->blocks[i];
    struct frame_weight *frame = &weights[piece->frame];
    const uint64_t count = old_count(matching, old, piece->frame, piece->location);
    const bool is_idle = block_is_empty(block) || (block->returns && !block->call_count);
    frame->weight += is_idle ? 0 : (double)count;
    const bool is_placed =
        kept[i] && i != old->first_blocks[piece->frame] && location_map_is_expanded(map);
    const double credit = kept[i] == COUNT_MEASURED ? 1 : is_placed ? CREDIT_FOR_PLACE : 0;
    frame->recognised += is_idle ? 0 : credit * (double)count;
    if (piece->is_first && (kept[i] || (is_idle && !block->edge_count)))
      frame->kept = count_add(frame->kept, count);
    for (uint32_t call = block->first_call; kept[i] && call < block->first_call + block->call_count;
         call++)
      frame->kept =
          count_add(frame->kept, old_count(matching, old, piece->frame, old->calls[call].location));
  }
  return weights;
}

/* Nothing is risked on a function without branches. */
static bool is_too_poor(const struct location_map *map, const struct frame_weight *weights) {
  const struct shape *today = map->today->shape;
  bool branches = false;
  for (uint32_t i = 0; i < today->block_count; i++)
    branches |= today->blocks[i].test_hash != 0;
  for (uint32_t i = 0; i < map->old->frames->len; i++)
    if (weights[i].recognised >= LEAST_RECOGNISED * weights[i].weight &&
        (i == 0 || weights[i].weight > 0))
      return false;
  return branches;
}

static void add_old_call(GArray *anchors, const struct shape *old, uint32_t probe) {
  const uint32_t call = shape_find_probe(old, probe).call;
  g_array_append_vals(anchors,
                      &(struct anchor){probe, NO_INDEX, call, old->calls[call].callee, 0, 0}, 1);
}

/* Today's calls at their old locations and under their old names. */
static GArray *linked_calls(const struct location_map *map) {
  const struct expansion *old = map->old;
  const struct shape *own = expansion_frame(old, 0)->function->shape;
  GArray *calls = anchors_new();
  for (uint32_t i = 0; i < old->shape->call_count; i++)
    if (map->today_calls[i] != NO_INDEX && old->pieces[old->calls[i].block].frame == 0)
      add_old_call(calls, own, old->calls[i].location.offset);
  for (uint32_t i = 1; i < old->frames->len; i++) {
    const struct inline_frame *frame = expansion_frame(old, i);
    if (frame->parent == 0 && map->absorbs[i])
      add_old_call(calls, own, frame->callsite.offset);
  }
  return calls;
}

static void absorb_frames(const struct matching *matching, struct ir_function *ir,
                          struct frame_weight *weights) {
  struct location_map *map = ir->map;
  const struct expansion *old = map->old;
  for (uint32_t i = old->frames->len; i-- > 1;) {
    const struct inline_frame *frame = expansion_frame(old, i);
    struct record *record = matching_record(matching, frame->function);
    const double needed = record->ir ? LEAST_FOLDED : LEAST_RECOGNISED;
    map->absorbs[i] |= weights[i].weight > 0 && weights[i].recognised >= needed * weights[i].weight;
    if (!map->absorbs[i])
      continue;
    map->absorbs[frame->parent] = true;
    weights[frame->parent].kept = count_add(
        weights[frame->parent].kept, old_count(matching, old, frame->parent, frame->callsite));
    if (!record->ir) {
      record->host = record->host ? record->host : ir;
      record->kept = MAX(record->kept, weights[i].kept);
    }
  }
}

/* The versions of a function are taken to fare as the first does. */
static void keep_samples(const struct ir_function *ir, uint64_t kept) {
  const uint64_t total = ir_record(ir)->flat->total;
  FOR_EACH_POINTER (struct record, record, ir->records)
    record->kept =
        total ? count_scale(record->flat->total, MIN(kept, total), total) : record->flat->total;
}

static void match_by_shapes(const struct matching *matching, struct ir_function *ir) {
  ir->map = map_by_shapes(matching, ir);
  ir->hit_size_limit = ir->map->hit_size_limit;
  g_autofree struct frame_weight *weights = weigh_frames(matching, ir->map);
  ir->given_up = is_too_poor(ir->map, weights);
  if (ir->given_up) {
    location_map_free(ir->map);
    ir->map = location_map_between(ir->function, ir_record(ir)->function);
  } else {
    absorb_frames(matching, ir, weights);
    borrow_guesses(ir->map);
    doubt_new_calls(ir->map);
  }
  keep_samples(ir, ir->given_up ? ir_record(ir)->flat->head : weights[0].kept);
  ir->moved = linked_calls(ir->map);
}

static void match_by_calls(const struct matching *matching, struct ir_function *ir,
                           enum matcher matcher) {
  g_autoptr(GArray) calls = profiled_calls(ir_record(ir)->flat, false);
  ir->moved = match_anchors(ir->anchors, calls, matcher, &ir->hit_size_limit);
  ir->map = location_map_between(ir->function, ir_record(ir)->function);
  link_by_anchors(ir->map, ir->moved);
  g_autofree struct frame_weight *weights = weigh_frames(matching, ir->map);
  keep_samples(ir, weights[0].kept);
}

static bool only_callees_were_renamed(const struct matching *matching,
                                      const struct ir_function *ir) {
  const struct shape *today = ir->function->shape, *old = ir_record(ir)->function->shape;
  if (!shapes_have_same_outline(today, old))
    return false;
  for (uint32_t i = 0; i < today->call_count; i++)
    if (today->calls[i].callee != matching_today_name(matching, old->calls[i].callee))
      return false;
  return true;
}

/* Exact counts are copied; sampled ones still need inference. */
static void match_identically(const struct matching *matching, struct ir_function *ir) {
  const struct record *record = ir_record(ir);
  keep_samples(ir, record->flat->total);
  if (!ir->unchanged)
    ir->moved = shape_anchors(record->function->shape);
  if (matching->profile->source != SOURCE_COUNTERS) {
    ir->map = location_map_between(ir->function, ir_record(ir)->function);
    link_identically(ir->map);
  }
}

static bool has_contexts(const struct ir_function *ir) {
  FOR_EACH_POINTER (const struct record, record, ir->records)
    if (record->has_contexts)
      return true;
  return false;
}

static void match_locations(const struct matching *matching, struct ir_function *ir,
                            enum matcher matcher) {
  ir->given_up = !ir->unchanged && matcher == MATCHER_NONE;
  if (!has_contexts(ir))
    return;
  if (matching->lines) {
    match_by_offsets(matching, ir, matcher);
    return;
  }
  if (!ir->unchanged)
    ir->anchors = shape_anchors(ir->function->shape);
  if (ir->given_up)
    ir->moved = g_array_ref(ir->anchors);
  else if (ir->unchanged || (matcher == MATCHER_SHAPE && only_callees_were_renamed(matching, ir)))
    match_identically(matching, ir);
  else if (matcher == MATCHER_SHAPE)
    match_by_shapes(matching, ir);
  else
    match_by_calls(matching, ir, matcher);
}

struct matching *match_profile(const struct profile *profile, const struct unit *unit,
                               const struct match_options *options) {
  struct matching *matching = matching_new(profile, unit);
  if (matching->lines)
    find_numbering(matching->lines, options->probe_order);
  FOR_EACH_POINTER (const struct ir_function, ir, matching->ir_functions)
    matching->has_changed |= !ir->unchanged;
  if (matching->has_changed && options->matcher == MATCHER_SHAPE)
    follow_renames(matching, options->is_whole_program);
  if (options->all_versions)
    matching_pair_all_versions(matching);
  FOR_EACH_POINTER (struct ir_function, ir, matching->with_versions)
    if (ir_record(ir))
      match_locations(matching, ir, options->matcher);
  return matching;
}
