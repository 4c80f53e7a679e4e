#include "profile/match/cfg/guesses.h"

static const float DOUBT = 0.125F, DEAD_END = 0.001F;
enum { MAX_ARM_BLOCKS = 8 };

static void borrow(struct location_map *map, uint32_t today, uint32_t old) {
  const struct shape *x = map->today->shape, *y = map->old->shape;
  const uint32_t first = x->blocks[today].first_edge, old_first = y->blocks[old].first_edge;
  const bool swapped = x->edges[first].kind != y->edges[old_first].kind;
  map->blocks[today] = (struct link){old, COUNT_UNKNOWN};
  for (uint32_t i = 0; i < 2; i++)
    map->edges[first + i] = (struct link){old_first + (i ^ swapped), COUNT_UNKNOWN};
}

/* Of several old conditions, the one that was paired last is the nearest. */
void borrow_guesses(struct location_map *map) {
  const struct shape *today = map->today->shape, *old = map->old->shape;
  g_autoptr(GHashTable) lenders = g_hash_table_new(NULL, NULL);
  for (uint32_t i = old->block_count; i--;)
    if (block_is_condition(old, &old->blocks[i]))
      g_hash_table_insert(lenders, GUINT_TO_POINTER(old->blocks[i].test_hash), GUINT_TO_POINTER(i));
  for (uint32_t i = 0; i < today->block_count; i++) {
    const uint32_t was = map->blocks[i].old;
    void *test = GUINT_TO_POINTER(today->blocks[i].test_hash), *lender;
    if (was != NO_INDEX && block_is_condition(old, &old->blocks[was]))
      g_hash_table_insert(lenders, GUINT_TO_POINTER(old->blocks[was].test_hash),
                          GUINT_TO_POINTER(was));
    else if (was == NO_INDEX && block_is_condition(today, &today->blocks[i]) &&
             g_hash_table_lookup_extended(lenders, test, NULL, &lender))
      borrow(map, i, GPOINTER_TO_UINT(lender));
  }
}

/* The straight line of new code that a branch leads to. */
struct arm {
  bool calls;
  uint32_t end; /* Where it meets other code; NO_INDEX if it branches first. */
};

static struct arm follow_arm(const struct location_map *map, uint32_t index) {
  const struct shape *shape = map->today->shape;
  struct arm arm = {false, NO_INDEX};
  for (int length = 0; length < MAX_ARM_BLOCKS; length++) {
    const struct shape_block *block = &shape->blocks[index];
    const bool expands = !map->today->pieces[index].is_last;
    if (map->today->pieces[index].is_first &&
        (map->blocks[index].certainty || block->predecessor_count > 1))
      return (struct arm){arm.calls, index};
    arm.calls |= block->call_count || expands;
    if (!expands && block->edge_count != 1)
      break;
    index = expands ? index + 1 : shape->edges[block->first_edge].target;
  }
  return arm;
}

/* An arm that goes round old code, rather than adding to it, may be a fast path. */
static bool adds_calls(const struct location_map *map, uint32_t branch, uint32_t edge) {
  const struct shape *shape = map->today->shape;
  const struct shape_block *block = &shape->blocks[branch];
  const struct arm arm = follow_arm(map, shape->edges[block->first_edge + edge].target);
  if (!arm.calls || arm.end == NO_INDEX || arm.end <= branch || block->edge_count != 2)
    return arm.calls;
  const struct arm other = follow_arm(map, shape->edges[block->first_edge + !edge].target);
  return other.end == NO_INDEX || other.end == arm.end || !map->blocks[other.end].certainty;
}

float edge_guess(const struct shape *shape, const struct shape_block *source,
                 const struct shape_edge *edge) {
  const struct shape_block *target = &shape->blocks[edge->target];
  if (edge->guess >= 0)
    return edge->guess;
  return !target->edge_count && !target->returns ? DEAD_END : 1.0F / (float)source->edge_count;
}

/* What the doubted arms lose goes to the others, if there are any. */
static void doubt_arms(struct location_map *map, uint32_t branch) {
  struct shape *shape = map->today->shape;
  const struct shape_block *block = &shape->blocks[branch];
  struct shape_edge *edges = &shape->edges[block->first_edge];
  float doubted = 0, others = 0;
  for (uint32_t i = 0; i < block->edge_count; i++)
    *(adds_calls(map, branch, i) ? &doubted : &others) += edge_guess(shape, block, &edges[i]);
  for (uint32_t i = 0; i < block->edge_count && doubted > 0 && others > 0; i++)
    edges[i].guess = edge_guess(shape, block, &edges[i]) *
                     (adds_calls(map, branch, i) ? DOUBT : 1 + (1 - DOUBT) * doubted / others);
}

void doubt_new_calls(struct location_map *map) {
  for (uint32_t i = 0; i < map->today->shape->block_count; i++)
    if (map->today->shape->blocks[i].test_hash)
      doubt_arms(map, i);
}
