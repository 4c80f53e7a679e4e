#include "profile/inline/routes.h"

/* These bound the search through functions that have no body left, which may be recursive. */
enum { MAX_INLINED_DEPTH = 32, STEPS_PER_FUNCTION = 16 };

static int compare_routes(const void *a, const void *b) {
  const struct route *x = a, *y = b;
  return x->from != y->from ? COMPARE(x->from, y->from) : COMPARE(x->probe, y->probe);
}

const struct route *routes_at(const struct body_routes *body, uint32_t frame, uint32_t probe,
                              uint32_t *count) {
  const struct route key = {.from = frame, .probe = probe};
  unsigned first;
  *count = 0;
  if (!g_array_binary_search(body->routes, &key, compare_routes, &first))
    return NULL;
  const struct route *all = (const void *)body->routes->data;
  while (first && compare_routes(&all[first - 1], &key) == 0)
    first--;
  while (first + *count < body->routes->len && compare_routes(&all[first + *count], &key) == 0)
    ++*count;
  return &all[first];
}

static void list_routes(const struct body *bodies, const struct body *body, GArray *routes) {
  for (uint32_t i = 1; i < body->frame_count; i++) {
    const struct body_frame *frame = &body->frames[i];
    const struct route route = {frame->parent, frame->probe, frame->function, i, NO_INDEX};
    g_array_append_val(routes, route);
  }
  for (uint32_t i = 0; i < body->site_count; i++) {
    const struct body_site *site = &body->sites[i];
    const struct function *callee =
        site->callee == NO_INDEX ? NULL : bodies[site->callee].frames[0].function;
    const struct route route = {site->frame, site->probe, callee, NO_INDEX, i};
    g_array_append_val(routes, route);
  }
  g_array_sort(routes, compare_routes);
}

static void list_looped_calls(const struct body *body, struct body_routes *found) {
  for (uint32_t frame = 0; frame < body->frame_count; frame++) {
    const struct function *function = body->frames[frame].function;
    for (uint32_t block = 0; function && block < function->shape->block_count; block++) {
      const struct shape_block *own = &function->shape->blocks[block];
      for (uint32_t call = own->first_call; call < own->first_call + own->call_count; call++) {
        const struct looped_call looped = {frame, shape_call_probe(block, call)};
        uint32_t count;
        if (function->shape->calls[call].callee == function->name &&
            !routes_at(found, frame, looped.probe, &count))
          g_array_append_val(found->looped, looped);
      }
    }
  }
}

/* What GCC has made of a call of the source, over all the copies of its function. */
enum call_fate { STILL_CALLED = 1, MAYBE_DROPPED = 2, INLINED = 4 };

static const struct shape_call *source_call(const struct body *body, uint32_t frame,
                                            uint32_t probe) {
  const struct function *function = body->frames[frame].function;
  return function ? &function->shape->calls[shape_find_probe(function->shape, probe).call] : NULL;
}

static void add_fate(GHashTable *fates, const struct shape_call *call, enum call_fate fate) {
  const unsigned known = GPOINTER_TO_UINT(g_hash_table_lookup(fates, call));
  g_hash_table_insert(fates, (void *)call, GUINT_TO_POINTER(known | fate));
}

static void note_fates(const struct body *body, GHashTable *fates) {
  for (uint32_t i = 1; i < body->frame_count; i++)
    add_fate(fates, source_call(body, body->frames[i].parent, body->frames[i].probe), INLINED);
  for (const struct body_site *site = body->sites; site < body->sites + body->site_count; site++)
    add_fate(fates, source_call(body, site->frame, site->probe),
             site->may_be_dropped || site->callee == NO_INDEX ? MAYBE_DROPPED : STILL_CALLED);
}

/* Add an intact call's count to its callee's entries, the first time that it is seen. */
static enum call_kind count_call(struct routes *routes, const struct body *body,
                                 const struct body_site *site, GHashTable *fates,
                                 GHashTable *counted) {
  const struct shape_call *call = source_call(body, site->frame, site->probe);
  if (!call || !call->callee)
    return CALL_INDIRECT;
  if (GPOINTER_TO_UINT(g_hash_table_lookup(fates, call)) != STILL_CALLED)
    return CALL_OTHER;
  const struct context *whole =
      g_hash_table_lookup(routes->whole, body->frames[site->frame].function->name);
  if (whole && g_hash_table_add(counted, (void *)call))
    routes->bodies[site->callee].intact_entries +=
        (double)context_count(whole, probe_location(site->probe));
  return CALL_INTACT;
}

static void count_intact_entries(struct routes *routes, const struct body *bodies,
                                 GHashTable *fates) {
  g_autoptr(GHashTable) counted = g_hash_table_new(NULL, NULL);
  for (uint32_t i = 0; i < routes->body_count; i++)
    note_fates(&bodies[i], fates);
  for (uint32_t i = 0; i < routes->body_count; i++) {
    routes->bodies[i].kinds = g_new(enum call_kind, bodies[i].site_count);
    for (uint32_t site = 0; site < bodies[i].site_count; site++)
      routes->bodies[i].kinds[site] =
          count_call(routes, &bodies[i], &bodies[i].sites[site], fates, counted);
  }
}

/* A function that ran. */
struct callee {
  const struct context *whole;
  struct body_routes *body; /* NULL if GCC has inlined or dropped all of it here. */
  double unexplained;       /* The entries that no direct call in the unit's source accounts for. */
};

struct entry_counter {
  GHashTable *callees; /* By name. */
  GHashTable *aliases, *fates;
  size_t steps_left;
};

