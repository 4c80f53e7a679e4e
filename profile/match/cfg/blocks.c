/* Evidence is used from the strongest to the weakest: content that is unique on both sides, then
   the neighbours of what is paired, then order, and the same again for ever smaller parts of the
   content.  A pair is never undone. */
#include "profile/match/cfg/blocks.h"

#include "profile/infer/adjacency.h"
#include "profile/match/cfg/lcs.h"

#include <xxhash.h>

enum {
  MAX_HOPS = 3,             /* How far a neighbour may lie along a line of unpaired blocks. */
  MAX_COMPARISONS = 250000, /* Around one pair; a larger switch is paired by order alone. */
  MAX_WITNESSES = 4,        /* Edges or calls looked at when scoring. */
};

/* Scores that a pair of neighbours must reach. */
enum { SCORE_IDENTICAL = 100, SCORE_ALIKE = 7, SCORE_PLAUSIBLE = 4, SCORE_IN_PLACE = 2 };

enum content { STATEMENTS = 1, OPERATIONS = 2, TEST = 4, CALLEES = 8 };

struct neighbour {
  uint32_t block, hops;
  const struct shape_edge *edge; /* The one that touches the paired block. */
  int best_score;
  uint32_t best; /* Among the other side's neighbours; NO_INDEX on a tie. */
};

struct side {
  const struct shape *shape;
  struct adjacency in;
  uint32_t *sources; /* By edge. */
  uint32_t *partners;
  GArray *neighbours;
};

struct pairing {
  struct side today, old;
  uint32_t *paired; /* Today's blocks, in the order in which they were. */
  uint32_t pair_count;
  bool hit_size_limit;
};

static bool same_callees(const struct shape *x, uint32_t a, const struct shape *y, uint32_t b) {
  const struct shape_block *p = &x->blocks[a], *q = &y->blocks[b];
  if (p->call_count != q->call_count)
    return false;
  for (uint32_t i = 0; i < p->call_count; i++)
    if (x->calls[p->first_call + i].callee != y->calls[q->first_call + i].callee)
      return false;
  return true;
}

static bool share_a_callee(const struct shape *x, uint32_t a, const struct shape *y, uint32_t b) {
  const struct shape_block *p = &x->blocks[a], *q = &y->blocks[b];
  for (uint32_t i = 0; i < MIN(p->call_count, MAX_WITNESSES); i++)
    for (uint32_t j = 0; j < MIN(q->call_count, MAX_WITNESSES); j++)
      if (x->calls[p->first_call + i].callee == y->calls[q->first_call + j].callee)
        return true;
  return false;
}

static bool same_hashes(const struct shape_block *p, const struct shape_block *q) {
  return p->strict_hash == q->strict_hash && p->loose_hash == q->loose_hash &&
         p->test_hash == q->test_hash;
}

bool blocks_are_identical(const struct shape *x, uint32_t a, const struct shape *y, uint32_t b) {
  return same_hashes(&x->blocks[a], &y->blocks[b]) && same_callees(x, a, y, b);
}

bool blocks_share_content(const struct shape *x, uint32_t a, const struct shape *y, uint32_t b) {
  const struct shape_block *p = &x->blocks[a], *q = &y->blocks[b];
  return (p->test_hash && p->test_hash == q->test_hash) ||
         (p->sketch && p->strict_hash == q->strict_hash) || share_a_callee(x, a, y, b);
}

static bool same_label(const struct shape_edge *a, const struct shape_edge *b) {
  return a->kind == b->kind && a->case_hash == b->case_hash;
}

bool shapes_have_same_graph(const struct shape *a, const struct shape *b) {
  if (a->block_count != b->block_count)
    return false;
  for (uint32_t i = 0; i < a->block_count; i++)
    if (a->blocks[i].call_count != b->blocks[i].call_count ||
        a->blocks[i].edge_count != b->blocks[i].edge_count)
      return false;
  for (uint32_t i = 0; i < a->edge_count; i++)
    if (a->edges[i].target != b->edges[i].target)
      return false;
  return true;
}

