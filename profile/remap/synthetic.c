#include "profile/remap/synthetic.h"

#include "profile/match/cfg/guesses.h"
#include "profile/remap/contexts.h"
#include "profile/remap/transfer.h"

/* No block gains more than this many times the count of the call that set it off.  Otherwise a few
   guessed calls to the function that does all the work would dwarf the rest of the profile. */
enum { MAX_AMPLIFICATION = 16 };

struct node {
  struct ir_function *ir;
  struct context *flat; /* The sum of its rebased contexts. */
  uint64_t calls;       /* From the unit's direct calls. */
  uint64_t origin;      /* The largest count that set off any of those; see above. */
  uint32_t next_call;
  bool has_contexts, visited, is_called, may_run;
  bool has_new_calls; /* From changed code, or from what that calls. */
};

struct propagation {
  struct profile *rebased;
  const struct matching *matching;
  struct node *nodes;
  GHashTable *node_of; /* By IR function. */
  struct gatherer gatherer;
  bool is_whole_program;
};

static struct node *node_named(const struct propagation *propagation, const char *name) {
  return g_hash_table_lookup(propagation->node_of,
                             g_hash_table_lookup(propagation->matching->ir_named, name));
}

/* Callees before their callers, where recursion allows. */
static GPtrArray *order_nodes(const struct propagation *propagation) {
  GPtrArray *order = g_ptr_array_new();
  g_autoptr(GPtrArray) stack = g_ptr_array_new();
  for (struct node *root = propagation->nodes;
       root < propagation->nodes + propagation->matching->ir_functions->len; root++) {
    if (!root->visited)
      g_ptr_array_add(stack, root);
    while (stack->len) {
      struct node *node = stack->pdata[stack->len - 1];
      const struct shape *shape = node->ir->function->shape;
      node->visited = true;
      if (node->next_call == shape->call_count) {
        g_ptr_array_add(order, g_ptr_array_steal_index(stack, stack->len - 1));
        continue;
      }
      struct node *callee = node_named(propagation, shape->calls[node->next_call++].callee);
      if (callee && callee != node)
        callee->is_called = true;
      if (callee && !callee->visited)
        g_ptr_array_add(stack, callee);
    }
  }
  return order;
}

/* An ORIGIN of 0 says that COUNTS are the rebased ones, so that each call sets itself off. */
static void count_calls(const struct propagation *propagation, const struct node *caller,
                        const struct context *counts, uint64_t origin) {
  const struct shape *shape = caller->ir->function->shape;
  FOR_EACH_ELEMENT (const struct location_count, line, counts->counts) {
    const uint32_t call = shape_find_probe(shape, line->location.offset).call;
    struct node *callee =
        call == NO_INDEX ? NULL : node_named(propagation, shape->calls[call].callee);
    if (!callee)
      continue;
    callee->calls = count_add(callee->calls, line->count);
    callee->has_new_calls |= !caller->ir->unchanged || (origin && caller->has_new_calls);
    callee->origin = MAX(callee->origin, origin ? origin : line->count);
  }
}

/* Returns the counts that were added, which the array owns. */
static GPtrArray *add_entries(const struct propagation *propagation, const struct node *node,
                              uint64_t entries) {
  const struct function *function = node->ir->function;
  struct location_map *map = location_map_between(function, function);
  if (node->flat->head)
    link_identically(map);
  else
    doubt_new_calls(map);
  const struct frame_counts old = {node->flat->head ? node->flat : NULL, entries};
  g_autoptr(GHashTable) no_renames = g_hash_table_new(NULL, NULL);
  GPtrArray *added = transfer_counts(&(struct transfer){map, &old, SOURCE_COUNTERS, no_renames, 0});
  location_map_free(map);
  context_add_record(
      function_root(rebased_function(propagation->rebased, propagation->matching, node->ir)),
      added->pdata[0], 1);
  return added;
}

/* Samples that catch a loop often miss its entry, and making that up must not multiply the loop. */
static uint64_t amplification(const struct propagation *propagation, const struct node *node) {
  const bool was_sampled =
      propagation->matching->profile->source == SOURCE_SAMPLES && node->has_contexts;
  if (was_sampled && !node->has_new_calls)
    return 1;
  /* In a whole program one guess reaches all that was measured below it, and takes its budget. */
  return propagation->is_whole_program && node->has_contexts ? 1 : MAX_AMPLIFICATION;
}

