#include "profile/report/hotspots.h"

#include "profile/model/demangle.h"
#include "profile/model/layout.h"

static void free_hot_context(void *data) {
  struct hot_context *hot = data;
  g_ptr_array_unref(hot->callees);
  g_free(hot);
}

static bool is_named(const struct function *function, const GRegex *wanted) {
  if (!wanted || g_regex_match(wanted, function->name, 0, NULL))
    return true;
  g_autofree char *demangled = demangled_name(function->name);
  return g_regex_match(wanted, demangled, 0, NULL);
}

static int compare_weights(const void *a, const void *b) {
  return COMPARE((*(struct hot_context *const *)b)->weight,
                 (*(struct hot_context *const *)a)->weight);
}

static int compare_totals(const void *a, const void *b) {
  return COMPARE((*(struct context *const *)b)->total, (*(struct context *const *)a)->total);
}

/* Add CONTEXT to SIBLINGS if it has any weight, which is returned. */
static uint64_t add_hot_context(GPtrArray *siblings, const struct context *context,
                                GHashTable *wanted_names, bool is_wanted) {
  struct hot_context *hot = g_new(struct hot_context, 1);
  is_wanted = is_wanted || g_hash_table_contains(wanted_names, context->function->name);
  uint64_t weight = is_wanted ? context->total : 0;
  GPtrArray *callees = g_ptr_array_new_with_free_func(free_hot_context);
  FOR_EACH_POINTER (const struct context, child, context->children)
    weight = count_add(weight, add_hot_context(callees, child, wanted_names, is_wanted));
  g_ptr_array_sort(callees, compare_weights);
  *hot = (struct hot_context){context, is_wanted, weight, callees};
  if (weight)
    g_ptr_array_add(siblings, hot);
  else
    free_hot_context(hot);
  return weight;
}

struct hotspots profile_hotspots(const struct profile *profile, const GRegex *wanted) {
  struct hotspots hotspots = {.functions = g_ptr_array_new(),
                              .roots = g_ptr_array_new_with_free_func(free_hot_context)};
  if (profile->layout != LAYOUT_CS)
    profile = hotspots.converted = profile_to_cs(profile);
  hotspots.flat = profile_flatten(profile);

  g_autoptr(GHashTable) wanted_names = g_hash_table_new(NULL, NULL);
  g_autoptr(GPtrArray) functions = sorted_functions(profile->functions);
  FOR_EACH_POINTER (const struct function, function, functions)
    if (is_named(function, wanted))
      g_hash_table_add(wanted_names, (void *)function->name);
  FOR_EACH_POINTER (const struct function, function, functions)
    if (function->root)
      add_hot_context(hotspots.roots, function->root, wanted_names, false);
  g_ptr_array_sort(hotspots.roots, compare_weights);

  FOR_EACH_FUNCTION_OF (const struct function, function, hotspots.flat) {
    const uint64_t total = function->root ? function->root->total : 0;
    hotspots.total = count_add(hotspots.total, total);
    if (total && g_hash_table_contains(wanted_names, function->name))
      g_ptr_array_add(hotspots.functions, function->root);
  }
  g_ptr_array_sort(hotspots.functions, compare_totals);
  return hotspots;
}

void hotspots_clear(struct hotspots *hotspots) {
  g_ptr_array_unref(hotspots->functions);
  g_ptr_array_unref(hotspots->roots);
  profile_free(hotspots->flat);
  profile_free(hotspots->converted);
}

static void list_contexts(const GPtrArray *siblings, GPtrArray *list) {
  FOR_EACH_POINTER (struct hot_context, hot, siblings) {
    g_ptr_array_add(list, hot);
    list_contexts(hot->callees, list);
  }
}

static void keep_only(GPtrArray *siblings, GHashTable *kept) {
  uint32_t count = 0;
  for (; count < siblings->len && g_hash_table_contains(kept, siblings->pdata[count]); count++)
    keep_only(((struct hot_context *)siblings->pdata[count])->callees, kept);
  g_ptr_array_set_size(siblings, (int)count);
}

void hotspots_trim(struct hotspots *hotspots, uint32_t count) {
  g_ptr_array_set_size(hotspots->functions, (int)MIN(count, hotspots->functions->len));
  /* No callee outweighs its caller and the sort is stable, so what is kept is still a tree. */
  g_autoptr(GPtrArray) ranking = g_ptr_array_new();
  list_contexts(hotspots->roots, ranking);
  g_ptr_array_sort(ranking, compare_weights);
  g_autoptr(GHashTable) kept = g_hash_table_new(NULL, NULL);
  for (uint32_t i = 0; i < MIN(count, ranking->len); i++)
    g_hash_table_add(kept, ranking->pdata[i]);
  keep_only(hotspots->roots, kept);
}
