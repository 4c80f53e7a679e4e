#include "profile/remap/synthetic.h"

#include "profile/match/cfg/guesses.h"
#include "profile/remap/contexts.h"
#include "profile/remap/transfer.h"

/* No block gains more than this many times the count of the call that set it off.  Otherwise a few
   guessed calls to the function that does all the work would dwarf the rest of the profile. */
enum { MAX_AMPLIFICATION = 16 };

struct node {
  struct heir *heir;
  struct context *flat; /* The sum of its rebased contexts. */
  uint64_t calls;       /* From the unit's direct calls. */
  uint64_t origin;      /* The largest count that set off any of those; see above. */
  uint32_t next_call;
  bool has_contexts, visited, is_called, may_run;
  bool has_new_calls; /* From changed code, or from what that feeds. */
};

struct feeder {
  struct profile *rebased;
  const struct lineage *lineage;
  struct node *nodes;
  GHashTable *node_of; /* By heir. */
  struct gatherer gatherer;
};

static struct node *node_named(const struct feeder *feeder, const char *name) {
  return g_hash_table_lookup(feeder->node_of,
                             g_hash_table_lookup(feeder->lineage->heir_named, name));
}

/* Callees before their callers, where recursion allows. */
static GPtrArray *order_nodes(const struct feeder *feeder) {
  GPtrArray *order = g_ptr_array_new();
  g_autoptr(GPtrArray) stack = g_ptr_array_new();
  for (struct node *root = feeder->nodes; root < feeder->nodes + feeder->lineage->heirs->len;
       root++) {
    if (!root->visited)
      g_ptr_array_add(stack, root);
    while (stack->len) {
      struct node *node = stack->pdata[stack->len - 1];
      const struct shape *shape = node->heir->function->shape;
      node->visited = true;
      if (node->next_call == shape->call_count) {
        g_ptr_array_add(order, g_ptr_array_steal_index(stack, stack->len - 1));
        continue;
      }
      struct node *callee = node_named(feeder, shape->calls[node->next_call++].callee);
      if (callee && callee != node)
        callee->is_called = true;
      if (callee && !callee->visited)
        g_ptr_array_add(stack, callee);
    }
  }
  return order;
}

/* An ORIGIN of 0 says that COUNTS are the rebased ones, so that each call sets itself off. */
static void count_calls(const struct feeder *feeder, const struct node *caller,
                        const struct context *counts, uint64_t origin) {
  const struct shape *shape = caller->heir->function->shape;
  FOR_EACH_ELEMENT (const struct location_count, line, counts->counts) {
    const uint32_t call = shape_find_probe(shape, line->location.offset).call;
    struct node *callee = call == NO_INDEX ? NULL : node_named(feeder, shape->calls[call].callee);
    if (!callee)
      continue;
    callee->calls = count_add(callee->calls, line->count);
    callee->has_new_calls |= !caller->heir->unchanged || (origin && caller->has_new_calls);
    callee->origin = MAX(callee->origin, origin ? origin : line->count);
  }
}

/* Returns the counts that were added, which the array owns. */
static GPtrArray *add_entries(const struct feeder *feeder, const struct node *node,
                              uint64_t entries) {
  const struct function *function = node->heir->function;
  struct mapping *mapping = mapping_between(function, function);
  if (node->flat->head)
    link_identically(mapping);
  else
    doubt_new_calls(mapping);
  const struct frame_counts old = {node->flat->head ? node->flat : NULL, entries};
  g_autoptr(GHashTable) no_renames = g_hash_table_new(NULL, NULL);
  GPtrArray *added =
      transfer_counts(&(struct transfer){mapping, &old, SOURCE_COUNTERS, no_renames, 0});
  mapping_free(mapping);
  context_add_record(function_root(rebased_function(feeder->rebased, feeder->lineage, node->heir)),
                     added->pdata[0], 1);
  return added;
}

/* Samples that catch a loop often miss its entry, and making that up must not multiply the loop. */
static uint64_t amplification(const struct feeder *feeder, const struct node *node) {
  const bool was_sampled = feeder->lineage->profile->source == SOURCE_SAMPLES && node->has_contexts;
  return was_sampled && !node->has_new_calls ? 1 : MAX_AMPLIFICATION;
}

