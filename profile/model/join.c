#include "profile/model/join.h"

struct joining {
  struct profile *whole;
  GHashTable *known;   /* The functions of the unit that WHOLE had before. */
  GHashTable *drained; /* The functions of WHOLE whose trees gave up counts. */
};

static uint64_t take(uint64_t *available, uint64_t wanted) {
  const uint64_t amount = MIN(*available, wanted);
  *available -= amount;
  return amount;
}

static void move_counts(struct context *into, struct context *from, const struct context *goal) {
  FOR_EACH_ELEMENT (struct location_count, line, from->counts) {
    const struct location_count *wanted = context_find_count(goal, line->location);
    if (!wanted)
      continue;
    const uint64_t missing = count_subtract(wanted->count, context_count(into, line->location));
    context_add_count(into, line->location, take(&line->count, missing));
  }
}

/* Move from FROM, which may be NULL, what INTO still lacks of GOAL's record. */
static void move_record(struct context *into, struct context *from, const struct context *goal) {
  if (!from || !from->has_record)
    return;
  into->head += take(&from->head, count_subtract(goal->head, into->head));
  move_counts(into, from, goal);
  FOR_EACH_ELEMENT (struct call_target, target, from->targets) {
    const uint64_t missing =
        count_subtract(context_target_count(goal, target->location, target->callee),
                       context_target_count(into, target->location, target->callee));
    const uint64_t moved = take(&target->count, missing);
    if (moved)
      context_add_target(into, target->location, target->callee, moved);
  }
  FOR_EACH_ELEMENT (struct edge_count, edge, from->edges) {
    const uint64_t moved = take(&edge->count, count_subtract(context_edge_count(goal, edge->edge),
                                                             context_edge_count(into, edge->edge)));
    if (moved)
      context_add_edge(into, edge->edge, moved);
  }
  context_sum_total(from);
  context_sum_total(into);
}

/* PARENT is where the parent of FROM went, or NULL while the frames so far are all known.  SOURCE
   is where the parent's counts were, if it was known. */
static void join_tree(const struct joining *joining, const struct context *from,
                      struct context *parent, struct context *source) {
  struct function *function = profile_counterpart(joining->whole, from->function);
  struct context *into = parent ? context_child(parent, from->callsite, function) : NULL;
  if (!g_hash_table_contains(joining->known, function)) {
    into = into ? into : function_root(function);
    context_add_record(into, from, 1);
    source = NULL;
  } else if (into) {
    source = source ? context_find_child(source, from->callsite, function) : NULL;
    source = source ? source : function->root;
    struct context *moved = context_new(function);
    move_record(moved, source, from);
    move_record(moved, function->root, from);
    context_add_record(into, moved, 1);
    context_free(moved);
    g_hash_table_add(joining->drained, function);
  }
  FOR_EACH_POINTER (const struct context, child, from->children)
    join_tree(joining, child, into, source);
}

/* Keep the elements of ARRAY, of TYPE, for which KEEP holds of `it`. */
#define FILTER(type, array, keep)                                                                  \
  do {                                                                                             \
    unsigned kept = 0;                                                                             \
    FOR_EACH_ELEMENT (const type, it, array)                                                       \
      if (keep)                                                                                    \
        g_array_index(array, type, kept++) = *it;                                                  \
    g_array_set_size(array, kept);                                                                 \
  } while (0)

static bool has_targets(const struct context *context, struct location location) {
  uint32_t count;
  return context_targets_at(context, location, &count);
}

/* Drop what moving has emptied.  Returns whether anything is left of CONTEXT. */
static bool tidy(struct context *context, bool zeros_matter) {
  GPtrArray *children = context->children;
  unsigned left = 0;
  FOR_EACH_POINTER (struct context, child, children) {
    if (tidy(child, zeros_matter))
      children->pdata[left++] = child;
    else
      context_free(child);
  }
  g_ptr_array_set_size(children, (int)left);
  context->has_record = context->total || context->head;
  const bool keep_zeros = zeros_matter && context->has_record;
  FILTER(struct call_target, context->targets, it->count);
  FILTER(struct location_count, context->counts,
         it->count || keep_zeros || has_targets(context, it->location));
  FILTER(struct edge_count, context->edges, it->count || keep_zeros);
  return context->has_record || left;
}

void profile_join(struct profile *whole, const struct profile *unit) {
  g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) drained = g_hash_table_new(NULL, NULL);
  g_autoptr(GPtrArray) functions = sorted_functions(unit->functions);
  FOR_EACH_POINTER (const struct function, function, functions) {
    const unsigned before = g_hash_table_size(whole->functions);
    struct function *ours = profile_counterpart(whole, function);
    if (g_hash_table_size(whole->functions) == before)
      g_hash_table_add(known, ours);
  }
  profile_add_description(whole, unit);

  const struct joining joining = {whole, known, drained};
  FOR_EACH_POINTER (const struct function, function, functions)
    if (function->root)
      join_tree(&joining, function->root, NULL, NULL);
  g_autoptr(GPtrArray) sources = sorted_functions(drained);
  FOR_EACH_POINTER (struct function, function, sources)
    if (function->root && !tidy(function->root, whole->source != SOURCE_COUNTERS))
      context_free(g_steal_pointer(&function->root));
}
