#include "profile/report/overlap.h"

#include "profile/model/layout.h"

#include <string.h>

struct comparison {
  bool blocks_only; /* A call's count only repeats its block's, but it takes a shape to tell. */
  double a_total, b_total;
  struct overlap overlap;
};

static double weigh(const struct comparison *comparison, const struct function *function,
                    const struct location_count *line) {
  const bool is_call = comparison->blocks_only && function->shape &&
                       shape_find_probe(function->shape, line->location.offset).call != NO_INDEX;
  return is_call ? 0 : (double)line->count;
}

static double function_weight(const struct comparison *comparison,
                              const struct function *function) {
  double weight = 0;
  if (function && function->root)
    FOR_EACH_ELEMENT (const struct location_count, line, function->root->counts)
      weight += weigh(comparison, function, line);
  return weight;
}

static double total_weight(const struct comparison *comparison, const GPtrArray *functions) {
  double total = 0;
  FOR_EACH_POINTER (const struct function, function, functions)
    total += function_weight(comparison, function);
  return MAX(total, 1);
}

static bool same_code(const struct function *a, const struct function *b) {
  return a->shape && b->shape ? shape_same_code(a->shape, a->checksum, b->shape, b->checksum)
                              : a->checksum == b->checksum;
}

/* Either may be NULL. */
static void compare_functions(struct comparison *comparison, const struct function *a,
                              const struct function *b) {
  struct function_overlap row = {
      .name = (a ? a : b)->name, .in_a = a, .in_b = b, .changed = a && b && !same_code(a, b)};
  struct overlap_shares *shares = &row.shares, *sum = &comparison->overlap.shares;
  shares->a = function_weight(comparison, a) / comparison->a_total;
  shares->b = function_weight(comparison, b) / comparison->b_total;
  shares->unknown = a ? 0 : shares->b;
  if (a && b && b->root)
    FOR_EACH_ELEMENT (const struct location_count, line, b->root->counts) {
      const struct location_count *other =
          a->root ? context_find_count(a->root, line->location) : NULL;
      const double in_a = other ? weigh(comparison, a, other) / comparison->a_total : 0;
      const double in_b = weigh(comparison, b, line) / comparison->b_total;
      shares->common += MIN(in_a, in_b);
      shares->cold += other && other->count ? 0 : in_b;
    }
  sum->a += shares->a;
  sum->b += shares->b;
  sum->common += shares->common;
  sum->cold += shares->cold;
  sum->unknown += shares->unknown;
  if (shares->a > 0 || shares->b > 0)
    g_array_append_val(comparison->overlap.functions, row);
}

/* How surely two functions of one name are the same one: twice what their units have in common,
   plus 1 for the same checksum. */
enum home { HOME_ANY, HOME_SAME_NAME, HOME_SAME_UNIT };
enum { MAX_CLOSENESS = 2 * HOME_SAME_UNIT + 1 };

/* What functions with at least that CLOSENESS have in common; NULL if FUNCTION can have no such
 * counterpart.
 */
static GBytes *pairing_key(const struct function *function, int closeness) {
  const enum home home = closeness / 2;
  const struct unit *unit = function ? function->unit : NULL;
  if (!function || (home == HOME_SAME_UNIT && !unit))
    return NULL;
  const uint64_t key[] = {home == HOME_SAME_UNIT           ? unit->id
                          : home == HOME_SAME_NAME && unit ? (uintptr_t)unit->name
                                                           : 0,
                          closeness % 2 ? function->checksum : 0};
  return g_bytes_new(key, sizeof key);
}

