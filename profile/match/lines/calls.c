#include "profile/match/lines/calls.h"

/* Callees are ordered by address, which only look-ups see. */
static int compare_calls(const void *a, const void *b) {
  const struct placed_call *x = a, *y = b;
  if (x->offset != y->offset)
    return COMPARE(x->offset, y->offset);
  return x->callee != y->callee ? COMPARE((uintptr_t)x->callee, (uintptr_t)y->callee)
                                : COMPARE(x->call, y->call);
}

void index_calls(GArray *calls) {
  g_array_sort(calls, compare_calls);
}

static uint32_t count_before(const GArray *calls, struct placed_call key) {
  uint32_t low = 0;
  for (uint32_t high = calls->len; low < high;) {
    const uint32_t middle = low + (high - low) / 2;
    if (compare_calls(&g_array_index(calls, struct placed_call, middle), &key) < 0)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

const struct placed_call *calls_at(const GArray *calls, uint32_t offset, const char *callee,
                                   uint32_t *count) {
  const uint32_t first = count_before(calls, (struct placed_call){offset, callee, 0});
  *count = count_before(calls, (struct placed_call){offset, callee, NO_INDEX}) - first;
  return *count ? &g_array_index(calls, struct placed_call, first) : NULL;
}

const struct placed_call *find_call(const GArray *calls, uint32_t offset, const char *callee) {
  uint32_t count;
  const struct placed_call *direct = calls_at(calls, offset, callee, &count);
  return direct ? direct : calls_at(calls, offset, NULL, &count);
}

static void add_site(GArray *sites, uint32_t offset, const char *callee, uint64_t samples) {
  const struct site site = {
      .location = {offset, sites->len}, .is_call = true, .callee = callee, .samples = samples};
  g_array_append_val(sites, site);
}

static void add_sites(GArray *sites, const struct context *flat, const struct location_count *line,
                      GHashTable *named) {
  uint32_t count, others = 0;
  const struct call_target *targets = context_targets_at(flat, line->location, &count);
  const char *other = NULL;
  uint64_t other_samples = 0;
  for (uint32_t i = 0; i < count; i++) {
    if (count > 1 && g_hash_table_contains(named, targets[i].callee)) {
      add_site(sites, line->location.offset, targets[i].callee, targets[i].count);
    } else {
      other = others++ ? NULL : targets[i].callee;
      other_samples = count_add(other_samples, targets[i].count);
    }
  }
  if (others)
    add_site(sites, line->location.offset, other, others == count ? line->count : other_samples);
}

GArray *foreign_call_sites(const struct context *flat, const GArray *calls, bool by_line) {
  g_autoptr(GHashTable) named = g_hash_table_new(NULL, NULL);
  if (by_line)
    FOR_EACH_ELEMENT (const struct placed_call, call, calls)
      g_hash_table_add(named, (void *)call->callee);
  GArray *sites = g_array_new(false, false, sizeof(struct site));
  FOR_EACH_ELEMENT (const struct location_count, line, flat->counts)
    if (!by_line || !(line->location.offset & NEGATIVE_OFFSET_BIT))
      add_sites(sites, flat, line, named);
  return sites;
}

GArray *fitting_sites(const GArray *sites, const GArray *calls) {
  GArray *fitting = g_array_new(false, false, sizeof(struct site));
  FOR_EACH_ELEMENT (const struct site, site, sites)
    if (find_call(calls, site->location.offset, site->callee))
      g_array_append_vals(fitting, site, 1);
  return fitting;
}
