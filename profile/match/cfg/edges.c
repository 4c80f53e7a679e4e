#include "profile/match/cfg/edges.h"

#include "profile/match/cfg/blocks.h"
#include "profile/match/cfg/lcs.h"

enum {
  MAX_EMPTY_HOPS = 4,
  MAX_REVERSALS = 16, /* Each costs a walk of the function. */
};

/* Where EDGE leads, past any empty blocks. */
static uint32_t destination(const struct shape *shape, uint32_t edge) {
  uint32_t target = shape->edges[edge].target;
  for (int hops = 0; hops < MAX_EMPTY_HOPS; hops++) {
    const struct shape_block *block = &shape->blocks[target];
    if (!block_is_empty(block) || !block->edge_count)
      break;
    target = shape->edges[block->first_edge].target;
  }
  return target;
}

/* A pair of blocks that both branch. */
struct fork {
  struct location_map *map;
  const struct shape *today, *old;
  const struct shape_block *ours, *theirs;
  enum certainty certainty;
};

static bool find_fork(struct location_map *map, uint32_t block, struct fork *fork) {
  const struct link link = map->blocks[block];
  if (link.old == NO_INDEX)
    return false;
  *fork = (struct fork){.map = map, .today = map->today->shape, .old = map->old->shape};
  fork->ours = &fork->today->blocks[block];
  fork->theirs = &fork->old->blocks[link.old];
  fork->certainty = fork->ours->test_hash == fork->theirs->test_hash ? link.certainty : COUNT_ROUGH;
  return fork->ours->edge_count > 1 && fork->theirs->edge_count > 1;
}

/* What identifies an edge among its siblings; 0 if nothing does. */
typedef uint64_t edge_key(const struct fork *fork, bool is_old, uint32_t edge);

static uint64_t key_by_target(const struct fork *fork, bool is_old, uint32_t edge) {
  const uint32_t target = (is_old ? fork->old : fork->today)->edges[edge].target;
  return (uint32_t)((is_old ? target : fork->map->blocks[target].old) + 1);
}

static uint64_t key_by_destination(const struct fork *fork, bool is_old, uint32_t edge) {
  const uint32_t target = destination(is_old ? fork->old : fork->today, edge);
  return (uint32_t)((is_old ? target : fork->map->blocks[target].old) + 1);
}

static uint64_t key_by_label(const struct fork *fork, bool is_old, uint32_t edge) {
  const struct shape_edge *e = &(is_old ? fork->old : fork->today)->edges[edge];
  return 1 + e->kind + ((uint64_t)e->case_hash << 8);
}

/* Link the unlinked edges of FORK whose KEY is unique on both sides. */
static void link_by_key(const struct fork *fork, edge_key *key) {
  const uint32_t count = fork->ours->edge_count, old_count = fork->theirs->edge_count;
  struct link *links = &fork->map->edges[fork->ours->first_edge];
  g_autofree uint64_t *ours = g_new(uint64_t, count);
  g_autofree uint64_t *theirs = g_new(uint64_t, old_count);
  g_autofree uint32_t *partners = g_new(uint32_t, count);
  for (uint32_t i = 0; i < old_count; i++)
    theirs[i] = key(fork, true, fork->theirs->first_edge + i);
  for (uint32_t i = 0; i < count; i++) {
    ours[i] = links[i].old == NO_INDEX ? key(fork, false, fork->ours->first_edge + i) : 0;
    if (links[i].old != NO_INDEX)
      theirs[links[i].old - fork->theirs->first_edge] = 0;
  }
  unique_align(ours, count, theirs, old_count, partners);
  for (uint32_t i = 0; i < count; i++)
    if (ours[i] && partners[i] != NO_INDEX)
      links[i] = (struct link){fork->theirs->first_edge + partners[i], fork->certainty};
}

/* Many blocks may have been placed on one old switch, and each would have to look at all of it. */
static bool is_lopsided(const struct fork *fork) {
  return fork->theirs->edge_count > 8 * fork->ours->edge_count;
}

void link_edges_by_ends(struct location_map *map) {
  struct fork fork;
  for (uint32_t block = 0; block < map->today->shape->block_count; block++)
    if (find_fork(map, block, &fork) && !is_lopsided(&fork))
      link_by_key(&fork, key_by_target);
}

