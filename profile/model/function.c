#include "profile/model/function.h"

#include <string.h>
#include <xxhash.h>

/* Blocks that compute something, and tests. */
enum { LEAST_TELLING_PARTS = 6 };

uint64_t function_body_key(const struct function *function) {
  const struct shape *shape = function->unit ? function->shape : NULL;
  uint64_t key = 0;
  uint32_t parts = 0;
  for (uint32_t i = 0; shape && i < shape->block_count; i++) {
    const struct shape_block *block = &shape->blocks[i];
    const uint32_t content[] = {
        GUINT32_TO_LE((uint32_t)block->strict_hash << 16 | block->test_hash),
        GUINT32_TO_LE(block->call_count), GUINT32_TO_LE(block->edge_count)};
    key = XXH3_64bits_withSeed(content, sizeof content, key);
    parts += (block->sketch != 0) + (block->test_hash != 0);
  }
  return parts >= LEAST_TELLING_PARTS ? key : 0;
}

int unit_compare(const struct unit *a, const struct unit *b) {
  if (!a || !b)
    return COMPARE(a != NULL, b != NULL);
  const int order = strcmp(a->name, b->name);
  return order ? order : COMPARE(a->id, b->id);
}

int function_compare(const struct function *a, const struct function *b) {
  if (a->name != b->name)
    return strcmp(a->name, b->name);
  const int order = a->unit == b->unit ? 0 : unit_compare(a->unit, b->unit);
  return order ? order : COMPARE(a->checksum, b->checksum);
}
