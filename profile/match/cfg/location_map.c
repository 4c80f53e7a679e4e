#include "profile/match/cfg/location_map.h"

#include "profile/match/cfg/blocks.h"
#include "profile/match/cfg/edges.h"
#include "profile/match/cfg/lcs.h"

/* The calls of larger blocks are left to the alignment of the whole function. */
enum { MAX_CALLS_COMPARED = 64 };

static struct link *new_links(uint32_t count) {
  struct link *links = g_new(struct link, count);
  for (uint32_t i = 0; i < count; i++)
    links[i] = (struct link){NO_INDEX, COUNT_UNKNOWN};
  return links;
}

static uint32_t *new_indices(uint32_t count) {
  uint32_t *indices = g_new(uint32_t, count);
  for (uint32_t i = 0; i < count; i++)
    indices[i] = NO_INDEX;
  return indices;
}

struct location_map *location_map_new(struct expansion *today, struct expansion *old) {
  struct location_map *map = g_new(struct location_map, 1);
  *map = (struct location_map){
      .today = today,
      .old = old,
      .blocks = new_links(today->shape->block_count),
      .edges = new_links(today->shape->edge_count),
      .old_calls = new_indices(today->shape->call_count),
      .today_calls = new_indices(old->shape->call_count),
      .absorbs = g_new0(bool, old->frames->len),
  };
  map->absorbs[0] = true;
  return map;
}

struct location_map *location_map_between(const struct function *today,
                                          const struct function *old) {
  return location_map_new(expand_function(today, NULL, NULL), expand_function(old, NULL, NULL));
}

void location_map_free(struct location_map *map) {
  if (!map)
    return;
  expansion_free(map->today);
  expansion_free(map->old);
  g_free(map->blocks);
  g_free(map->edges);
  g_free(map->old_calls);
  g_free(map->today_calls);
  g_free(map->absorbs);
  g_clear_pointer(&map->anchors, g_array_unref);
  g_free(map);
}

static void link_call(struct location_map *map, uint32_t today, uint32_t old) {
  if (old == NO_INDEX || map->old_calls[today] != NO_INDEX || map->today_calls[old] != NO_INDEX)
    return;
  map->old_calls[today] = old;
  map->today_calls[old] = today;
}

void link_identically(struct location_map *map) {
  const struct shape *shape = map->today->shape;
  for (uint32_t i = 0; i < shape->block_count; i++)
    map->blocks[i] = (struct link){i, COUNT_MEASURED};
  for (uint32_t i = 0; i < shape->edge_count; i++)
    map->edges[i] = (struct link){i, COUNT_MEASURED};
  for (uint32_t i = 0; i < shape->call_count; i++)
    link_call(map, i, i);
}

/* The old block of the first of BLOCK's calls that is linked, or NO_INDEX. */
static uint32_t block_by_calls(const struct location_map *map, uint32_t index) {
  const struct shape_block *block = &map->today->shape->blocks[index];
  for (uint32_t call = block->first_call; call < block->first_call + block->call_count; call++)
    if (map->old_calls[call] != NO_INDEX)
      return map->old->calls[map->old_calls[call]].block;
  return NO_INDEX;
}

static void link_block(struct location_map *map, uint32_t today, uint32_t old) {
  if (old == NO_INDEX)
    return;
  const bool sure = blocks_share_content(map->today->shape, today, map->old->shape, old);
  map->blocks[today] = (struct link){old, sure ? COUNT_MEASURED : COUNT_ROUGH};
}

static struct probe_place old_place(const struct location_map *map, const GArray *moved,
                                    uint32_t probe) {
  return shape_find_probe(map->old->shape, anchor_at(moved, probe - 1)->offset);
}

