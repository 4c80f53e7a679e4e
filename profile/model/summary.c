#include "profile/model/summary.h"

enum { MILLION = 1000000 };

static const uint32_t cutoffs[SUMMARY_CUTOFFS] = {10000,  100000, 200000, 300000, 400000, 500000,
                                                  600000, 700000, 800000, 900000, 950000, 990000,
                                                  999000, 999900, 999990, 999999};

struct summary_builder summary_builder_new(void) {
  return (struct summary_builder){.frequencies = g_hash_table_new(NULL, NULL)};
}

void summary_builder_clear(struct summary_builder *tally) {
  g_hash_table_unref(tally->frequencies);
}

void summary_add_function(struct summary_builder *tally, uint64_t head) {
  tally->summary.functions++;
  tally->summary.max_function_count = MAX(tally->summary.max_function_count, head);
}

void summary_add_count(struct summary_builder *tally, uint64_t count) {
  struct summary *summary = &tally->summary;
  void *key = GSIZE_TO_POINTER(count);
  const size_t seen = GPOINTER_TO_SIZE(g_hash_table_lookup(tally->frequencies, key));
  g_hash_table_insert(tally->frequencies, key, GSIZE_TO_POINTER(seen + 1));
  summary->total_count = count_add(summary->total_count, count);
  summary->max_block_count = MAX(summary->max_block_count, count);
  summary->blocks++;
}

void summary_add_record(struct summary_builder *tally, const struct context *record) {
  if (!record->parent && record->has_record)
    summary_add_function(tally, record->head);
  FOR_EACH_ELEMENT (const struct location_count, line, record->counts)
    summary_add_count(tally, line->count);
  FOR_EACH_POINTER (const struct context, inlinee, record->children)
    if (!(inlinee->attributes & CONTEXT_DUPLICATED_INTO_BASE))
      summary_add_record(tally, inlinee);
}

static void add_to_sum(struct context *context, void *sums) {
  if (!context->has_record)
    return;
  struct context *sum = g_hash_table_lookup(sums, context->function);
  if (!sum)
    g_hash_table_insert(sums, context->function, sum = context_new(context->function));
  sum->has_record = true;
  sum->head = count_add(sum->head, context->head);
  context_add_counts(sum, context->counts);
}

static void tally_sum(void *function G_GNUC_UNUSED, void *sum, void *tally) {
  summary_add_record(tally, sum);
}

static void tally_profile(struct summary_builder *tally, const struct profile *profile) {
  g_autoptr(GHashTable) sums =
      g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)context_free);
  FOR_EACH_KEY (struct function, member, profile->functions) {
    struct context *root = member->root;
    if (root && profile->layout == LAYOUT_CS)
      context_walk(root, add_to_sum, sums);
    else if (root)
      summary_add_record(tally, root);
  }
  g_hash_table_foreach(sums, tally_sum, tally);
}

static int compare_descending(const void *a, const void *b) {
  return COMPARE(GPOINTER_TO_SIZE(b), GPOINTER_TO_SIZE(a));
}

static void find_cutoffs(struct summary_builder *tally) {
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

struct summary summary_finish(struct summary_builder *tally) {
  find_cutoffs(tally);
  return tally->summary;
}

struct summary profile_summary(const struct profile *profile) {
  struct summary_builder tally = summary_builder_new();
  tally_profile(&tally, profile);
  const struct summary summary = summary_finish(&tally);
  summary_builder_clear(&tally);
  return summary;
}

bool summary_has_usual_cutoffs(const struct summary *summary) {
  for (int i = 0; i < SUMMARY_CUTOFFS; i++)
    if (summary->cutoffs[i].per_million != cutoffs[i])
      return false;
  return true;
}

uint64_t summary_min_count(const struct summary *summary, uint32_t per_million) {
  int i = 0;
  while (i < SUMMARY_CUTOFFS - 1 && summary->cutoffs[i].per_million < per_million)
    i++;
  return summary->cutoffs[i].min_count;
}