bool shapes_have_same_outline(const struct shape *a, const struct shape *b) {
  bool same = shapes_have_same_graph(a, b);
  for (uint32_t i = 0; same && i < a->block_count; i++)
    same = same_hashes(&a->blocks[i], &b->blocks[i]);
  for (uint32_t i = 0; same && i < a->edge_count; i++)
    same = same_label(&a->edges[i], &b->edges[i]);
  return same;
}

static struct side new_side(const struct shape *shape) {
  const struct side side = {
      .shape = shape,
      .in = adjacency_new(shape->block_count, shape->edges, shape->edge_count, sizeof *shape->edges,
                          offsetof(struct shape_edge, target)),
      .sources = g_new(uint32_t, shape->edge_count),
      .partners = g_new(uint32_t, shape->block_count),
      .neighbours = g_array_new(false, false, sizeof(struct neighbour)),
  };
  for (uint32_t block = 0; block < shape->block_count; block++) {
    side.partners[block] = NO_INDEX;
    for (uint32_t i = 0; i < shape->blocks[block].edge_count; i++)
      side.sources[shape->blocks[block].first_edge + i] = block;
  }
  return side;
}

static void clear_side(struct side *side) {
  adjacency_clear(&side->in);
  g_free(side->sources);
  g_free(side->partners);
  g_array_unref(side->neighbours);
}

static void pair(struct pairing *pairing, uint32_t today, uint32_t old) {
  if (pairing->today.partners[today] != NO_INDEX || pairing->old.partners[old] != NO_INDEX)
    return;
  pairing->today.partners[today] = old;
  pairing->old.partners[old] = today;
  pairing->paired[pairing->pair_count++] = today;
}

/* A hash of the chosen CONTENT of a block, or 0 if it has none of that. */
static uint64_t content_key(const struct shape *shape, uint32_t index, unsigned content) {
  const struct shape_block *block = &shape->blocks[index];
  const uint64_t hashes = (content & STATEMENTS ? (uint64_t)block->strict_hash << 32 : 0) |
                          (content & OPERATIONS ? (uint64_t)block->loose_hash << 16 : 0) |
                          (content & TEST ? block->test_hash : 0);
  const uint32_t calls = content & CALLEES ? block->call_count : 0;
  uint64_t key = hashes * 2 + (block->test_hash != 0);
  for (uint32_t i = 0; i < calls; i++) {
    const char *const *callee = &shape->calls[block->first_call + i].callee;
    key = XXH3_64bits_withSeed((const void *)callee, sizeof *callee, key);
  }
  return hashes || calls ? key : 0;
}

static uint64_t *unpaired_keys(const struct side *side, unsigned content) {
  uint64_t *keys = g_new(uint64_t, side->shape->block_count);
  for (uint32_t i = 0; i < side->shape->block_count; i++)
    keys[i] = side->partners[i] == NO_INDEX ? content_key(side->shape, i, content) : 0;
  return keys;
}

static void pair_unique(struct pairing *pairing, unsigned content) {
  const uint32_t count = pairing->today.shape->block_count;
  g_autofree uint64_t *ours = unpaired_keys(&pairing->today, content);
  g_autofree uint64_t *theirs = unpaired_keys(&pairing->old, content);
  g_autofree uint32_t *partners = g_new(uint32_t, count);
  unique_align(ours, count, theirs, pairing->old.shape->block_count, partners);
  for (uint32_t i = 0; i < count; i++)
    if (ours[i] && partners[i] != NO_INDEX)
      pair(pairing, i, partners[i]);
}

