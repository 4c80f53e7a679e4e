#include "profile/match/functions/similarity.h"

enum feature_kind { FEATURE_STRICT, FEATURE_LOOSE, FEATURE_TEST, FEATURE_CALLEE };

static void add_feature(GArray *features, enum feature_kind kind, uint32_t hash) {
  const uint32_t feature = hash << 2 | kind;
  g_array_append_val(features, feature);
}

static void add_shape(GArray *features, const struct shape *shape) {
  for (uint32_t i = 0; i < shape->block_count; i++) {
    const struct shape_block *block = &shape->blocks[i];
    /* Every function has empty blocks and a plain return. */
    if (block->sketch && (block->edge_count || block->call_count || shape->block_count <= 2)) {
      add_feature(features, FEATURE_STRICT, block->strict_hash);
      add_feature(features, FEATURE_LOOSE, block->loose_hash);
    }
    if (block->test_hash)
      add_feature(features, FEATURE_TEST, block->test_hash);
  }
  for (uint32_t i = 0; i < shape->call_count; i++)
    if (shape->calls[i].callee)
      add_feature(features, FEATURE_CALLEE, g_str_hash(shape->calls[i].callee));
}

GArray *features_of(const struct shape *const *shapes, uint32_t count) {
  GArray *features = g_array_new(false, false, sizeof(uint32_t));
  for (uint32_t i = 0; i < count; i++)
    add_shape(features, shapes[i]);
  g_array_sort(features, uint32_compare);
  return features;
}

GArray *features_of_text(const char *text) {
  GArray *features = g_array_new(false, false, sizeof(uint32_t));
  for (uint32_t run = 0; *text; text++) {
    run = (run << 8 | (unsigned char)*text) & 0xffffff;
    g_array_append_val(features, run);
  }
  g_array_sort(features, uint32_compare);
  return features;
}

double features_similarity(const GArray *a, const GArray *b) {
  uint32_t common = 0;
  for (uint32_t i = 0, j = 0; i < a->len && j < b->len;) {
    const uint32_t x = g_array_index(a, uint32_t, i), y = g_array_index(b, uint32_t, j);
    common += x == y;
    i += x <= y;
    j += y <= x;
  }
  return a->len || b->len ? 2.0 * common / (a->len + b->len) : 1;
}

double shape_similarity(const struct shape *a, const struct shape *b) {
  g_autoptr(GArray) ours = features_of(&a, 1);
  g_autoptr(GArray) theirs = features_of(&b, 1);
  return features_similarity(ours, theirs);
}
