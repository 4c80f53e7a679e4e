#include "profile/inline/plan.h"

#include "profile/inline/routes.h"

/* A base's entries depend on its callers' counts and so, through recursion, on its own.  They start
   from its contexts, which is close, and need few rounds. */
enum { SETTLING_ROUNDS = 4 };

static struct clone *clone_new(const struct inline_plan *plan, const struct graph_node *node) {
  struct clone *clone = g_new0(struct clone, 1);
  clone->node = node;
  clone->frames = g_new0(struct frame_share, node->frame_count);
  clone->calls = g_new0(struct clone_call, node->site_count);
  for (uint32_t i = 0; i < node->frame_count; i++)
    if (node->frames[i].function)
      clone->frames[i].whole =
          g_hash_table_lookup(plan->routes->whole, node->frames[i].function->name);
  return clone;
}

static void forget_contexts(struct clone *clone, void *data G_GNUC_UNUSED) {
  for (uint32_t i = 0; i < clone->node->frame_count; i++) {
    g_clear_pointer(&clone->frames[i].owned_sum, context_free);
    clone->frames[i].contexts = NULL;
  }
}

static void clone_free(struct clone *clone) {
  for (uint32_t i = 0; i < clone->node->site_count; i++)
    if (clone->calls[i].callee)
      clone_free(clone->calls[i].callee);
  forget_contexts(clone, NULL);
  g_free(clone->frames);
  g_free(clone->calls);
  g_free(clone);
}

struct inline_plan *inline_plan_new(const struct call_graph *graph, const struct profile *rebased,
                                    const struct profile *flat, GHashTable *aliases) {
  struct inline_plan *plan = g_new(struct inline_plan, 1);
  *plan = (struct inline_plan){graph, g_new(struct clone *, graph->node_count),
                               routes_new(graph, rebased, flat, aliases), profile_summary(flat)};
  for (uint32_t i = 0; i < graph->node_count; i++)
    plan->bases[i] = clone_new(plan, graph->nodes[i]);
  return plan;
}

void inline_plan_free(struct inline_plan *plan) {
  for (uint32_t i = 0; i < plan->graph->node_count; i++)
    clone_free(plan->bases[i]);
  g_free(plan->bases);
  routes_free(plan->routes);
  g_free(plan);
}

void plan_add_clone(struct inline_plan *plan, struct clone *caller, uint32_t site,
                    enum call_choice choice) {
  struct clone *clone = clone_new(plan, caller->node->sites[site].callee);
  clone->caller = caller;
  clone->site = site;
  caller->calls[site].callee = clone;
  caller->calls[site].choice = choice;
}

void plan_remove_clone(struct clone *caller, uint32_t site) {
  clone_free(caller->calls[site].callee);
  caller->calls[site].callee = NULL;
  caller->calls[site].choice = CHOICE_CALL;
}

static void walk_clone(struct clone *clone, clone_visitor *visit, void *data) {
  visit(clone, data);
  for (uint32_t i = 0; i < clone->node->site_count; i++)
    if (clone->calls[i].callee)
      walk_clone(clone->calls[i].callee, visit, data);
}

void plan_walk(const struct inline_plan *plan, clone_visitor *visit, void *data) {
  for (uint32_t i = 0; i < plan->graph->node_count; i++)
    walk_clone(plan->bases[i], visit, data);
}

static double blend(const struct frame_share *share, uint64_t of_contexts, uint64_t of_whole) {
  return share->scale * (double)of_contexts + share->fill * (double)of_whole;
}

double share_probe_count(const struct frame_share *share, uint32_t probe) {
  const struct location at = probe_location(probe);
  return blend(share, share->scale > 0 ? context_count(share->contexts, at) : 0,
               share->fill > 0 ? context_count(share->whole, at) : 0);
}

double share_branch_count(const struct frame_share *share, uint32_t block, uint32_t edge) {
  return blend(share, share->scale > 0 ? context_branch_count(share->contexts, block, edge) : 0,
               share->fill > 0 ? context_branch_count(share->whole, block, edge) : 0);
}

double share_target_count(const struct frame_share *share, uint32_t probe, const char *target) {
  const struct location at = probe_location(probe);
  return blend(share, share->scale > 0 ? context_target_count(share->contexts, at, target) : 0,
               share->fill > 0 ? context_target_count(share->whole, at, target) : 0);
}