/* Pairs take part as tokens of their own, so that they hold the others in place. */
static void pair_in_order(struct pairing *pairing, unsigned content) {
  const uint32_t count = pairing->today.shape->block_count;
  if (pairing->hit_size_limit || pairing->pair_count == count)
    return;
  g_autofree uint64_t *ours = unpaired_keys(&pairing->today, content);
  g_autofree uint64_t *theirs = unpaired_keys(&pairing->old, content);
  for (uint32_t i = 0; i < count; i++) {
    const uint32_t partner = pairing->today.partners[i];
    if (partner != NO_INDEX)
      ours[i] = theirs[partner] = UINT64_MAX - 1 - i;
    else if (!ours[i])
      ours[i] = UINT64_MAX;
  }
  g_autofree uint32_t *partners = g_new(uint32_t, count);
  pairing->hit_size_limit |=
      !lcs_align(ours, count, theirs, pairing->old.shape->block_count, partners);
  for (uint32_t i = 0; i < count; i++)
    if (partners[i] != NO_INDEX)
      pair(pairing, i, partners[i]);
}

/* The block after or before BLOCK in a straight line, or NO_INDEX. */
static uint32_t next_in_line(const struct side *side, uint32_t index, bool forward) {
  const struct shape_block *block = &side->shape->blocks[index];
  if (forward) {
    for (uint32_t i = 0; i < MIN(block->edge_count, 2); i++)
      if (side->shape->edges[block->first_edge + i].kind == BRANCH_ALWAYS)
        return side->shape->edges[block->first_edge + i].target;
    return NO_INDEX;
  }
  if (block->predecessor_count != 1)
    return NO_INDEX;
  const uint32_t edge = side->in.edges[side->in.first[index]];
  return side->shape->edges[edge].kind == BRANCH_ALWAYS || block_is_empty(block)
             ? side->sources[edge]
             : NO_INDEX;
}

static void add_line(struct side *side, uint32_t edge, bool forward) {
  uint32_t block = forward ? side->shape->edges[edge].target : side->sources[edge];
  for (uint32_t hops = 0; hops < MAX_HOPS && block != NO_INDEX && side->partners[block] == NO_INDEX;
       hops++, block = next_in_line(side, block, forward)) {
    const struct neighbour neighbour = {block, hops, &side->shape->edges[edge], 0, NO_INDEX};
    if (!block_is_empty(&side->shape->blocks[block]))
      g_array_append_val(side->neighbours, neighbour);
  }
}

static void list_neighbours(struct side *side, uint32_t index, bool forward) {
  const struct shape_block *block = &side->shape->blocks[index];
  g_array_set_size(side->neighbours, 0);
  if (forward)
    for (uint32_t i = 0; i < block->edge_count; i++)
      add_line(side, block->first_edge + i, true);
  else
    FOR_EACH_ADJACENT (edge, &side->in, index)
      add_line(side, edge, false);
}

static int content_score(const struct shape *x, uint32_t a, const struct shape *y, uint32_t b) {
  if (blocks_are_identical(x, a, y, b))
    return SCORE_IDENTICAL;
  const struct shape_block *p = &x->blocks[a], *q = &y->blocks[b];
  int score = 0;
  if (p->test_hash || q->test_hash)
    score += p->test_hash == q->test_hash ? 5 : p->test_hash && q->test_hash ? 1 : -2;
  if (p->sketch && p->strict_hash == q->strict_hash)
    score += 4;
  else if (p->loose_hash == q->loose_hash)
    score += p->sketch ? 2 : 1;
  else if (2 * __builtin_popcount(p->sketch & q->sketch) >=
           __builtin_popcount(p->sketch | q->sketch))
    score += 1;
  if (p->call_count || q->call_count)
    score += same_callees(x, a, y, b) ? 4 : share_a_callee(x, a, y, b) ? 3 : -1;
  return score;
}

/* How many successors of today's block are paired with successors of the old one. */
static int common_successors(const struct pairing *pairing, uint32_t today, uint32_t old) {
  const struct shape *x = pairing->today.shape, *y = pairing->old.shape;
  const struct shape_block *p = &x->blocks[today], *q = &y->blocks[old];
  int common = 0;
  for (uint32_t i = 0; i < MIN(p->edge_count, MAX_WITNESSES); i++)
    for (uint32_t j = 0; j < MIN(q->edge_count, MAX_WITNESSES); j++)
      common += pairing->today.partners[x->edges[p->first_edge + i].target] ==
                y->edges[q->first_edge + j].target;
  return common;
}

