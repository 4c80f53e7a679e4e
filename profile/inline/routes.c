#include "profile/inline/routes.h"

/* These bound the search through functions that have no code left, which may be recursive. */
enum { MAX_INLINED_DEPTH = 32, STEPS_PER_FUNCTION = 16 };

static int compare_routes(const void *a, const void *b) {
  const struct route *x = a, *y = b;
  return x->from != y->from ? COMPARE(x->from, y->from) : COMPARE(x->probe, y->probe);
}

const struct route *routes_at(const struct node_routes *node, uint32_t frame, uint32_t probe,
                              uint32_t *count) {
  const struct route key = {.from = frame, .probe = probe};
  const struct route *all = (const void *)node->routes->data;
  const uint32_t first = lower_bound(all, node->routes->len, sizeof key, &key, compare_routes);
  for (*count = 0;
       first + *count < node->routes->len && compare_routes(&all[first + *count], &key) == 0;)
    ++*count;
  return *count ? &all[first] : NULL;
}

static void list_routes(const struct graph_node *node, GArray *routes) {
  for (uint32_t i = 1; i < node->frame_count; i++) {
    const struct inline_frame *frame = &node->frames[i];
    const struct route route = {frame->parent, frame->callsite.offset, frame->function, i,
                                NO_INDEX};
    g_array_append_val(routes, route);
  }
  for (uint32_t i = 0; i < node->site_count; i++) {
    const struct call_site *site = &node->sites[i];
    const struct function *callee = site->callee ? site->callee->frames[0].function : NULL;
    const struct route route = {site->frame, site->probe, callee, NO_INDEX, i};
    g_array_append_val(routes, route);
  }
  g_array_sort(routes, compare_routes);
}