double clone_site_count(const struct clone *clone, uint32_t site) {
  const struct call_site *call = &clone->node->sites[site];
  const struct frame_share *share = &clone->frames[call->frame];
  return call->target ? share_target_count(share, call->probe, call->target)
                      : share_probe_count(share, call->probe);
}

/* Routing */

struct router {
  struct inline_plan *plan;
  GHashTable *sent_to_base; /* A set of contexts. */
};

static void route(struct router *router, struct clone *clone, uint32_t frame,
                  const struct context *context);

static void route_to_base(struct router *router, const struct context *context) {
  if (!g_hash_table_add(router->sent_to_base, (void *)context))
    return;
  const struct inline_plan *plan = router->plan;
  const struct graph_node *node = g_hash_table_lookup(plan->routes->node_of, context->function);
  if (node) {
    route(router, plan->bases[node->uid], 0, context);
    return;
  }
  FOR_EACH_POINTER (const struct context, child, context->children)
    route_to_base(router, child);
}

static void add_context(struct frame_share *share, const struct context *context) {
  if (!share->contexts) {
    share->contexts = context;
    return;
  }
  if (!share->owned_sum) {
    share->owned_sum = context_new(context->function);
    context_add_record(share->owned_sum, share->contexts, 1);
    share->contexts = share->owned_sum;
  }
  context_add_record(share->owned_sum, context, 1);
}

static void route_child(struct router *router, struct clone *clone, uint32_t frame,
                        const struct context *child) {
  uint32_t count;
  const struct route *routes = routes_at(&router->plan->routes->nodes[clone->node->uid], frame,
                                         child->callsite.offset, &count);
  bool is_inlined = false;
  for (const struct route *each = routes; count && each < routes + count && !is_inlined; each++) {
    struct clone *to = each->site == NO_INDEX ? clone : clone->calls[each->site].callee;
    is_inlined = to && each->callee == child->function;
    if (is_inlined)
      route(router, to, each->site == NO_INDEX ? each->frame : 0, child);
  }
  /* A call that left no trace runs nowhere.  Recursion that was folded into a context runs in the
     base, wherever the outermost call does. */
  const uint64_t calls = is_inlined ? context_count(child->parent, child->callsite) : 0;
  if (count && (!is_inlined || child->head > count_add(calls, calls / 16)))
    route_to_base(router, child);
}

static void route(struct router *router, struct clone *clone, uint32_t frame,
                  const struct context *context) {
  add_context(&clone->frames[frame], context);
  FOR_EACH_POINTER (const struct context, child, context->children)
    route_child(router, clone, frame, child);
}

/* Scaling */

/* How often the code of FRAME was entered in CONTEXT. */
static double frame_entries(const struct node_routes *routes, uint32_t frame,
                            const struct context *context) {
  if (!context)
    return 0;
  uint64_t entries = context->head;
  FOR_EACH_ELEMENT (const struct looped_call, call, routes->looped)
    if (call->frame == frame)
      entries = count_subtract(entries, context_count(context, probe_location(call->probe)));
  return (double)MAX(entries, context->total > 0);
}

double clone_entries_at(const struct inline_plan *plan, const struct clone *clone, uint32_t site) {
  enum { NOISE = 2 };
  const uint32_t callee = clone->node->sites[site].callee->uid;
  const struct context *whole = plan->bases[callee]->frames[0].whole;
  const double count = clone_site_count(clone, site);
  return whole ? MIN(count, NOISE * frame_entries(&plan->routes->nodes[callee], 0, whole)) : count;
}

static void scale_frame(const struct node_routes *routes, uint32_t frame, struct frame_share *share,
                        double calls) {
  const double present = frame_entries(routes, frame, share->contexts);
  /* It was running before counting began, as after a fork or a reset. */
  if (present > 0 && share->contexts->head == 0)
    calls = MAX(calls, present);
  share->scale = present > 0 ? MIN(calls / present, 1) : 0;
  const double whole = calls > present ? frame_entries(routes, frame, share->whole) : 0;
  share->fill = whole > 0 ? (calls - present) / whole : 0;
}

