#include "profile/collect/counters/contexts.h"

#include "profile/collect/counters/placement.h"
#include "profile/model/fold.h"

/* Inlined C++ can have hundreds of thousands of lukewarm contexts, which every compile would pay
   for. */
enum { MANY_CONTEXTS = 1 << 16 };

struct frame_state {
  uint64_t weight; /* Its counts and all below it; at least 1 if it is needed at all. */
  struct context *context;
};

/* A node's scratch has one for each slot, if it has children. */
struct slot_state {
  uint64_t weight; /* Of those. */
  struct frame_state caller;
};

struct placing {
  uint64_t threshold;
  /* For each function, by probe: the weight of the cold contexts that are called from there.  A
     wrapper with many cold callers may be worth its callee's context. */
  GHashTable *cold_calls;
  struct weight_histogram histogram;
};

static struct call_probe site_of(const struct counter_node *node) {
  return counter_map_slot(node->key.parent->key.map, node->key.site);
}

static struct slot_state *slot_of(const struct counter_node *node) {
  struct counter_node *parent = node->key.parent;
  if (!parent->scratch)
    parent->scratch = g_new0(struct slot_state, parent->key.map->slots->len);
  return (struct slot_state *)parent->scratch + node->key.site;
}

static struct frame_state *weigh_frames(const struct counter_node *node, const uint64_t *values) {
  const struct counter_map *map = node->key.map;
  const struct slot_state *slots = node->scratch;
  struct frame_state *frames = g_new0(struct frame_state, map->frames->len);
  FOR_EACH_ELEMENT (const struct mapped_probe, probe, map->probes) {
    uint64_t *weight = &frames[probe->frame].weight;
    *weight = count_add(*weight, values[probe->value]);
  }
  for (uint32_t site = 0; slots && site < map->slots->len; site++) {
    uint64_t *weight = &frames[counter_map_slot(map, site).frame].weight;
    *weight = count_add(*weight, slots[site].weight);
  }
  for (uint32_t i = map->frames->len; i--;) {
    const uint32_t caller = counter_map_frame(map, i)->parent;
    if (caller != NO_INDEX)
      frames[caller].weight = count_add(frames[caller].weight, frames[i].weight);
  }
  return frames;
}

static uint64_t *cold_weight(const struct placing *placing, const struct function *caller,
                             uint32_t probe) {
  uint64_t *weights = g_hash_table_lookup(placing->cold_calls, caller);
  if (!weights) {
    weights = g_new0(uint64_t, shape_probe_count(caller->shape) + 1);
    g_hash_table_insert(placing->cold_calls, (void *)caller, weights);
  }
  return &weights[probe];
}

static void note_call(struct placing *placing, const struct counter_map *caller,
                      struct call_probe site, uint64_t weight) {
  if (!weight)
    return;
  placing->histogram.frames[g_bit_storage(weight)]++;
  if (weight >= placing->threshold)
    return;
  uint64_t *sum = cold_weight(placing, counter_map_frame(caller, site.frame)->function, site.probe);
  *sum = count_add(*sum, weight);
}

/* NODE's children are weighed already. */
static void weigh_node(struct placing *placing, const struct counter_node *node) {
  const struct counter_map *map = node->key.map;
  uint64_t weight = 0;
  if (!node->key.is_link) {
    g_autofree uint64_t *values = derived_values(map, node->counts);
    g_autofree struct frame_state *frames = weigh_frames(node, values);
    for (uint32_t i = 0; i < map->frames->len; i++) {
      const struct inline_frame *frame = counter_map_frame(map, i);
      if (frame->parent == NO_INDEX)
        weight = count_add(weight, frames[i].weight);
      else
        note_call(placing, map, (struct call_probe){frame->parent, frame->callsite.offset},
                  frames[i].weight);
    }
  }
  if (!node->key.parent)
    return;
  note_call(placing, node->key.parent->key.map, site_of(node), weight);
  slot_of(node)->weight = count_add(slot_of(node)->weight, MAX(weight, 1));
}

/* A cold call keeps its caller only where others may join it: under a root, or a cold caller. */
static bool keeps_caller(const struct placing *placing, struct frame_state caller, uint32_t probe,
                         uint64_t weight) {
  return caller.context &&
         (weight >= placing->threshold ||
          ((caller.weight < placing->threshold || !caller.context->parent) &&
           *cold_weight(placing, caller.context->function, probe) >= placing->threshold));
}

/* Recursion folds into the active context of the same function.  CALLER may be NULL. */
static struct context *callee_context(struct context *caller, uint32_t probe,
                                      struct function *callee) {
  uint32_t depth = 1;
  for (struct context *active = caller; active; active = active->parent, depth++)
    if (active->function == callee)
      return active;
  return caller && depth < MAX_CONTEXT_DEPTH ? context_child(caller, probe_location(probe), callee)
                                             : function_root(callee);
}

