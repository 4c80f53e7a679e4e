#include "profile/match/cfg/anchors.h"

#include "profile/match/cfg/lcs.h"

static GArray *new_sites(uint32_t room) {
  return g_array_sized_new(false, false, sizeof(struct site), room);
}

static const struct site *site_at(const GArray *sites, uint32_t index) {
  return &g_array_index(sites, struct site, index);
}

GArray *shape_sites(const struct shape *shape) {
  GArray *sites = new_sites(shape_probe_count(shape));
  for (const struct shape_block *block = shape->blocks; block < shape->blocks + shape->block_count;
       block++)
    for (uint32_t i = 0; i <= block->call_count; i++) {
      const struct site site = {.location = probe_location(sites->len + 1),
                                .is_call = i > 0,
                                .callee =
                                    i ? shape->calls[block->first_call + i - 1].callee : NULL};
      g_array_append_val(sites, site);
    }
  return sites;
}

GArray *profile_call_sites(const struct context *flat) {
  GArray *calls = new_sites(0);
  g_autoptr(GArray) sites = shape_sites(flat->function->shape);
  FOR_EACH_ELEMENT (struct site, site, sites)
    if (site->is_call) {
      site->samples = context_count(flat, site->location);
      g_array_append_vals(calls, site, 1);
    }
  return calls;
}

static int compare_indices(const void *a, const void *b, void *unused G_GNUC_UNUSED) {
  return COMPARE(GPOINTER_TO_UINT(a), GPOINTER_TO_UINT(b));
}

/* A call takes its callee's first unused site after the last anchor, else the first of all. */
static void anchor_greedily(const GArray *code, const GArray *calls, uint32_t *anchors) {
  g_autoptr(GHashTable) unused =
      g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_tree_unref);
  for (uint32_t i = 0; i < calls->len; i++) {
    const char *callee = site_at(calls, i)->callee;
    if (!callee)
      continue;
    if (!g_hash_table_contains(unused, callee))
      g_hash_table_insert(unused, (void *)callee, g_tree_new_with_data(compare_indices, NULL));
    g_tree_insert(g_hash_table_lookup(unused, callee), GUINT_TO_POINTER(i), NULL);
  }
  for (uint32_t i = 0, next = 0; i < code->len; i++) {
    anchors[i] = NO_INDEX;
    GTree *sites = g_hash_table_lookup(unused, site_at(code, i)->callee);
    if (!sites || !g_tree_nnodes(sites))
      continue;
    GTreeNode *after = g_tree_lower_bound(sites, GUINT_TO_POINTER(next));
    anchors[i] = GPOINTER_TO_UINT(g_tree_node_key(after ? after : g_tree_node_first(sites)));
    g_tree_remove(sites, GUINT_TO_POINTER(anchors[i]));
    next = anchors[i] + 1;
  }
}

static uint64_t *callee_tokens(const GArray *sites) {
  const uint64_t no_call = 1;
  uint64_t *tokens = g_new(uint64_t, sites->len);
  for (uint32_t i = 0; i < sites->len; i++)
    tokens[i] = site_at(sites, i)->is_call ? (uintptr_t)site_at(sites, i)->callee : no_call;
  return tokens;
}

static bool anchor_in_order(const GArray *code, const GArray *calls, uint32_t *anchors) {
  g_autofree uint64_t *ours = callee_tokens(code);
  g_autofree uint64_t *theirs = callee_tokens(calls);
  return lcs_align(ours, code->len, theirs, calls->len, anchors);
}

static void shift_sites(struct site *first, const struct site *end, int64_t delta) {
  for (struct site *site = first; site < end; site++) {
    const int64_t offset = site->location.offset + delta;
    if (offset < 0 || offset >= NO_INDEX)
      site->location = NO_LOCATION;
    else
      site->location.offset = offset;
  }
}

GArray *place_sites(const GArray *code, const GArray *calls, enum matcher matcher,
                    bool *hit_size_limit) {
  GArray *placed = g_array_copy((GArray *)code);
  if (!code->len)
    return placed;
  g_autofree uint32_t *anchors = g_new(uint32_t, code->len);
  if (matcher == MATCHER_OFFSET || !anchor_in_order(code, calls, anchors)) {
    *hit_size_limit |= matcher != MATCHER_OFFSET;
    anchor_greedily(code, calls, anchors);
  }

  /* Of the sites between two anchors, each half moves with the nearer one. */
  struct site *sites = (struct site *)(void *)placed->data, *unplaced = sites;
  int64_t delta = 0;
  for (uint32_t i = 0; i < code->len; i++) {
    if (anchors[i] == NO_INDEX)
      continue;
    const struct location anchor = site_at(calls, anchors[i])->location;
    struct site *middle = unplaced + (sites + i - unplaced + 1) / 2;
    shift_sites(unplaced, middle, delta);
    delta = (int64_t)anchor.offset - sites[i].location.offset;
    shift_sites(middle, sites + i, delta);
    sites[i].location = anchor;
    unplaced = sites + i + 1;
  }
  shift_sites(unplaced, sites + code->len, delta);
  return placed;
}

static int compare_sites(const void *a, const void *b) {
  return location_compare(((const struct site *)a)->location, ((const struct site *)b)->location);
}

/* For each of CALLS, whether CODE has such a call at that location. */
static bool *find_matches(const GArray *calls, const GArray *code) {
  bool *matched = g_new0(bool, calls->len);
  FOR_EACH_ELEMENT (const struct site, site, code) {
    unsigned index;
    if (site->is_call && g_array_binary_search((GArray *)calls, site, compare_sites, &index))
      matched[index] |= callee_fits(site->callee, site_at(calls, index)->callee);
  }
  return matched;
}

void count_call_sites(const GArray *calls, const GArray *before, const GArray *after,
                      uint64_t *stats) {
  g_autofree bool *was = find_matches(calls, before);
  g_autofree bool *is = find_matches(calls, after);
  for (uint32_t i = 0; i < calls->len; i++) {
    const uint64_t samples = site_at(calls, i)->samples;
    stats[STAT_PROFILED_CALLSITES]++;
    stats[STAT_MISMATCHED_CALLSITES] += !was[i];
    stats[STAT_MISMATCHED_CALLSITE_SAMPLES] =
        count_add(stats[STAT_MISMATCHED_CALLSITE_SAMPLES], was[i] ? 0 : samples);
    stats[STAT_RECOVERED_CALLSITES] += !was[i] && is[i];
    stats[STAT_NEWLY_MISMATCHED_CALLSITES] += was[i] && !is[i];
    stats[STAT_STILL_MISMATCHED_CALLSITES] += !is[i];
    stats[STAT_STILL_MISMATCHED_CALLSITE_SAMPLES] =
        count_add(stats[STAT_STILL_MISMATCHED_CALLSITE_SAMPLES], is[i] ? 0 : samples);
  }
}
