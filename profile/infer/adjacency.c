#include "profile/infer/adjacency.h"

static uint32_t block_at(const void *edges, size_t position) {
  return *(const uint32_t *)(const void *)((const char *)edges + position);
}

struct adjacency adjacency_new(uint32_t block_count, const void *edges, uint32_t edge_count,
                               size_t stride, size_t offset) {
  uint32_t *first = g_new0(uint32_t, (size_t)block_count + 1 + edge_count);
  const struct adjacency adjacency = {first, first + block_count + 1};
  for (uint32_t i = 0; i < edge_count; i++)
    first[block_at(edges, i * stride + offset)]++;
  for (uint32_t i = 0; i < block_count; i++)
    first[i + 1] += first[i];
  for (uint32_t i = edge_count; i--;)
    adjacency.edges[--first[block_at(edges, i * stride + offset)]] = i;
  return adjacency;
}

void adjacency_clear(struct adjacency *adjacency) {
  g_clear_pointer(&adjacency->first, g_free);
}
