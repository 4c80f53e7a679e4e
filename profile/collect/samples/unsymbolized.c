#include "profile/collect/samples/unsymbolized.h"

#include <inttypes.h>

struct pair_count {
  uint64_t first, second, count;
};

static int compare_pairs(const void *a, const void *b) {
  const struct pair_count *x = a, *y = b;
  return x->first != y->first ? COMPARE(x->first, y->first) : COMPARE(x->second, y->second);
}

static void write_pairs(GString *text, GArray *pairs, const char *separator) {
  g_array_sort(pairs, compare_pairs);
  struct pair_count *all = (void *)pairs->data;
  uint32_t distinct = 0;
  for (uint32_t i = 0; i < pairs->len; i++) {
    if (distinct && compare_pairs(&all[distinct - 1], &all[i]) == 0)
      all[distinct - 1].count = count_add(all[distinct - 1].count, all[i].count);
    else
      all[distinct++] = all[i];
  }
  g_string_append_printf(text, "%u\n", distinct);
  for (uint32_t i = 0; i < distinct; i++)
    g_string_append_printf(text, "%" PRIx64 "%s%" PRIx64 ":%" PRIu64 "\n", all[i].first, separator,
                           all[i].second, all[i].count);
}

GBytes *unsymbolized_text(const struct sample_counts *counts, uint64_t base, uint64_t size) {
  g_autoptr(GArray) ranges = g_array_new(false, false, sizeof(struct pair_count));
  g_autoptr(GArray) branches = g_array_new(false, false, sizeof(struct pair_count));
  GHashTableIter members;
  void *member;
  for (g_hash_table_iter_init(&members, counts->steps);
       g_hash_table_iter_next(&members, &member, NULL);) {
    const struct step_count *taken = member;
    const struct step *step = taken->step;
    const struct pair_count range = {step->range_start - base, step->from - base, taken->count};
    const struct pair_count branch = {step->from - base, step->to - base, taken->count};
    if (step->range_function && range.first < size)
      g_array_append_val(ranges, range);
    if (branch.first < size && branch.second < size)
      g_array_append_val(branches, branch);
  }
  GString *text = g_string_new(NULL);
  write_pairs(text, ranges, "-");
  write_pairs(text, branches, "->");
  return g_string_free_to_bytes(text);
}
