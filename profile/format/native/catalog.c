/* A function that many units share has contexts under the callers of them all.  Each unit needs the
   few under its own callers as they are, and the sum of the rest.  The rest are runs in the file's
   order, so the sums of aligned runs are kept from one unit to the next. */
#include "profile/format/native/catalog.h"

#include "profile/format/native/index.h"
#include "profile/format/native/order.h"
#include "profile/model/gather.h"

enum { SHORTEST_BUNDLE = 16, BUNDLE_GROWTH = 4 };

/* Positions among the sorted nodes. */
struct run {
  uint32_t first, end;
};

/* Contexts of one function, added up only as deep as some unit has looked. */
struct bundle {
  const struct context *example;
  GPtrArray *members;  /* NULL once the two below are made. */
  struct context *sum; /* Of their own records. */
  GPtrArray *children; /* struct bundle */
};

struct listing {
  GArray *calls;     /* struct run: the contexts that it is the parent of.  May be NULL. */
  bool is_extracted; /* By an earlier unit. */
};

struct catalog {
  const struct profile *profile;
  struct native_order order;
  struct index_builder index;
  struct listing *listings; /* By entry. */
  GHashTable *bundles;      /* By run. */
};

struct extraction {
  struct catalog *catalog;
  struct profile *part;
  GHashTable *counterparts; /* From each selected function to PART's. */
  struct gatherer gatherer;
};

static void free_bundle(void *data) {
  struct bundle *bundle = data;
  g_clear_pointer(&bundle->members, g_ptr_array_unref);
  g_clear_pointer(&bundle->children, g_ptr_array_unref);
  context_free(bundle->sum);
  g_free(bundle);
}

static struct bundle *new_bundle(const struct context *example) {
  const struct bundle bundle = {.example = example, .members = g_ptr_array_new()};
  return g_memdup2(&bundle, sizeof bundle);
}

static void open_bundle(struct bundle *bundle) {
  g_autoptr(GPtrArray) members = g_steal_pointer(&bundle->members);
  if (!members)
    return;
  g_autoptr(GPtrArray) children = g_ptr_array_new();
  struct gatherer gatherer = {0};
  bundle->sum = context_new(bundle->example->function);
  FOR_EACH_POINTER (const struct context, member, members) {
    gather_record(&gatherer, bundle->sum, member);
    g_ptr_array_extend(children, member->children, NULL, NULL);
  }
  gather_finish(&gatherer);
  g_ptr_array_sort(children, context_child_compare);
  bundle->children = g_ptr_array_new_with_free_func(free_bundle);
  struct bundle *last = NULL;
  FOR_EACH_POINTER (struct context, child, children) {
    if (!last || context_child_compare(&last->example, &child) != 0)
      g_ptr_array_add(bundle->children, last = new_bundle(child));
    g_ptr_array_add(last->members, child);
  }
}

static const struct context *context_at(const struct catalog *catalog, uint32_t position) {
  return order_node(&catalog->order, catalog->order.sorted_nodes[position])->context;
}

static struct bundle *bundle_of(struct catalog *catalog, struct run run) {
  void *key = GSIZE_TO_POINTER((uint64_t)(run.end - run.first) << 32 | (run.first + run.end) / 2);
  struct bundle *bundle = g_hash_table_lookup(catalog->bundles, key);
  if (bundle)
    return bundle;
  bundle = new_bundle(context_at(catalog, run.first));
  for (uint32_t i = run.first; i < run.end; i++)
    g_ptr_array_add(bundle->members, (void *)context_at(catalog, i));
  g_hash_table_insert(catalog->bundles, key, bundle);
  return bundle;
}

/* INTO is a context of FUNCTION, or NULL for its root, which is made only when it gets something.
 */
static struct context *or_root(struct context *into, struct function *function) {
  return into ? into : function_root(function);
}

/* The place below INTO for a context like CHILD, or NULL if its function is not selected. */
static struct context *place_for(struct extraction *work, struct context *into,
                                 struct function *function, const struct context *child) {
  struct function *callee = g_hash_table_lookup(work->counterparts, child->function);
  return callee ? gather_child(&work->gatherer, or_root(into, function), child->callsite, callee)
                : NULL;
}

