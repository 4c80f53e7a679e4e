#include "profile/collect/counter_contexts.h"

#include "profile/collect/counter_placement.h"

/* A node's scratch is an array of these. */
struct frame_state {
  bool is_needed;
  struct context *context;
};

static struct frame_state *frames_of(struct counter_node *node) {
  if (!node->scratch)
    node->scratch = g_new0(struct frame_state, node->key.plan->frames->len);
  return node->scratch;
}

static struct plan_site site_of(const struct counter_node *node) {
  return plan_slot(node->key.parent->key.plan, node->key.site);
}

static struct frame_state *calling_frame(const struct counter_node *node) {
  return &frames_of(node->key.parent)[site_of(node).frame];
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

static void find_needed_frames(const struct counter_plan *plan, const uint64_t *values,
                               struct frame_state *frames) {
  FOR_EACH_ELEMENT (const struct plan_probe, probe, plan->probes)
    frames[probe->frame].is_needed |= values[probe->value] != 0;
  for (uint32_t i = plan->frames->len; i--;)
    if (frames[i].is_needed && plan_frame_at(plan, i)->caller.frame != NO_INDEX)
      frames[plan_frame_at(plan, i)->caller.frame].is_needed = true;
}

static void find_contexts(const struct counter_node *node, struct frame_state *frames) {
  const struct counter_plan *plan = node->key.plan;
  struct context *caller = node->key.parent ? calling_frame(node)->context : NULL;
  const uint32_t probe = node->key.parent ? site_of(node).probe : 0;
  for (uint32_t i = 0; i < plan->frames->len; i++) {
    if (!frames[i].is_needed)
      continue;
    const struct plan_site site = plan_frame_at(plan, i)->caller;
    struct function *function = (struct function *)plan_frame_at(plan, i)->function;
    frames[i].context = site.frame == NO_INDEX
                            ? callee_context(caller, probe, function)
                            : callee_context(frames[site.frame].context, site.probe, function);
  }
}

static void add_probe(struct context *context, const struct plan_probe *probe, uint64_t count) {
  if (probe->is_edge) {
    context_add_edge(context, probe->id, count);
    return;
  }
  context_add_count(context, probe_location(probe->id), count);
  if (probe->callee)
    context_add_target(context, probe_location(probe->id), probe->callee, count);
}

static void add_node(struct counter_node *node) {
  const struct counter_plan *plan = node->key.plan;
  const bool has_children = node->scratch;
  struct frame_state *frames = frames_of(node);
  g_autofree uint64_t *values = g_new(uint64_t, plan_value_count(plan) + 1);
  derive_values(plan, node->counts, values);
  find_needed_frames(plan, values, frames);
  find_contexts(node, frames);
  FOR_EACH_ELEMENT (const struct plan_probe, probe, plan->probes)
    if (values[probe->value])
      add_probe(frames[probe->frame].context, probe, values[probe->value]);
  if (!has_children)
    g_clear_pointer(&node->scratch, g_free);
}

static void add_link(const struct counter_node *link) {
  context_add_target(calling_frame(link)->context, probe_location(site_of(link).probe),
                     plan_frame_at(link->key.plan, 0)->function->name, link->counts[0]);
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
  g_autoptr(GPtrArray) functions = sorted_functions(profile->functions);
  g_autoptr(GPtrArray) units = sorted_units(profile->units);
  FOR_EACH_POINTER (struct function, function, functions) {
    if (function->unit || g_hash_table_contains(census->present, function) ||
        !g_hash_table_contains(census->called, function->name))
      continue;
    FOR_EACH_POINTER (struct unit, unit, units)
      g_hash_table_remove(unit->functions, function);
    g_hash_table_remove(profile->functions, function);
  }
}

bool add_counted_contexts(struct profile *profile, const struct counter_tree *tree) {
  FOR_EACH_POINTER (const struct counter_node, node, tree->nodes)
    if (node->key.parent)
      calling_frame(node)->is_needed = true;
  FOR_EACH_POINTER (struct counter_node, node, tree->nodes)
    if (node->key.is_link)
      add_link(node);
    else
      add_node(node);
  FOR_EACH_POINTER (struct counter_node, node, tree->nodes)
    g_clear_pointer(&node->scratch, g_free);

  g_autoptr(GHashTable) called = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) present = g_hash_table_new(NULL, NULL);
  struct census census = {called, present, false};
  profile_walk(profile, finish_context, &census);
  forget_uncounted(profile, &census);
  return census.has_counts;
}