/* The direct call at PROBE of CALLER, if there is one and its callee ran. */
static struct callee *callee_at(const struct entry_counter *counter, const struct context *caller,
                                uint32_t probe, const struct shape_call **call) {
  const struct shape *shape = caller->function->shape;
  const uint32_t index = shape_find_probe(shape, probe).call;
  if (index == NO_INDEX)
    return NULL;
  *call = &shape->calls[index];
  const char *own_name = g_hash_table_lookup(counter->aliases, (*call)->callee);
  return g_hash_table_lookup(counter->callees, own_name ? own_name : (*call)->callee);
}

static void discount_calls(const struct entry_counter *counter, const struct context *caller) {
  FOR_EACH_ELEMENT (const struct location_count, line, caller->counts) {
    const struct shape_call *call;
    struct callee *callee = callee_at(counter, caller, line->location.offset, &call);
    if (callee)
      callee->unexplained -= (double)line->count;
  }
}

/* CALLER was entered so often in other units, where GCC will have inlined what it did here.  The
   calls that are left may well reach this unit's copy of their callee. */
static void count_calls_elsewhere(struct entry_counter *counter, const struct context *caller,
                                  double entries, int depth) {
  if (entries < 0.5 || !caller->head || depth == MAX_INLINED_DEPTH || !counter->steps_left)
    return;
  counter->steps_left--;
  FOR_EACH_ELEMENT (const struct location_count, line, caller->counts) {
    const struct shape_call *call;
    const struct callee *callee = callee_at(counter, caller, line->location.offset, &call);
    if (!callee)
      continue;
    const unsigned fate = GPOINTER_TO_UINT(g_hash_table_lookup(counter->fates, call));
    const double calls = (double)line->count * MIN(entries / (double)caller->head, 1);
    if (!callee->body || fate == INLINED)
      count_calls_elsewhere(counter, callee->whole, calls, depth + 1);
    else if (fate != STILL_CALLED)
      callee->body->outside_entries += calls;
  }
}

static void count_outside_entries(struct routes *routes, const GPtrArray *flat_functions,
                                  GHashTable *aliases, const struct body *bodies,
                                  GHashTable *fates) {
  g_autoptr(GHashTable) by_name = g_hash_table_new(NULL, NULL);
  g_autofree struct callee *callees = g_new(struct callee, flat_functions->len);
  struct callee *end = callees;
  FOR_EACH_POINTER (const struct function, function, flat_functions)
    if (function->root) {
      *end = (struct callee){function->root, NULL, (double)function->root->head};
      g_hash_table_insert(by_name, (void *)function->name, end++);
    }
  struct entry_counter counter = {by_name, aliases, fates,
                                  (size_t)STEPS_PER_FUNCTION * flat_functions->len};
  for (const struct callee *each = callees; each < end; each++)
    discount_calls(&counter, each->whole);

  for (uint32_t i = 0; i < routes->body_count; i++) {
    struct callee *own = g_hash_table_lookup(by_name, bodies[i].frames[0].function->name);
    if (own && bodies[i].is_version) {
      routes->bodies[i].outside_entries = (double)own->whole->head;
    } else if (own) {
      own->body = &routes->bodies[i];
      own->body->outside_entries = MAX(own->unexplained, 0);
    }
  }
  for (const struct callee *each = callees; each < end; each++)
    if (!each->body && !each->whole->function->unit)
      count_calls_elsewhere(&counter, each->whole, each->unexplained, 0);
}

struct routes *routes_new(const struct profile *rebased, const struct profile *flat,
                          GHashTable *aliases, const struct body *bodies, uint32_t body_count) {
  struct routes *routes = g_new0(struct routes, 1);
  routes->body_count = body_count;
  routes->bodies = g_new0(struct body_routes, body_count);
  routes->body_of = g_hash_table_new(NULL, NULL);
  for (uint32_t i = 0; i < body_count; i++) {
    struct body_routes *body = &routes->bodies[i];
    body->routes = g_array_new(false, false, sizeof(struct route));
    body->looped = g_array_new(false, false, sizeof(struct looped_call));
    list_routes(bodies, &bodies[i], body->routes);
    list_looped_calls(&bodies[i], body);
    if (!bodies[i].is_version)
      g_hash_table_insert(routes->body_of, (void *)bodies[i].frames[0].function,
                          GUINT_TO_POINTER(i + 1));
  }

  routes->roots = g_ptr_array_new();
  g_autoptr(GPtrArray) functions = sorted_functions(rebased->functions);
  FOR_EACH_POINTER (const struct function, function, functions)
    if (function->root)
      g_ptr_array_add(routes->roots, function->root);

  routes->whole = g_hash_table_new(NULL, NULL);
  g_autoptr(GPtrArray) flat_functions = sorted_functions(flat->functions);
  FOR_EACH_POINTER (const struct function, function, flat_functions)
    if (function->root)
      g_hash_table_insert(routes->whole, (void *)function->name, function->root);
  g_autoptr(GHashTable) fates = g_hash_table_new(NULL, NULL);
  count_intact_entries(routes, bodies, fates);
  count_outside_entries(routes, flat_functions, aliases, bodies, fates);
  return routes;
}

void routes_free(struct routes *routes) {
  for (uint32_t i = 0; i < routes->body_count; i++) {
    g_array_unref(routes->bodies[i].routes);
    g_array_unref(routes->bodies[i].looped);
    g_free(routes->bodies[i].kinds);
  }
  g_free(routes->bodies);
  g_hash_table_unref(routes->body_of);
  g_hash_table_unref(routes->whole);
  g_ptr_array_unref(routes->roots);
  g_free(routes);
}