static void add_tree(struct extraction *work, struct context *into, struct function *function,
                     const struct context *tree) {
  if (into || tree->has_record)
    gather_record(&work->gatherer, or_root(into, function), tree);
  FOR_EACH_POINTER (const struct context, child, tree->children) {
    struct context *place = place_for(work, into, function, child);
    if (place)
      add_tree(work, place, place->function, child);
  }
}

static void add_bundle(struct extraction *work, struct context *into, struct function *function,
                       struct bundle *bundle) {
  open_bundle(bundle);
  if (into || bundle->sum->has_record)
    gather_record(&work->gatherer, or_root(into, function), bundle->sum);
  FOR_EACH_POINTER (struct bundle, child, bundle->children) {
    struct context *place = place_for(work, into, function, child->example);
    if (place)
      add_bundle(work, place, place->function, child);
  }
}

/* The length of the longest bundle that RUN starts with, or 0. */
static uint32_t first_bundle_length(struct run run) {
  uint32_t length = 0;
  for (uint32_t next = SHORTEST_BUNDLE; run.first % next == 0 && next <= run.end - run.first;
       next *= BUNDLE_GROWTH)
    length = next;
  return length;
}

/* Add RUN, whose parents are not selected, to FUNCTION's root. */
static void add_orphans(struct extraction *work, struct function *function, struct run run,
                        bool in_bundles) {
  while (run.first < run.end) {
    const uint32_t length = in_bundles ? first_bundle_length(run) : 0;
    if (length)
      add_bundle(work, NULL, function,
                 bundle_of(work->catalog, (struct run){run.first, run.first + length}));
    else
      add_tree(work, NULL, function, context_at(work->catalog, run.first));
    run.first += MAX(length, 1);
  }
}

/* The runs that have their parent and their own function among ENTRIES, in order. */
static GArray *runs_within(const struct extraction *work, const GArray *entries) {
  GArray *runs = g_array_new(false, false, sizeof(struct run));
  FOR_EACH_ELEMENT (const uint32_t, number, entries) {
    const GArray *calls = work->catalog->listings[*number].calls;
    if (calls)
      FOR_EACH_ELEMENT (const struct run, run, calls)
        if (g_hash_table_contains(work->counterparts,
                                  context_at(work->catalog, run->first)->function))
          g_array_append_vals(runs, run, 1);
  }
  g_array_sort(runs, uint32_compare);
  return runs;
}

static void add_contexts(struct extraction *work, GArray *entries) {
  g_array_sort(entries, uint32_compare);
  g_autoptr(GArray) runs = runs_within(work, entries);
  uint32_t next_run = 0;
  FOR_EACH_ELEMENT (const uint32_t, number, entries) {
    const struct entry *entry = order_entry(&work->catalog->order, *number);
    struct listing *listing = &work->catalog->listings[*number];
    struct function *function = g_hash_table_lookup(work->counterparts, entry->function);
    struct run left = {entry->first_node, entry->first_node + entry->node_count};
    if (entry->function->root)
      add_tree(work, function_root(function), function, context_at(work->catalog, left.first++));
    for (; next_run < runs->len && g_array_index(runs, struct run, next_run).first < left.end;
         next_run++) {
      const struct run linked = g_array_index(runs, struct run, next_run);
      add_orphans(work, function, (struct run){left.first, linked.first}, listing->is_extracted);
      left.first = linked.end;
    }
    add_orphans(work, function, left, listing->is_extracted);
    listing->is_extracted = true;
  }
  gather_finish(&work->gatherer);
}

static void select_function(struct extraction *work, const struct function *function,
                            GArray *entries) {
  if (g_hash_table_contains(work->counterparts, function))
    return;
  g_hash_table_insert(work->counterparts, (void *)function,
                      profile_counterpart(work->part, function));
  const uint32_t number = order_entry_number(&work->catalog->order, function);
  g_array_append_val(entries, number);
}