/* Give each of A the first of B that has CLOSENESS with it.  Those that are paired become NULL. */
static void pair_by_key(struct comparison *comparison, void **a, uint32_t a_count, void **b,
                        uint32_t b_count, int closeness) {
  g_autoptr(GHashTable) queues = g_hash_table_new_full(
      g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, (GDestroyNotify)g_queue_free);
  for (uint32_t j = 0; j < b_count; j++) {
    g_autoptr(GBytes) key = pairing_key(b[j], closeness);
    if (!key)
      continue;
    GQueue *queue = g_hash_table_lookup(queues, key);
    if (!queue)
      g_hash_table_insert(queues, g_bytes_ref(key), queue = g_queue_new());
    g_queue_push_tail(queue, &b[j]);
  }
  for (uint32_t i = 0; i < a_count; i++) {
    g_autoptr(GBytes) key = pairing_key(a[i], closeness);
    GQueue *queue = key ? g_hash_table_lookup(queues, key) : NULL;
    void **partner = queue ? g_queue_pop_head(queue) : NULL;
    if (partner)
      compare_functions(comparison, g_steal_pointer(&a[i]), g_steal_pointer(partner));
  }
}

/* Pair off the functions of one name, the closest first. */
static void compare_namesakes(struct comparison *comparison, void **a, uint32_t a_count, void **b,
                              uint32_t b_count) {
  if (a_count == 1 && b_count == 1) {
    compare_functions(comparison, *a, *b);
    return;
  }
  for (int closeness = MAX_CLOSENESS; closeness >= 0 && a_count && b_count; closeness--)
    pair_by_key(comparison, a, a_count, b, b_count, closeness);
  for (uint32_t i = 0; i < a_count; i++)
    if (a[i])
      compare_functions(comparison, a[i], NULL);
  for (uint32_t j = 0; j < b_count; j++)
    if (b[j])
      compare_functions(comparison, NULL, b[j]);
}

static const char *name_at(const GPtrArray *functions, uint32_t index) {
  return index < functions->len ? ((const struct function *)functions->pdata[index])->name : NULL;
}

static uint32_t count_named(const GPtrArray *functions, uint32_t first, const char *name) {
  uint32_t end = first;
  while (name_at(functions, end) == name)
    end++;
  return end - first;
}

static int compare_losses(const void *a, const void *b) {
  const struct function_overlap *x = a, *y = b;
  return COMPARE(overlap_loss(&y->shares), overlap_loss(&x->shares));
}

/* Going by way of contexts leaves out the inlinees that their base counts too. */
static struct profile *flatten_once(const struct profile *profile) {
  g_autoptr(profile_t) contexts = profile->layout == LAYOUT_NESTED ? profile_to_cs(profile) : NULL;
  return profile_flatten(contexts ? contexts : profile);
}

struct overlap profile_overlap(const struct profile *a, const struct profile *b) {
  g_autoptr(profile_t) flat_a = flatten_once(a);
  g_autoptr(profile_t) flat_b = flatten_once(b);
  g_autoptr(GPtrArray) in_a = sorted_functions(flat_a->functions);
  g_autoptr(GPtrArray) in_b = sorted_functions(flat_b->functions);
  struct comparison comparison = {
      .blocks_only = a->source != SOURCE_FOREIGN && b->source != SOURCE_FOREIGN,
      .overlap.functions = g_array_new(false, false, sizeof(struct function_overlap))};
  comparison.a_total = total_weight(&comparison, in_a);
  comparison.b_total = total_weight(&comparison, in_b);

  for (uint32_t i = 0, j = 0; i < in_a->len || j < in_b->len;) {
    const char *name = name_at(in_a, i), *other = name_at(in_b, j);
    if (!name || (other && strcmp(other, name) < 0))
      name = other;
    const uint32_t a_count = count_named(in_a, i, name), b_count = count_named(in_b, j, name);
    compare_namesakes(&comparison, a_count ? &in_a->pdata[i] : NULL, a_count,
                      b_count ? &in_b->pdata[j] : NULL, b_count);
    i += a_count;
    j += b_count;
  }
  g_array_sort(comparison.overlap.functions, compare_losses);
  return comparison.overlap;
}

void overlap_clear(struct overlap *overlap) {
  g_clear_pointer(&overlap->functions, g_array_unref);
}