/* Small differences are noise, or the shares of new branches. */
static uint64_t missing_entries(const struct feeder *feeder, const struct node *node) {
  const uint64_t head = node->flat->head;
  const uint64_t most = count_multiply(node->origin, amplification(feeder, node));
  if (node->calls <= count_add(head, head / 2))
    return 0;
  return MIN(node->calls - head, head ? count_scale(most, head, context_peak(node->flat)) : most);
}

static void forget(const struct feeder *feeder, struct heir *heir) {
  g_hash_table_remove(profile_import_unit(feeder->rebased, feeder->lineage->unit)->functions,
                      heir->rebased);
  g_hash_table_remove(feeder->rebased->functions, g_steal_pointer(&heir->rebased));
}

static void mark_callees_may_run(const struct feeder *feeder, const struct shape *shape) {
  for (uint32_t i = 0; i < shape->call_count; i++) {
    struct node *callee = node_named(feeder, shape->calls[i].callee);
    if (callee)
      callee->may_run = true;
  }
}

static void settle_idle(const struct feeder *feeder, struct node *node) {
  struct heir *heir = node->heir;
  const bool is_exported = heir->function->unit && !heir->function->is_static;
  if (!heir->rebased)
    node->may_run |= !node->is_called || is_exported || heir->given_up;
  if (node->may_run)
    mark_callees_may_run(feeder, heir->function->shape);
  if (heir->rebased && node->may_run && !node->has_contexts)
    forget(feeder, heir);
  else if (heir->rebased && feeder->lineage->profile->source != SOURCE_COUNTERS)
    g_ptr_array_unref(add_entries(feeder, node, 1));
}

static void feed(const struct feeder *feeder, struct node *node) {
  const bool was_dropped = node->heir->given_up && !node->heir->rebased;
  const uint64_t entries = was_dropped ? 0 : missing_entries(feeder, node);
  if (entries) {
    g_autoptr(GPtrArray) added = add_entries(feeder, node, entries);
    count_calls(feeder, node, added->pdata[0], node->origin);
  } else if (!node->flat->total) {
    settle_idle(feeder, node);
  }
}

static bool was_there_to_be_sampled(const struct feeder *feeder, const struct node *node) {
  return feeder->lineage->profile->source == SOURCE_SAMPLES && heir_record(node->heir) &&
         !node->flat->total && (!node->has_new_calls || node->calls <= 1);
}

static void add_to_flat(struct context *context, void *data) {
  struct feeder *feeder = data;
  struct node *node = node_named(feeder, context->function->name);
  node->heir->rebased = context->function; /* Another version may have brought it in. */
  gather_record(&feeder->gatherer, node->flat, context);
  node->has_contexts = true;
}

void feed_callees(struct profile *rebased, const struct lineage *lineage, GHashTable *unsampled) {
  const uint32_t count = lineage->heirs->len;
  g_autofree struct node *nodes = g_new0(struct node, count);
  g_autoptr(GHashTable) node_of = g_hash_table_new(NULL, NULL);
  struct feeder feeder = {rebased, lineage, nodes, node_of, {0}};
  for (uint32_t i = 0; i < count; i++) {
    struct heir *heir = nodes[i].heir = lineage->heirs->pdata[i];
    nodes[i].flat = context_new((struct function *)heir->function);
    g_hash_table_insert(node_of, heir, &nodes[i]);
  }
  profile_walk(rebased, add_to_flat, &feeder);
  gather_finish(&feeder.gatherer);
  for (uint32_t i = 0; i < count; i++)
    count_calls(&feeder, &nodes[i], nodes[i].flat, 0);
  g_autoptr(GPtrArray) order = order_nodes(&feeder);
  for (uint32_t i = count; i--;)
    feed(&feeder, order->pdata[i]);
  for (uint32_t i = 0; i < count; i++) {
    if (was_there_to_be_sampled(&feeder, &nodes[i]))
      g_hash_table_add(unsampled, (void *)nodes[i].heir->function->name);
    context_free(nodes[i].flat);
  }
}