static void consider(struct neighbour *neighbour, int score, uint32_t other) {
  if (score < neighbour->best_score)
    return;
  neighbour->best = score > neighbour->best_score ? other : NO_INDEX;
  neighbour->best_score = score;
}

/* Pair the neighbours on one side of a pair that prefer each other to all others. */
static void pair_neighbours(struct pairing *pairing, uint32_t today, bool forward, int threshold) {
  list_neighbours(&pairing->today, today, forward);
  if (!pairing->today.neighbours->len)
    return;
  list_neighbours(&pairing->old, pairing->today.partners[today], forward);
  const uint32_t our_count = pairing->today.neighbours->len;
  const uint32_t their_count = pairing->old.neighbours->len;
  if ((uint64_t)our_count * their_count > MAX_COMPARISONS)
    return;
  struct neighbour *ours = (void *)pairing->today.neighbours->data;
  struct neighbour *theirs = (void *)pairing->old.neighbours->data;
  for (uint32_t i = 0; i < our_count; i++)
    for (uint32_t j = 0; j < their_count; j++) {
      const uint32_t a = ours[i].block, b = theirs[j].block;
      const int score = content_score(pairing->today.shape, a, pairing->old.shape, b) +
                        (same_label(ours[i].edge, theirs[j].edge) ? 1 + forward : 0) +
                        common_successors(pairing, a, b);
      if (score < threshold)
        continue;
      const int nearest_first = 2 * MAX_HOPS * score - (int)(ours[i].hops + theirs[j].hops);
      consider(&ours[i], nearest_first, j);
      consider(&theirs[j], nearest_first, i);
    }
  for (uint32_t i = 0; i < our_count; i++)
    if (ours[i].best != NO_INDEX && theirs[ours[i].best].best == i)
      pair(pairing, ours[i].block, theirs[ours[i].best].block);
}

/* Forwards first: a block has few successors, and labels tell them apart. */
static void grow(struct pairing *pairing, int threshold) {
  for (uint32_t ahead = 0, behind = 0; behind < pairing->pair_count;) {
    const bool forward = ahead < pairing->pair_count;
    pair_neighbours(pairing, pairing->paired[forward ? ahead++ : behind++], forward, threshold);
  }
}

static void pair_entries(struct pairing *pairing, int threshold) {
  if (content_score(pairing->today.shape, 0, pairing->old.shape, 0) >= threshold)
    pair(pairing, 0, 0);
}

uint32_t *pair_blocks(const struct shape *today, const struct shape *old, bool was_moved,
                      bool *hit_size_limit) {
  g_autofree uint32_t *paired = g_new(uint32_t, today->block_count);
  struct pairing pairing = {.today = new_side(today), .old = new_side(old), .paired = paired};
  const unsigned everything = STATEMENTS | OPERATIONS | TEST | CALLEES;
  pair_unique(&pairing, everything);
  pair_entries(&pairing, SCORE_IDENTICAL);
  grow(&pairing, SCORE_IDENTICAL);
  pair_in_order(&pairing, everything);
  grow(&pairing, SCORE_ALIKE);

  static const unsigned parts[] = {TEST | CALLEES, TEST, STATEMENTS | CALLEES, CALLEES};
  for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
    pair_unique(&pairing, parts[i]);
  grow(&pairing, SCORE_ALIKE);
  pair_in_order(&pairing, TEST);
  pair_entries(&pairing, 1);
  grow(&pairing, SCORE_PLAUSIBLE);
  pair_in_order(&pairing, OPERATIONS | CALLEES);
  grow(&pairing, SCORE_PLAUSIBLE);
  if (was_moved)
    grow(&pairing, SCORE_IN_PLACE);

  *hit_size_limit |= pairing.hit_size_limit;
  uint32_t *partners = g_steal_pointer(&pairing.today.partners);
  clear_side(&pairing.today);
  clear_side(&pairing.old);
  return partners;
}