/* The calls of a function that one round has found. */
struct calls_found {
  double others;                 /* Those that enter its base, but for the intact ones. */
  double intact, intact_of_base; /* All that are CALL_INTACT, and those without a clone. */
};

struct settling {
  struct inline_plan *plan;
  struct calls_found *calls; /* By uid. */
};

static void add_calls(struct calls_found *found, enum call_kind kind, double count,
                      bool has_clone) {
  if (kind == CALL_INTACT) {
    found->intact += count;
    found->intact_of_base += has_clone ? 0 : count;
  } else if (kind == CALL_INDIRECT) {
    found->others -= has_clone ? count : 0;
  } else {
    found->others += has_clone ? 0 : count;
  }
}

static double base_entries(const struct node_routes *routes, const struct calls_found *found) {
  const double part = found->intact > 0 ? found->intact_of_base / found->intact : 1;
  return routes->outside_entries + found->others + part * routes->intact_entries;
}

static void scale_clone(struct clone *clone, void *data) {
  struct settling *settling = data;
  const struct inline_plan *plan = settling->plan;
  const struct graph_node *node = clone->node;
  const struct node_routes *routes = &plan->routes->nodes[clone->node->uid];
  if (!share_is_known(&clone->frames[0]))
    return; /* Most functions never ran, and their shares stay 0. */
  scale_frame(routes, 0, &clone->frames[0], clone->entries);
  for (uint32_t i = 1; i < node->frame_count; i++) {
    const struct inline_frame *frame = &node->frames[i];
    const double calls = share_probe_count(&clone->frames[frame->parent], frame->callsite.offset);
    scale_frame(routes, i, &clone->frames[i], calls);
    /* GCC found the target of this indirect call, whose entries were taken to come from outside. */
    const struct graph_node *target =
        was_called_indirectly(node, frame)
            ? g_hash_table_lookup(plan->routes->node_of, frame->function)
            : NULL;
    if (target)
      add_calls(&settling->calls[target->uid], CALL_INDIRECT, calls, true);
  }
  if (clone->entries < 1 && clone->frames[0].scale == 1)
    clone->entries = 1;

  for (uint32_t i = 0; i < node->site_count; i++) {
    const struct call_site *site = &node->sites[i];
    const double count = site->callee ? clone_site_count(clone, i) : 0;
    struct clone *callee = clone->calls[i].callee;
    if (callee)
      callee->entries = clone_entries_at(plan, clone, i);
    if (count > 0)
      add_calls(&settling->calls[site->callee->uid], routes->kinds[i], count, callee != NULL);
  }
}

static void settle(struct inline_plan *plan) {
  g_autofree struct calls_found *calls = g_new(struct calls_found, plan->graph->node_count);
  struct settling settling = {plan, calls};
  for (int round = 0; round <= SETTLING_ROUNDS; round++) {
    bool has_moved = !round;
    for (uint32_t i = 0; i < plan->graph->node_count; i++) {
      struct clone *base = plan->bases[i];
      const struct node_routes *routes = &plan->routes->nodes[i];
      const double most = frame_entries(routes, 0, base->frames[0].whole);
      double entries = round ? CLAMP(base_entries(routes, &calls[i]), 0, most) : base->entries;
      if (entries < most * 1e-12)
        entries = 0; /* What rounding left of a difference. */
      has_moved |= entries != base->entries;
      base->entries = entries;
      calls[i] = (struct calls_found){0};
    }
    if (!has_moved)
      return;
    plan_walk(plan, scale_clone, &settling);
  }
}

void plan_distribute(struct inline_plan *plan, bool use_contexts) {
  plan_walk(plan, forget_contexts, NULL);
  g_autoptr(GHashTable) sent_to_base = g_hash_table_new(NULL, NULL);
  struct router router = {plan, sent_to_base};
  FOR_EACH_POINTER (const struct context, root, plan->routes->roots)
    route_to_base(&router, root);

  for (uint32_t i = 0; i < plan->graph->node_count; i++)
    plan->bases[i]->entries =
        frame_entries(&plan->routes->nodes[i], 0, plan->bases[i]->frames[0].contexts);
  if (!use_contexts)
    plan_walk(plan, forget_contexts, NULL);
  settle(plan);
}
