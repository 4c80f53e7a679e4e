#include "profile/match/cfg/anchors.h"

#include "profile/match/cfg/lcs.h"

GArray *shape_anchors(const struct shape *shape) {
  GArray *anchors = anchors_new();
  for (uint32_t block = 0, call = 0; block < shape->block_count; block++) {
    g_array_append_vals(
        anchors, &(struct anchor){.offset = anchors->len + 1, .block = block, .call = NO_INDEX}, 1);
    for (uint32_t left = shape->blocks[block].call_count; left; left--, call++) {
      const struct anchor anchor = {anchors->len + 1,          NO_INDEX, call,
                                    shape->calls[call].callee, 0,        0};
      g_array_append_val(anchors, anchor);
    }
  }
  return anchors;
}

GArray *profiled_calls(const struct context *flat, bool only_executed) {
  GArray *calls = anchors_new();
  g_autoptr(GArray) anchors = shape_anchors(flat->function->shape);
  FOR_EACH_ELEMENT (struct anchor, anchor, anchors) {
    anchor->samples =
        anchor_is_call(anchor) ? context_count(flat, probe_location(anchor->offset)) : 0;
    if (anchor_is_call(anchor) && (anchor->samples || !only_executed))
      g_array_append_vals(calls, anchor, 1);
  }
  return calls;
}

static int compare_indices(const void *a, const void *b, void *unused G_GNUC_UNUSED) {
  return COMPARE(GPOINTER_TO_UINT(a), GPOINTER_TO_UINT(b));
}

/* A call takes its callee's first unused site after the last anchor, else the first of all. */
static void anchor_greedily(const GArray *code, const GArray *profiled, uint32_t *partners) {
  g_autoptr(GHashTable) unused =
      g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_tree_unref);
  for (uint32_t i = 0; i < profiled->len; i++) {
    const char *callee = anchor_at(profiled, i)->callee;
    if (!callee)
      continue;
    if (!g_hash_table_contains(unused, callee))
      g_hash_table_insert(unused, (void *)callee, g_tree_new_with_data(compare_indices, NULL));
    g_tree_insert(g_hash_table_lookup(unused, callee), GUINT_TO_POINTER(i), NULL);
  }
  for (uint32_t i = 0, next = 0; i < code->len; i++) {
    partners[i] = NO_INDEX;
    GTree *sites = g_hash_table_lookup(unused, anchor_at(code, i)->callee);
    if (!sites || !g_tree_nnodes(sites))
      continue;
    GTreeNode *after = g_tree_lower_bound(sites, GUINT_TO_POINTER(next));
    partners[i] = GPOINTER_TO_UINT(g_tree_node_key(after ? after : g_tree_node_first(sites)));
    g_tree_remove(sites, GUINT_TO_POINTER(partners[i]));
    next = partners[i] + 1;
  }
}

static uint64_t *callee_tokens(const GArray *anchors, uint64_t no_call) {
  uint64_t *tokens = g_new(uint64_t, anchors->len);
  for (uint32_t i = 0; i < anchors->len; i++)
    tokens[i] =
        anchor_is_call(anchor_at(anchors, i)) ? (uintptr_t)anchor_at(anchors, i)->callee : no_call;
  return tokens;
}

static bool anchor_in_order(const GArray *code, const GArray *profiled, uint32_t *partners) {
  g_autofree uint64_t *ours = callee_tokens(code, 1);
  g_autofree uint64_t *theirs = callee_tokens(profiled, 2);
  return lcs_align(ours, code->len, theirs, profiled->len, partners);
}

static void shift_run(struct anchor *first, const struct anchor *end, int64_t delta) {
  for (struct anchor *anchor = first; anchor < end; anchor++) {
    const int64_t offset = anchor->offset + delta;
    anchor->offset = offset < 0 ? NO_INDEX : MIN(offset, NO_INDEX);
  }
}

GArray *match_anchors(const GArray *code, const GArray *profiled, enum matcher matcher,
                      bool *hit_size_limit) {
  GArray *moved = g_array_copy((GArray *)code);
  if (!code->len)
    return moved;
  g_autofree uint32_t *partners = g_new(uint32_t, code->len);
  if (matcher == MATCHER_OFFSET || !anchor_in_order(code, profiled, partners)) {
    *hit_size_limit |= matcher != MATCHER_OFFSET;
    anchor_greedily(code, profiled, partners);
  }

  /* Of the places between two anchors, each half moves with the nearer one. */
  struct anchor *all = anchor_at(moved, 0), *unmoved = all;
  int64_t delta = 0;
  for (uint32_t i = 0; i < code->len; i++) {
    if (partners[i] == NO_INDEX)
      continue;
    struct anchor *middle = unmoved + (all + i - unmoved + 1) / 2;
    shift_run(unmoved, middle, delta);
    delta = (int64_t)anchor_at(profiled, partners[i])->offset - all[i].offset;
    unmoved = all + i + 1;
    shift_run(middle, unmoved, delta);
  }
  shift_run(unmoved, all + code->len, delta);
  return moved;
}

/* Callees are ordered by address, which only look-ups see.  Blocks come after indirect calls. */
static int compare_indexed(const void *a, const void *b) {
  const struct anchor *x = a, *y = b;
  if (x->offset != y->offset)
    return COMPARE(x->offset, y->offset);
  return x->callee != y->callee ? COMPARE((uintptr_t)x->callee, (uintptr_t)y->callee)
                                : COMPARE(x->call, y->call);
}

GArray *index_anchors(const GArray *code) {
  GArray *index = anchors_new();
  FOR_EACH_ELEMENT (const struct anchor, anchor, code) {
    if (anchor->block != NO_INDEX)
      g_array_append_vals(
          index,
          &(struct anchor){.offset = anchor->offset, .block = anchor->block, .call = NO_INDEX}, 1);
    if (anchor_is_call(anchor)) {
      g_array_append_vals(index, anchor, 1);
      anchor_at(index, index->len - 1)->block = NO_INDEX;
    }
  }
  g_array_sort(index, compare_indexed);
  return index;
}

const struct anchor *calls_at(const GArray *index, uint32_t offset, const char *callee,
                              uint32_t *count) {
  struct anchor key = {.offset = offset, .callee = callee};
  const uint32_t first = lower_bound(index->data, index->len, sizeof key, &key, compare_indexed);
  key.call = NO_INDEX;
  *count = lower_bound(index->data, index->len, sizeof key, &key, compare_indexed) - first;
  return *count ? anchor_at(index, first) : NULL;
}

const struct anchor *find_call(const GArray *index, uint32_t offset, const char *callee) {
  uint32_t count;
  const struct anchor *direct = calls_at(index, offset, callee, &count);
  return direct ? direct : calls_at(index, offset, NULL, &count);
}

struct mismatches count_mismatches(const GArray *code, const GArray *profiled) {
  g_autoptr(GArray) index = index_anchors(code);
  struct mismatches found = {0, 0, 0};
  FOR_EACH_ELEMENT (const struct anchor, site, profiled) {
    found.of += anchor_is_call(site);
    if (anchor_is_call(site) && !find_call(index, site->offset, site->callee)) {
      found.count++;
      found.samples = count_add(found.samples, site->samples);
    }
  }
  return found;
}