/* Returns whether the same test now leads to the other arms. */
static bool link_condition(const struct fork *fork, bool identical) {
  const uint32_t first = fork->ours->first_edge, old_first = fork->theirs->first_edge;
  const bool swapped = fork->today->edges[first].kind != fork->old->edges[old_first].kind;
  int agreeing = 0, crossing = 0;
  for (uint32_t i = 0; i < 2; i++) {
    const uint64_t arm = key_by_destination(fork, false, first + i);
    agreeing += arm == key_by_destination(fork, true, old_first + (i ^ swapped));
    crossing += arm == key_by_destination(fork, true, old_first + (i ^ !swapped));
  }
  if (!agreeing && !crossing && fork->ours->test_hash != fork->theirs->test_hash &&
      fork->ours->loose_hash != fork->theirs->loose_hash)
    return false;
  const bool crossed = crossing > agreeing, follow_arms = crossed && !identical;
  for (uint32_t i = 0; i < 2; i++)
    fork->map->edges[first + i] =
        (struct link){old_first + (i ^ swapped ^ follow_arms), fork->certainty};
  return crossed && identical;
}

/* The values of a case that is gone now take the default, so its old count says nothing. */
static void doubt_default(const struct fork *fork) {
  struct link *links = &fork->map->edges[fork->ours->first_edge];
  uint32_t linked = 0;
  for (uint32_t i = 0; i < fork->ours->edge_count; i++)
    linked += links[i].old != NO_INDEX;
  for (uint32_t i = 0; i < fork->ours->edge_count && linked < fork->theirs->edge_count; i++)
    if (fork->today->edges[fork->ours->first_edge + i].kind == BRANCH_DEFAULT)
      links[i] = (struct link){NO_INDEX, COUNT_UNKNOWN};
}

/* In a reordered chain of `else if`, each arm runs as often as before, but the tests do not.  They
   are known by having one edge that leads to the same block as before and one to another old one.
 */
static void doubt_reordered_test(const struct fork *fork, uint32_t block) {
  const uint32_t first = fork->ours->first_edge;
  struct link *links = &fork->map->edges[first];
  if (links[0].old == NO_INDEX)
    return;
  bool kept[2];
  for (uint32_t i = 0; i < 2; i++)
    kept[i] =
        key_by_destination(fork, false, first + i) == key_by_destination(fork, true, links[i].old);
  const uint32_t diverted = kept[0];
  if (kept[0] != kept[1] && key_by_destination(fork, false, first + diverted))
    links[diverted].certainty = fork->map->blocks[block].certainty = COUNT_UNKNOWN;
}

/* Add ARM to the marks of the blocks that EDGE reaches without passing BRANCH again. */
static void mark_arm(const struct shape *shape, uint32_t branch, uint32_t edge, uint8_t arm,
                     uint8_t *marks) {
  g_autofree uint32_t *stack = g_new(uint32_t, shape->edge_count + 1);
  stack[0] = shape->edges[edge].target;
  for (uint32_t depth = 1; depth;) {
    const uint32_t index = stack[--depth];
    if (index == branch || (marks[index] & arm))
      continue;
    marks[index] |= arm;
    for (uint32_t i = 0; i < shape->blocks[index].edge_count; i++)
      stack[depth++] = shape->edges[shape->blocks[index].first_edge + i].target;
  }
}

static void withdraw_arms(struct location_map *map, uint32_t branch) {
  enum { FIRST_ARM = 1, SECOND_ARM = 2 };
  const struct shape *shape = map->today->shape;
  g_autofree uint8_t *marks = g_new0(uint8_t, shape->block_count);
  mark_arm(shape, branch, shape->blocks[branch].first_edge, FIRST_ARM, marks);
  mark_arm(shape, branch, shape->blocks[branch].first_edge + 1, SECOND_ARM, marks);
  for (uint32_t index = 0; index < shape->block_count; index++) {
    if (marks[index] != FIRST_ARM && marks[index] != SECOND_ARM)
      continue;
    map->blocks[index].certainty = COUNT_UNKNOWN;
    for (uint32_t i = 0; i < shape->blocks[index].edge_count; i++)
      map->edges[shape->blocks[index].first_edge + i].certainty = COUNT_UNKNOWN;
  }
}

void link_edges_of_pairs(struct location_map *map) {
  uint32_t reversed[MAX_REVERSALS], reversals = 0;
  struct fork fork;
  for (uint32_t block = 0; block < map->today->shape->block_count; block++) {
    if (!find_fork(map, block, &fork))
      continue;
    if (block_is_condition(fork.today, fork.ours) && block_is_condition(fork.old, fork.theirs)) {
      const bool identical =
          blocks_are_identical(fork.today, block, fork.old, map->blocks[block].old);
      if (link_condition(&fork, identical) && reversals < MAX_REVERSALS)
        reversed[reversals++] = block;
      doubt_reordered_test(&fork, block);
    } else {
      /* Destinations come first, because a new enumerator renumbers the cases after it. */
      link_by_key(&fork, key_by_destination);
      link_by_key(&fork, key_by_label);
      doubt_default(&fork);
    }
  }
  while (reversals)
    withdraw_arms(map, reversed[--reversals]);
}