static void find_contexts(const struct placing *placing, const struct counter_node *node,
                          struct frame_state *frames) {
  const struct counter_map *map = node->key.map;
  for (uint32_t i = 0; i < map->frames->len; i++) {
    if (!frames[i].weight)
      continue;
    const struct inline_frame *frame = counter_map_frame(map, i);
    struct frame_state caller = {0};
    uint32_t probe = frame->callsite.offset;
    if (frame->parent != NO_INDEX) {
      caller = frames[frame->parent];
    } else if (node->key.parent) {
      caller = slot_of(node)->caller;
      probe = site_of(node).probe;
    }
    frames[i].context = callee_context(
        keeps_caller(placing, caller, probe, frames[i].weight) ? caller.context : NULL, probe,
        (struct function *)frame->function);
  }
  struct slot_state *slots = node->scratch;
  for (uint32_t site = 0; slots && site < map->slots->len; site++)
    slots[site].caller = frames[counter_map_slot(map, site).frame];
}

static void add_probe(struct context *context, const struct mapped_probe *probe, uint64_t count) {
  if (probe->is_edge) {
    context_add_edge(context, probe->id, count);
    return;
  }
  context_add_count(context, probe_location(probe->id), count);
  if (probe->callee)
    context_add_target(context, probe_location(probe->id), probe->callee, count);
}

static void add_node(const struct placing *placing, const struct counter_node *node) {
  g_autofree uint64_t *values = derived_values(node->key.map, node->counts);
  g_autofree struct frame_state *frames = weigh_frames(node, values);
  find_contexts(placing, node, frames);
  FOR_EACH_ELEMENT (const struct mapped_probe, probe, node->key.map->probes)
    if (values[probe->value])
      add_probe(frames[probe->frame].context, probe, values[probe->value]);
}

static void add_link(const struct counter_node *link) {
  context_add_target(slot_of(link)->caller.context, probe_location(site_of(link).probe),
                     counter_map_frame(link->key.map, 0)->function->name, link->counts[0]);
}

/* Most light contexts are never made.  Returns the threshold. */
static uint64_t add_nodes(const struct counter_tree *tree, struct weight_range range) {
  g_autoptr(GHashTable) cold_calls = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  struct placing placing = {.threshold = range.most, .cold_calls = cold_calls};
  for (uint32_t i = tree->nodes->len; i--;)
    weigh_node(&placing, tree->nodes->pdata[i]);
  const uint64_t with_room = least_weight_with_room(&placing.histogram, MANY_CONTEXTS);
  placing.threshold = CLAMP(with_room, range.least, range.most);
  FOR_EACH_POINTER (const struct counter_node, node, tree->nodes)
    if (node->key.is_link)
      add_link(node);
    else
      add_node(&placing, node);
  FOR_EACH_POINTER (struct counter_node, node, tree->nodes)
    g_clear_pointer(&node->scratch, g_free);
  return placing.threshold;
}

struct census {
  GHashTable *called;  /* The names of all targets. */
  GHashTable *present; /* The functions that have a context. */
  bool has_counts;
};

static void finish_context(struct context *context, void *data) {
  struct census *census = data;
  g_hash_table_add(census->present, context->function);
  FOR_EACH_ELEMENT (const struct call_target, target, context->targets)
    g_hash_table_add(census->called, (void *)target->callee);
  if (!context->counts->len && !context->edges->len)
    return;
  derive_abnormal_edges(context);
  context->head = context_count(context, probe_location(1));
  context_sum_total(context);
  census->has_counts |= context->total != 0;
}

/* A shared function that was called, yet counted nothing, ran as some library's copy.  It is
   unknown, not cold. */
static void forget_uncounted(struct profile *profile, const struct census *census) {
  g_autoptr(GPtrArray) units = sorted_units(profile->units);
  GHashTableIter functions;
  g_hash_table_iter_init(&functions, profile->functions);
  for (void *member; g_hash_table_iter_next(&functions, &member, NULL);) {
    const struct function *function = member;
    if (function->unit || g_hash_table_contains(census->present, function) ||
        !g_hash_table_contains(census->called, function->name))
      continue;
    FOR_EACH_POINTER (struct unit, unit, units)
      g_hash_table_remove(unit->functions, function);
    g_hash_table_iter_remove(&functions);
  }
}

bool add_counted_contexts(struct profile *profile, const struct counter_tree *tree,
                          struct weight_range range) {
  const uint64_t threshold = add_nodes(tree, range);
  g_autoptr(GHashTable) called = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) present = g_hash_table_new(NULL, NULL);
  struct census census = {called, present, false};
  profile_walk_unordered(profile, finish_context, &census);
  forget_uncounted(profile, &census);
  if (threshold)
    profile_fold_contexts_below(profile, threshold);
  return census.has_counts;
}
