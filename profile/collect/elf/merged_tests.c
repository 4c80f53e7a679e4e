#include "profile/collect/elf/merged_tests.h"

static bool leads_to(const struct shape *shape, const struct shape_block *block, uint32_t target) {
  return shape->edges[block->first_edge].target == target ||
         shape->edges[block->first_edge + 1].target == target;
}

/* FIRST leads to SECOND and nothing else does, and their other successor is the same. */
static bool is_second_test(const struct shape *shape, uint32_t first, uint32_t second) {
  const struct shape_block *a = &shape->blocks[first], *b = &shape->blocks[second];
  if (!block_is_condition(shape, a) || !block_is_condition(shape, b) || b->call_count ||
      b->predecessor_count != 1 || !leads_to(shape, a, second))
    return false;
  const struct shape_edge *arms = &shape->edges[a->first_edge];
  return leads_to(shape, b, arms[arms[0].target == second].target);
}

static uint64_t probe_key(const struct point *point) {
  return (uint64_t)point->scope << 32 | point->location.offset;
}

struct seen_block {
  uint64_t address;
  uint32_t block;
};

void drop_merged_tests(struct binary_function *compiled) {
  g_autoptr(GHashTable) merged = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
  g_autofree struct seen_block *last = g_new0(struct seen_block, compiled->scopes->len);
  FOR_EACH_ELEMENT (const struct point, point, compiled->points) {
    const struct shape *shape =
        g_array_index(compiled->scopes, struct inline_frame, point->scope).function->shape;
    const struct probe_place place = shape_find_probe(shape, point->location.offset);
    if (place.call != NO_INDEX)
      continue;
    const uint64_t key = probe_key(point);
    if (last[point->scope].address == point->address &&
        is_second_test(shape, last[point->scope].block, place.block))
      g_hash_table_add(merged, g_memdup2(&key, sizeof key));
    last[point->scope] = (struct seen_block){point->address, place.block};
  }

  /* The other copies of a probe go too, since they would count only some of its runs. */
  uint32_t kept = 0;
  FOR_EACH_ELEMENT (const struct point, point, compiled->points) {
    const uint64_t key = probe_key(point);
    if (!g_hash_table_contains(merged, &key))
      g_array_index(compiled->points, struct point, kept++) = *point;
  }
  g_array_set_size(compiled->points, kept);
}