void link_by_anchors(struct location_map *map, const GArray *moved) {
  const struct shape *today = map->today->shape, *old = map->old->shape;
  for (uint32_t call = 0; call < today->call_count; call++) {
    const uint32_t was = old_place(map, moved, map->today->calls[call].location.offset).call;
    if (was != NO_INDEX &&
        (!today->calls[call].callee || today->calls[call].callee == old->calls[was].callee))
      link_call(map, call, was);
  }
  for (uint32_t block = 0; block < today->block_count; block++) {
    const uint32_t by_calls = block_by_calls(map, block);
    const uint32_t by_probe = old_place(map, moved, shape_block_probe(today, block)).block;
    link_block(map, block, by_calls != NO_INDEX ? by_calls : by_probe);
  }
  link_edges_by_ends(map);
}

static void link_calls_of_pair(struct location_map *map, uint32_t today, uint32_t old) {
  const struct shape *x = map->today->shape, *y = map->old->shape;
  const struct shape_block *p = &x->blocks[today], *q = &y->blocks[old];
  if (MAX(p->call_count, q->call_count) > MAX_CALLS_COMPARED)
    return;
  for (uint32_t i = p->first_call; i < p->first_call + p->call_count; i++)
    for (uint32_t j = q->first_call; j < q->first_call + q->call_count; j++)
      if (x->calls[i].callee == y->calls[j].callee)
        link_call(map, i, j);
}

/* Linked calls get a token that only their partner has. */
static void tokenise_calls(const struct location_map *map, uint64_t *ours, uint64_t *theirs) {
  const struct shape *today = map->today->shape, *old = map->old->shape;
  for (uint32_t i = 0; i < old->call_count; i++)
    theirs[i] = (uintptr_t)old->calls[i].callee;
  for (uint32_t i = 0; i < today->call_count; i++) {
    ours[i] = (uintptr_t)today->calls[i].callee;
    if (map->old_calls[i] != NO_INDEX)
      ours[i] = theirs[map->old_calls[i]] = UINT64_MAX - i;
  }
}

/* Calls whose blocks were split, joined or rewritten: first in order, then those that moved. */
static void link_stray_calls(struct location_map *map) {
  const uint32_t count = map->today->shape->call_count;
  const uint32_t old_count = map->old->shape->call_count;
  g_autofree uint64_t *ours = g_new(uint64_t, count);
  g_autofree uint64_t *theirs = g_new(uint64_t, old_count);
  g_autofree uint32_t *partners = g_new(uint32_t, count);
  tokenise_calls(map, ours, theirs);
  map->hit_size_limit |= !lcs_align(ours, count, theirs, old_count, partners);
  for (uint32_t i = 0; i < count; i++)
    link_call(map, i, partners[i]);
  tokenise_calls(map, ours, theirs);
  unique_align(ours, count, theirs, old_count, partners);
  for (uint32_t i = 0; i < count; i++)
    link_call(map, i, partners[i]);
}

void link_by_shapes(struct location_map *map) {
  const struct shape *today = map->today->shape;
  g_autofree uint32_t *partners =
      pair_blocks(today, map->old->shape, location_map_is_expanded(map), &map->hit_size_limit);
  for (uint32_t block = 0; block < today->block_count; block++)
    if (partners[block] != NO_INDEX) {
      link_block(map, block, partners[block]);
      link_calls_of_pair(map, block, partners[block]);
    }
  link_stray_calls(map);
  link_edges_of_pairs(map);
  for (uint32_t block = 0; block < today->block_count; block++) {
    struct link *link = &map->blocks[block];
    const bool is_weak = link->certainty == COUNT_ROUGH && today->blocks[block].edge_count <= 1;
    if ((link->old == NO_INDEX || is_weak) && block_by_calls(map, block) != NO_INDEX)
      *link = (struct link){block_by_calls(map, block), COUNT_ROUGH};
  }
}

uint32_t location_map_find_call(const struct location_map *map, uint32_t frame,
                                const struct context *child) {
  if (map->anchors) {
    const struct anchor *call =
        find_call(map->anchors, child->callsite.offset, child->function->name);
    return call ? call->call : NO_INDEX;
  }
  const uint32_t old = expansion_find_call(map->old, frame, child->callsite);
  return old == NO_INDEX ? NO_INDEX : map->today_calls[old];
}
