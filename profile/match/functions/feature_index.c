#include "profile/match/functions/feature_index.h"

/* How many postings a search reads at most, besides one for each of its features. */
enum { MAX_POSTINGS = 256 };

struct posting {
  uint32_t feature, bag;
};

/* The postings of one feature, or the votes for one bag. */
struct run {
  uint32_t first, length;
};

static int compare_postings(const void *a, const void *b) {
  const struct posting *x = a, *y = b;
  return x->feature != y->feature ? COMPARE(x->feature, y->feature) : COMPARE(x->bag, y->bag);
}

static int shortest_first(const void *a, const void *b) {
  const struct run *x = a, *y = b;
  return x->length != y->length ? COMPARE(x->length, y->length) : COMPARE(x->first, y->first);
}

static int longest_first(const void *a, const void *b) {
  return shortest_first(b, a);
}

GArray *feature_index_new(const GPtrArray *bags) {
  GArray *index = g_array_new(false, false, sizeof(struct posting));
  for (uint32_t bag = 0; bag < bags->len; bag++)
    FOR_EACH_ELEMENT (const uint32_t, feature, (const GArray *)bags->pdata[bag])
      g_array_append_vals(index, &(struct posting){*feature, bag}, 1);
  g_array_sort(index, compare_postings);
  uint32_t kept = 0;
  FOR_EACH_ELEMENT (const struct posting, posting, index)
    if (!kept || compare_postings(posting, &g_array_index(index, struct posting, kept - 1)) != 0)
      g_array_index(index, struct posting, kept++) = *posting;
  return g_array_set_size(index, kept);
}

static uint32_t postings_below(const GArray *index, struct posting key) {
  return lower_bound(index->data, index->len, sizeof key, &key, compare_postings);
}

/* A bag's number for each rare feature that it has, in order. */
static GArray *collect_votes(const GArray *index, const GArray *features) {
  g_autoptr(GArray) runs = g_array_new(false, false, sizeof(struct run));
  FOR_EACH_ELEMENT (const uint32_t, feature, features) {
    const uint32_t first = postings_below(index, (struct posting){*feature, 0});
    const uint32_t end = postings_below(index, (struct posting){*feature, NO_INDEX});
    g_array_append_vals(runs, &(struct run){first, end - first}, 1);
  }
  g_array_sort(runs, shortest_first);
  GArray *votes = g_array_new(false, false, sizeof(uint32_t));
  FOR_EACH_ELEMENT (const struct run, run, runs) {
    if (votes->len + run->length > MAX_POSTINGS + features->len)
      break;
    for (uint32_t i = run->first; i < run->first + run->length; i++)
      g_array_append_val(votes, g_array_index(index, struct posting, i).bag);
  }
  g_array_sort(votes, uint32_compare);
  return votes;
}

GArray *feature_index_search(const GArray *index, const GArray *features) {
  g_autoptr(GArray) votes = collect_votes(index, features);
  const uint32_t *bags = (const void *)votes->data;
  g_autoptr(GArray) runs = g_array_new(false, false, sizeof(struct run));
  for (uint32_t first = 0, end = 0; first < votes->len; first = end) {
    while (end < votes->len && bags[end] == bags[first])
      end++;
    g_array_append_vals(runs, &(struct run){first, end - first}, 1);
  }
  g_array_sort(runs, longest_first);
  GArray *found = g_array_new(false, false, sizeof(uint32_t));
  for (uint32_t i = 0; i < MIN(runs->len, MAX_SEARCH_RESULTS); i++)
    g_array_append_vals(found, &bags[g_array_index(runs, struct run, i).first], 1);
  return found;
}