static void list_looped_calls(const struct graph_node *node, struct node_routes *found) {
  for (uint32_t frame = 0; frame < node->frame_count; frame++) {
    const struct function *function = node->frames[frame].function;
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
enum call_state { STILL_CALLED = 1, MAYBE_DROPPED = 2, INLINED = 4 };

static const struct shape_call *source_call(const struct graph_node *node, uint32_t frame,
                                            uint32_t probe) {
  const struct function *function = node->frames[frame].function;
  return function ? &function->shape->calls[shape_find_probe(function->shape, probe).call] : NULL;
}

bool was_called_indirectly(const struct graph_node *node, const struct inline_frame *frame) {
  const struct shape_call *call = source_call(node, frame->parent, frame->callsite.offset);
  return call && !call->callee;
}

static void add_state(GHashTable *states, const struct shape_call *call, enum call_state state) {
  const unsigned known = GPOINTER_TO_UINT(g_hash_table_lookup(states, call));
  g_hash_table_insert(states, (void *)call, GUINT_TO_POINTER(known | state));
}

static void note_states(const struct graph_node *node, GHashTable *states) {
  for (uint32_t i = 1; i < node->frame_count; i++)
    add_state(states, source_call(node, node->frames[i].parent, node->frames[i].callsite.offset),
              INLINED);
  for (const struct call_site *site = node->sites; site < node->sites + node->site_count; site++)
    add_state(states, source_call(node, site->frame, site->probe),
              site->may_be_dropped || !site->callee ? MAYBE_DROPPED : STILL_CALLED);
}

/* Add an intact call's count to its callee's entries, the first time that it is seen. */
static enum call_kind count_call(struct routes *routes, const struct graph_node *node,
                                 const struct call_site *site, GHashTable *states,
                                 GHashTable *counted) {
  const struct shape_call *call = source_call(node, site->frame, site->probe);
  if (!call || !call->callee)
    return CALL_INDIRECT;
  if (GPOINTER_TO_UINT(g_hash_table_lookup(states, call)) != STILL_CALLED)
    return CALL_OTHER;
  const struct context *whole =
      g_hash_table_lookup(routes->whole, node->frames[site->frame].function->name);
  if (whole && g_hash_table_add(counted, (void *)call))
    routes->nodes[site->callee->uid].intact_entries +=
        (double)context_count(whole, probe_location(site->probe));
  return CALL_INTACT;
}

static void count_intact_entries(struct routes *routes, const struct call_graph *graph,
                                 GHashTable *states) {
  g_autoptr(GHashTable) counted = g_hash_table_new(NULL, NULL);
  for (uint32_t i = 0; i < routes->node_count; i++)
    note_states(graph->nodes[i], states);
  for (uint32_t i = 0; i < routes->node_count; i++) {
    routes->nodes[i].kinds = g_new(enum call_kind, graph->nodes[i]->site_count);
    for (uint32_t site = 0; site < graph->nodes[i]->site_count; site++)
      routes->nodes[i].kinds[site] =
          count_call(routes, graph->nodes[i], &graph->nodes[i]->sites[site], states, counted);
  }
}

/* A function that ran. */
struct callee {
  const struct context *whole;
  struct node_routes *node; /* NULL unless calls from outside the graph reach its code here. */
  double unexplained; /* The entries that no direct call in the graph's source accounts for. */
};

struct entry_counter {
  GHashTable *callees; /* By name. */
  GHashTable *aliases, *states;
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

/* CALLER was entered so often outside the graph, where GCC will have inlined what it did here.  The
   calls that are left may well reach the graph's copy of their callee. */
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
    const unsigned state = GPOINTER_TO_UINT(g_hash_table_lookup(counter->states, call));
    const double calls = (double)line->count * MIN(entries / (double)caller->head, 1);
    if (!callee->node || state == INLINED)
      count_calls_elsewhere(counter, callee->whole, calls, depth + 1);
    else if (state != STILL_CALLED)
      callee->node->outside_entries += calls;
  }
}

static void count_outside_entries(struct routes *routes, const GPtrArray *flat_functions,
                                  GHashTable *aliases, const struct call_graph *graph,
                                  GHashTable *states) {
  g_autoptr(GHashTable) by_name = g_hash_table_new(NULL, NULL);
  g_autofree struct callee *callees = g_new(struct callee, flat_functions->len);
  struct callee *end = callees;
  FOR_EACH_POINTER (const struct function, function, flat_functions)
    if (function->root) {
      *end = (struct callee){function->root, NULL, (double)function->root->head};
      g_hash_table_insert(by_name, (void *)function->name, end++);
    }
  struct entry_counter counter = {by_name, aliases, states,
                                  (size_t)STEPS_PER_FUNCTION * flat_functions->len};
  for (const struct callee *each = callees; each < end; each++)
    discount_calls(&counter, each->whole);

  for (uint32_t i = 0; i < routes->node_count; i++) {
    struct callee *own = g_hash_table_lookup(by_name, graph->nodes[i]->frames[0].function->name);
    if (own && graph->nodes[i]->is_version) {
      routes->nodes[i].outside_entries = (double)own->whole->head;
    } else if (own && !graph->nodes[i]->is_inlined_elsewhere) {
      own->node = &routes->nodes[i];
      own->node->outside_entries = MAX(own->unexplained, 0);
    }
  }
  for (const struct callee *each = callees; each < end; each++)
    if (!each->node && function_is_shared(each->whole->function))
      count_calls_elsewhere(&counter, each->whole, each->unexplained, 0);
}

struct routes *routes_new(const struct call_graph *graph, const struct profile *rebased,
                          const struct profile *flat, GHashTable *aliases) {
  struct routes *routes = g_new0(struct routes, 1);
  routes->node_count = graph->node_count;
  routes->nodes = g_new0(struct node_routes, graph->node_count);
  routes->node_of = g_hash_table_new(NULL, NULL);
  for (uint32_t i = 0; i < graph->node_count; i++) {
    struct node_routes *node = &routes->nodes[i];
    node->routes = g_array_new(false, false, sizeof(struct route));
    node->looped = g_array_new(false, false, sizeof(struct looped_call));
    list_routes(graph->nodes[i], node->routes);
    list_looped_calls(graph->nodes[i], node);
    if (!graph->nodes[i]->is_version)
      g_hash_table_insert(routes->node_of, (void *)graph->nodes[i]->frames[0].function,
                          graph->nodes[i]);
  }

  routes->roots = g_ptr_array_new();
  FOR_EACH_FUNCTION_OF (const struct function, function, rebased)
    if (function->root)
      g_ptr_array_add(routes->roots, function->root);

  routes->whole = g_hash_table_new(NULL, NULL);
  g_autoptr(GPtrArray) flat_functions = sorted_functions(flat->functions);
  FOR_EACH_POINTER (const struct function, function, flat_functions)
    if (function->root)
      g_hash_table_insert(routes->whole, (void *)function->name, function->root);
  g_autoptr(GHashTable) states = g_hash_table_new(NULL, NULL);
  count_intact_entries(routes, graph, states);
  count_outside_entries(routes, flat_functions, aliases, graph, states);
  return routes;
}

void routes_free(struct routes *routes) {
  for (uint32_t i = 0; i < routes->node_count; i++) {
    g_array_unref(routes->nodes[i].routes);
    g_array_unref(routes->nodes[i].looped);
    g_free(routes->nodes[i].kinds);
  }
  g_free(routes->nodes);
  g_hash_table_unref(routes->node_of);
  g_hash_table_unref(routes->whole);
  g_ptr_array_unref(routes->roots);
  g_free(routes);
}
