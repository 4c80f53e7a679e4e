#include "profile/model/summary.h"

enum { MILLION = 1000000 };

static const uint32_t cutoffs[SUMMARY_CUTOFFS] = {10000,  100000, 200000, 300000, 400000, 500000,
                                                  600000, 700000, 800000, 900000, 950000, 990000,
                                                  999000, 999900, 999990, 999999};

struct tally {
  struct summary summary;
  GHashTable *frequencies; /* From a count to the number of lines that have it. */
};

static void tally_lines(struct tally *tally, const struct context *context) {
  struct summary *summary = &tally->summary;
  FOR_EACH_ELEMENT (const struct location_count, line, context->counts) {
    void *key = GSIZE_TO_POINTER(line->count);
    const size_t seen = GPOINTER_TO_SIZE(g_hash_table_lookup(tally->frequencies, key));
    g_hash_table_insert(tally->frequencies, key, GSIZE_TO_POINTER(seen + 1));
    summary->total_count = count_add(summary->total_count, line->count);
    summary->max_block_count = MAX(summary->max_block_count, line->count);
    summary->blocks++;
  }
  FOR_EACH_POINTER (const struct context, inlinee, context->children)
    if (!(inlinee->attributes & CONTEXT_DUPLICATED_INTO_BASE))
      tally_lines(tally, inlinee);
}

static void tally_function(struct tally *tally, const struct context *record) {
  tally->summary.functions += record->has_record;
  tally->summary.max_function_count = MAX(tally->summary.max_function_count, record->head);
  tally_lines(tally, record);
}

static void group_by_function(struct context *context, void *groups) {
  if (!context->has_record)
    return;
  GPtrArray *group = g_hash_table_lookup(groups, context->function);
  if (!group)
    g_hash_table_insert(groups, context->function, group = g_ptr_array_new());
  g_ptr_array_add(group, context);
}

/* One function at a time, so that no flat copy of the profile is ever whole. */
static void tally_group(void *function, void *group, void *tally) {
  struct context *sum = context_new(function);
  FOR_EACH_POINTER (const struct context, context, (GPtrArray *)group)
    context_add_record(sum, context, 1);
  tally_function(tally, sum);
  context_free(sum);
}

static void tally_profile(struct tally *tally, const struct profile *profile) {
  g_autoptr(GHashTable) groups =
      g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
  GHashTableIter functions;
  g_hash_table_iter_init(&functions, profile->functions);
  for (void *member; g_hash_table_iter_next(&functions, &member, NULL);) {
    struct context *root = ((struct function *)member)->root;
    if (root && profile->layout == LAYOUT_CS)
      context_walk(root, group_by_function, groups);
    else if (root)
      tally_function(tally, root);
  }
  g_hash_table_foreach(groups, tally_group, tally);
}

static int compare_descending(const void *a, const void *b) {
  return COMPARE(GPOINTER_TO_SIZE(b), GPOINTER_TO_SIZE(a));
}

static void find_cutoffs(struct tally *tally) {
  g_autoptr(GList) counts =
      g_list_sort(g_hash_table_get_keys(tally->frequencies), compare_descending);
  const GList *next = counts;
  struct summary_cutoff cutoff = {0};
  uint64_t sum = 0;
  for (int i = 0; i < SUMMARY_CUTOFFS; i++) {
    const uint64_t wanted = (__uint128_t)tally->summary.total_count * cutoffs[i] / MILLION;
    for (; sum < wanted && next; next = next->next) {
      const size_t lines = GPOINTER_TO_SIZE(g_hash_table_lookup(tally->frequencies, next->data));
      cutoff.min_count = GPOINTER_TO_SIZE(next->data);
      cutoff.blocks += lines;
      sum = count_add(sum, count_multiply(cutoff.min_count, lines));
    }
    cutoff.per_million = cutoffs[i];
    tally->summary.cutoffs[i] = cutoff;
  }
}

struct summary profile_summary(const struct profile *profile) {
  g_autoptr(GHashTable) frequencies = g_hash_table_new(NULL, NULL);
  struct tally tally = {.frequencies = frequencies};
  tally_profile(&tally, profile);
  find_cutoffs(&tally);
  return tally.summary;
}

uint64_t summary_min_count(const struct summary *summary, uint32_t per_million) {
  int i = 0;
  while (i < SUMMARY_CUTOFFS - 1 && summary->cutoffs[i].per_million < per_million)
    i++;
  return summary->cutoffs[i].min_count;
}
