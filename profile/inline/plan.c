#include "profile/inline/plan.h"

#include "profile/inline/routes.h"

/* A base's entries depend on its callers' counts and so, through recursion, on its own.  They start
   from its contexts, which is close, and need few rounds. */
enum { SETTLING_ROUNDS = 4 };

static struct copy *copy_new(const struct copies *copies, uint32_t index) {
  const struct body *body = &copies->bodies[index];
  struct copy *copy = g_new0(struct copy, 1);
  copy->body = index;
  copy->frames = g_new0(struct frame_share, body->frame_count);
  copy->calls = g_new0(struct copy_call, body->site_count);
  for (uint32_t i = 0; i < body->frame_count; i++)
    if (body->frames[i].function)
      copy->frames[i].whole =
          g_hash_table_lookup(copies->routes->whole, body->frames[i].function->name);
  return copy;
}

static void forget_contexts(struct copy *copy, void *data) {
  const struct copies *copies = data;
  for (uint32_t i = 0; i < copies->bodies[copy->body].frame_count; i++) {
    g_clear_pointer(&copy->frames[i].owned_sum, context_free);
    copy->frames[i].contexts = NULL;
  }
}

static void copy_free(struct copies *copies, struct copy *copy) {
  for (uint32_t i = 0; i < copies->bodies[copy->body].site_count; i++)
    if (copy->calls[i].callee)
      copy_free(copies, copy->calls[i].callee);
  forget_contexts(copy, copies);
  g_free(copy->frames);
  g_free(copy->calls);
  g_free(copy);
}

struct copies *copies_new(const struct profile *rebased, const struct profile *flat,
                          GHashTable *aliases, const struct body *bodies, uint32_t body_count) {
  struct copies *copies = g_new0(struct copies, 1);
  copies->bodies = bodies;
  copies->body_count = body_count;
  copies->routes = routes_new(rebased, flat, aliases, bodies, body_count);
  copies->bases = g_new(struct copy *, body_count);
  for (uint32_t i = 0; i < body_count; i++)
    copies->bases[i] = copy_new(copies, i);
  return copies;
}

void copies_free(struct copies *copies) {
  for (uint32_t i = 0; i < copies->body_count; i++)
    copy_free(copies, copies->bases[i]);
  g_free(copies->bases);
  routes_free(copies->routes);
  g_free(copies);
}

void copies_add(struct copies *copies, struct copy *caller, uint32_t site,
                enum call_choice choice) {
  struct copy *copy = copy_new(copies, copies->bodies[caller->body].sites[site].callee);
  copy->caller = caller;
  copy->site = site;
  caller->calls[site].callee = copy;
  caller->calls[site].choice = choice;
}

void copies_remove(struct copies *copies, struct copy *caller, uint32_t site) {
  copy_free(copies, caller->calls[site].callee);
  caller->calls[site].callee = NULL;
  caller->calls[site].choice = CHOICE_CALL;
}

static void walk_copy(const struct copies *copies, struct copy *copy, copy_visitor *visit,
                      void *data) {
  visit(copy, data);
  for (uint32_t i = 0; i < copies->bodies[copy->body].site_count; i++)
    if (copy->calls[i].callee)
      walk_copy(copies, copy->calls[i].callee, visit, data);
}