/* UNITS maps each selected unit to whether all its functions are. */
static void select_units(struct extraction *work, GHashTable *units, GArray *entries) {
  for (int is_linking = 0; is_linking <= 1; is_linking++) {
    GHashTableIter selected, members;
    g_hash_table_iter_init(&selected, units);
    for (void *unit, *is_whole; g_hash_table_iter_next(&selected, &unit, &is_whole);) {
      struct unit *ours = profile_import_unit(work->part, unit);
      g_hash_table_iter_init(&members, ((const struct unit *)unit)->functions);
      for (void *member;
           (is_whole || is_linking) && g_hash_table_iter_next(&members, &member, NULL);) {
        const struct function *function = member;
        if (function->unit && function->unit != unit)
          continue;
        if (!is_linking)
          select_function(work, function, entries);
        else if (g_hash_table_contains(work->counterparts, function))
          g_hash_table_add(ours->functions, g_hash_table_lookup(work->counterparts, function));
      }
    }
  }
}

static struct profile *extract(struct catalog *catalog, struct index_search *search) {
  g_autoptr(GHashTable) counterparts = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) units = g_hash_table_new(NULL, NULL);
  g_autoptr(GArray) entries = g_array_new(false, false, sizeof(uint32_t));
  struct extraction work = {catalog, profile_new_like(catalog->profile), counterparts, {0}};
  g_autoptr(GArray) hits = index_search_keys(search, &catalog->index);
  FOR_EACH_ELEMENT (const struct index_hit, hit, hits) {
    const struct entry *entry = order_entry(&catalog->order, hit->entry);
    if (entry->function)
      select_function(&work, entry->function, entries);
    else if (!g_hash_table_lookup(units, entry->unit))
      g_hash_table_insert(units, (void *)entry->unit,
                          GUINT_TO_POINTER(hit->selection == SELECT_WITH_FUNCTIONS));
  }
  select_units(&work, units, entries);
  add_contexts(&work, entries);
  return work.part;
}

struct profile *catalog_extract(struct catalog *catalog, const struct profile *today) {
  if (!catalog->listings)
    return NULL;
  const struct native_head head = {.unit_entries = catalog->order.unit_entries};
  struct index_search search = {.head = &head,
                                .today = today,
                                .has_foreign_names = catalog->profile->source == SOURCE_FOREIGN};
  struct profile *part = extract(catalog, &search);
  if (!index_search_widen(&search, part))
    return part;
  profile_free(part);
  return extract(catalog, &search);
}

static void list_calls(struct catalog *catalog) {
  const struct native_order *order = &catalog->order;
  for (struct run run = {0, 0}; run.first < order->nodes->len; run.first = run.end) {
    const struct node *node = order_node(order, order->sorted_nodes[run.first]);
    while (run.end < order->nodes->len &&
           order_node(order, order->sorted_nodes[run.end])->entry == node->entry &&
           order_node(order, order->sorted_nodes[run.end])->caller == node->caller)
      run.end++;
    if (!node->caller)
      continue;
    GArray **calls = &catalog->listings[node->caller - 1].calls;
    if (!*calls)
      *calls = g_array_new(false, false, sizeof run);
    g_array_append_val(*calls, run);
  }
}

struct catalog *catalog_new(const struct profile *profile) {
  struct catalog *catalog = g_new0(struct catalog, 1);
  catalog->profile = profile;
  if (!is_read_in_parts(profile))
    return catalog;
  catalog->order = native_order_new(profile);
  catalog->index = native_order_index(&catalog->order);
  catalog->listings = g_new0(struct listing, catalog->order.entries->len + 1);
  catalog->bundles = g_hash_table_new_full(NULL, NULL, NULL, free_bundle);
  list_calls(catalog);
  return catalog;
}

void catalog_free(struct catalog *catalog) {
  if (catalog->listings) {
    for (uint32_t i = 0; i < catalog->order.entries->len; i++)
      g_clear_pointer(&catalog->listings[i].calls, g_array_unref);
    g_free(catalog->listings);
    g_hash_table_unref(catalog->bundles);
    g_array_unref(catalog->index.keys);
    native_order_clear(&catalog->order);
  }
  g_free(catalog);
}