/* Small differences are noise, or the shares of new branches. */
static uint64_t missing_entries(const struct propagation *propagation, const struct node *node) {
  const uint64_t head = node->flat->head;
  const uint64_t most = count_multiply(node->origin, amplification(propagation, node));
  if (node->calls <= count_add(head, head / 2))
    return 0;
  return MIN(node->calls - head, head ? count_scale(most, head, context_peak(node->flat)) : most);
}

static void forget(const struct propagation *propagation, struct ir_function *ir) {
  g_hash_table_remove(
      profile_import_unit(propagation->rebased, propagation->matching->unit)->functions,
      ir->rebased);
  g_hash_table_remove(propagation->rebased->functions, g_steal_pointer(&ir->rebased));
}

static void mark_callees_may_run(const struct propagation *propagation, const struct shape *shape) {
  for (uint32_t i = 0; i < shape->call_count; i++) {
    struct node *callee = node_named(propagation, shape->calls[i].callee);
    if (callee)
      callee->may_run = true;
  }
}

static void settle_idle(const struct propagation *propagation, struct node *node) {
  struct ir_function *ir = node->ir;
  const bool is_exported = ir->function->unit && !ir->function->is_static;
  if (!ir->rebased)
    node->may_run |= !node->is_called || is_exported || ir->given_up;
  if (node->may_run)
    mark_callees_may_run(propagation, ir->function->shape);
  if (ir->rebased && node->may_run && !node->has_contexts)
    forget(propagation, ir);
  else if (ir->rebased && propagation->matching->profile->source != SOURCE_COUNTERS)
    g_ptr_array_unref(add_entries(propagation, node, 1));
}

static void propagate(const struct propagation *propagation, struct node *node) {
  const bool was_dropped = node->ir->given_up && !node->ir->rebased;
  const uint64_t entries = was_dropped ? 0 : missing_entries(propagation, node);
  if (entries) {
    g_autoptr(GPtrArray) added = add_entries(propagation, node, entries);
    count_calls(propagation, node, added->pdata[0], node->origin);
  } else if (!node->flat->total) {
    settle_idle(propagation, node);
  }
}

static bool was_there_to_be_sampled(const struct propagation *propagation,
                                    const struct node *node) {
  return propagation->matching->profile->source == SOURCE_SAMPLES && ir_record(node->ir) &&
         !node->flat->total && (!node->has_new_calls || node->calls <= 1);
}

static void add_to_flat(struct context *context, void *data) {
  struct propagation *propagation = data;
  struct node *node = node_named(propagation, context->function->name);
  node->ir->rebased = context->function; /* Another version may have brought it in. */
  gather_record(&propagation->gatherer, node->flat, context);
  node->has_contexts = true;
}

void synthesize_counts(struct profile *rebased, const struct matching *matching,
                       bool is_whole_program, GHashTable *unsampled) {
  const uint32_t count = matching->ir_functions->len;
  g_autofree struct node *nodes = g_new0(struct node, count);
  g_autoptr(GHashTable) node_of = g_hash_table_new(NULL, NULL);
  struct propagation propagation = {rebased, matching, nodes, node_of, {0}, is_whole_program};
  for (uint32_t i = 0; i < count; i++) {
    struct ir_function *ir = nodes[i].ir = matching->ir_functions->pdata[i];
    nodes[i].flat = context_new((struct function *)ir->function);
    g_hash_table_insert(node_of, ir, &nodes[i]);
  }
  profile_walk(rebased, add_to_flat, &propagation);
  gather_finish(&propagation.gatherer);
  for (uint32_t i = 0; i < count; i++)
    count_calls(&propagation, &nodes[i], nodes[i].flat, 0);
  g_autoptr(GPtrArray) order = order_nodes(&propagation);
  for (uint32_t i = count; i--;)
    propagate(&propagation, order->pdata[i]);
  for (uint32_t i = 0; i < count; i++) {
    if (was_there_to_be_sampled(&propagation, &nodes[i]))
      g_hash_table_add(unsampled, (void *)nodes[i].ir->function->name);
    context_free(nodes[i].flat);
  }
}