void copies_walk(const struct copies *copies, copy_visitor *visit, void *data) {
  for (uint32_t i = 0; i < copies->body_count; i++)
    walk_copy(copies, copies->bases[i], visit, data);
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

double copy_site_count(const struct copies *copies, const struct copy *copy, uint32_t site) {
  const struct body_site *call = &copies->bodies[copy->body].sites[site];
  const struct frame_share *share = &copy->frames[call->frame];
  return call->target ? share_target_count(share, call->probe, call->target)
                      : share_probe_count(share, call->probe);
}

/* Routing */

struct router {
  struct copies *copies;
  GHashTable *sent_to_base; /* A set of contexts. */
};

static void route(struct router *router, struct copy *copy, uint32_t frame,
                  const struct context *context);

static void route_to_base(struct router *router, const struct context *context) {
  if (!g_hash_table_add(router->sent_to_base, (void *)context))
    return;
  const struct copies *copies = router->copies;
  const uint32_t body =
      GPOINTER_TO_UINT(g_hash_table_lookup(copies->routes->body_of, context->function));
  if (body) {
    route(router, copies->bases[body - 1], 0, context);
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

static void route_child(struct router *router, struct copy *copy, uint32_t frame,
                        const struct context *child) {
  uint32_t count;
  const struct route *routes =
      routes_at(&router->copies->routes->bodies[copy->body], frame, child->callsite.offset, &count);
  bool is_inlined = false;
  for (const struct route *way = routes; count && way < routes + count && !is_inlined; way++) {
    struct copy *to = way->site == NO_INDEX ? copy : copy->calls[way->site].callee;
    is_inlined = to && way->callee == child->function;
    if (is_inlined)
      route(router, to, way->site == NO_INDEX ? way->frame : 0, child);
  }
  /* A call that left no trace runs nowhere.  Recursion that was folded into a context runs in the
     base, wherever the outermost call does. */
  const uint64_t calls = is_inlined ? context_count(child->parent, child->callsite) : 0;
  if (count && (!is_inlined || child->head > count_add(calls, calls / 16)))
    route_to_base(router, child);
}

static void route(struct router *router, struct copy *copy, uint32_t frame,
                  const struct context *context) {
  add_context(&copy->frames[frame], context);
  FOR_EACH_POINTER (const struct context, child, context->children)
    route_child(router, copy, frame, child);
}

/* Scaling */

/* How often the code of FRAME was entered in CONTEXT. */
static double frame_entries(const struct body_routes *routes, uint32_t frame,
                            const struct context *context) {
  if (!context)
    return 0;
  uint64_t entries = context->head;
  FOR_EACH_ELEMENT (const struct looped_call, call, routes->looped)
    if (call->frame == frame)
      entries = count_subtract(entries, context_count(context, probe_location(call->probe)));
  return (double)MAX(entries, context->total > 0);
}

static void scale_frame(const struct body_routes *routes, uint32_t frame, struct frame_share *share,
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
  double intact, intact_of_base; /* All that are CALL_INTACT, and those without a copy. */
};

struct settling {
  struct copies *copies;
  struct calls_found *calls; /* By body. */
};

static void add_calls(struct calls_found *found, enum call_kind kind, double count, bool has_copy) {
  if (kind == CALL_INTACT) {
    found->intact += count;
    found->intact_of_base += has_copy ? 0 : count;
  } else if (kind == CALL_INDIRECT) {
    found->others -= has_copy ? count : 0;
  } else {
    found->others += has_copy ? 0 : count;
  }
}

static double base_entries(const struct body_routes *routes, const struct calls_found *found) {
  const double part = found->intact > 0 ? found->intact_of_base / found->intact : 1;
  return routes->outside_entries + found->others + part * routes->intact_entries;
}

static void scale_copy(struct copy *copy, void *data) {
  struct settling *settling = data;
  const struct copies *copies = settling->copies;
  const struct body *body = &copies->bodies[copy->body];
  const struct body_routes *routes = &copies->routes->bodies[copy->body];
  if (!share_is_known(&copy->frames[0]))
    return; /* Most functions never ran, and their shares stay 0. */
  scale_frame(routes, 0, &copy->frames[0], copy->entries);
  for (uint32_t i = 1; i < body->frame_count; i++) {
    const struct body_frame *frame = &body->frames[i];
    scale_frame(routes, i, &copy->frames[i],
                share_probe_count(&copy->frames[frame->parent], frame->probe));
  }
  if (copy->entries < 1 && copy->frames[0].scale == 1)
    copy->entries = 1;

  for (uint32_t i = 0; i < body->site_count; i++) {
    const struct body_site *site = &body->sites[i];
    const double count = site->callee == NO_INDEX ? 0 : copy_site_count(copies, copy, i);
    struct copy *callee = copy->calls[i].callee;
    if (callee)
      callee->entries = count;
    if (count > 0)
      add_calls(&settling->calls[site->callee], routes->kinds[i], count, callee != NULL);
  }
}

static void settle(struct copies *copies) {
  g_autofree struct calls_found *calls = g_new(struct calls_found, copies->body_count);
  struct settling settling = {copies, calls};
  for (int round = 0; round <= SETTLING_ROUNDS; round++) {
    bool has_moved = !round;
    for (uint32_t i = 0; i < copies->body_count; i++) {
      struct copy *base = copies->bases[i];
      const struct body_routes *routes = &copies->routes->bodies[i];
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
    copies_walk(copies, scale_copy, &settling);
  }
}

void copies_distribute(struct copies *copies, bool use_contexts) {
  copies_walk(copies, forget_contexts, copies);
  g_autoptr(GHashTable) sent_to_base = g_hash_table_new(NULL, NULL);
  struct router router = {copies, sent_to_base};
  FOR_EACH_POINTER (const struct context, root, copies->routes->roots)
    route_to_base(&router, root);

  for (uint32_t i = 0; i < copies->body_count; i++)
    copies->bases[i]->entries =
        frame_entries(&copies->routes->bodies[i], 0, copies->bases[i]->frames[0].contexts);
  if (!use_contexts)
    copies_walk(copies, forget_contexts, copies);
  settle(copies);
}
