#include "profile/model/shape.h"

#include <xxhash.h>

struct shape *shape_new(uint32_t blocks, uint32_t edges, uint32_t calls) {
  struct shape *shape = g_new0(struct shape, 1);
  shape->block_count = blocks;
  shape->edge_count = edges;
  shape->call_count = calls;
  shape->blocks = g_new0(struct shape_block, blocks);
  shape->edges = g_new0(struct shape_edge, edges);
  shape->calls = g_new0(struct shape_call, calls);
  for (uint32_t i = 0; i < edges; i++)
    shape->edges[i].guess = -1;
  return shape;
}

#define COPY_ARRAY(array, count) g_memdup2(array, (count) * sizeof *(array))

static struct shape *shape_copy(const struct shape *shape) {
  struct shape *copy = COPY_ARRAY(shape, 1);
  copy->other_owners = 0;
  copy->blocks = COPY_ARRAY(shape->blocks, shape->block_count);
  copy->edges = COPY_ARRAY(shape->edges, shape->edge_count);
  copy->calls = COPY_ARRAY(shape->calls, shape->call_count);
  copy->line_constants = COPY_ARRAY(shape->line_constants, shape->line_constant_count);
  copy->lines = COPY_ARRAY(shape->lines, shape->line_count);
  return copy;
}

struct shape *shape_share(struct shape *shape) {
  shape->other_owners++;
  return shape;
}

void shape_rename_callee(struct shape **shape, uint32_t call, const char *callee) {
  if ((*shape)->calls[call].callee == callee)
    return;
  if ((*shape)->other_owners) {
    (*shape)->other_owners--;
    *shape = shape_copy(*shape);
  }
  (*shape)->calls[call].callee = callee;
}

void shape_free(struct shape *shape) {
  if (!shape || shape->other_owners--)
    return;
  g_free(shape->blocks);
  g_free(shape->edges);
  g_free(shape->calls);
  g_free(shape->line_constants);
  g_free(shape->lines);
  g_free(shape);
}

bool shape_finish(struct shape *shape) {
  uint64_t calls = 0, edges = 0;
  for (uint32_t i = 0; i < shape->block_count; i++) {
    struct shape_block *block = &shape->blocks[i];
    block->first_call = calls;
    block->first_edge = edges;
    block->predecessor_count = 0;
    calls += block->call_count;
    edges += block->edge_count;
  }
  if (!shape->block_count || calls != shape->call_count || edges != shape->edge_count)
    return false;
  for (uint32_t i = 0; i < shape->edge_count; i++) {
    const uint32_t target = shape->edges[i].target;
    if (target == 0 || target >= shape->block_count)
      return false;
    shape->blocks[target].predecessor_count++;
  }
  return true;
}

#define RETURN_IF_DIFFERENT(field)                                                                 \
  if (a->field != b->field)                                                                        \
  return COMPARE(a->field, b->field)

static int compare_lines(const struct shape *a, const struct shape *b) {
  RETURN_IF_DIFFERENT(inline_attribute);
  RETURN_IF_DIFFERENT(line_count);
  for (uint32_t i = 0; i < a->line_count; i++) {
    RETURN_IF_DIFFERENT(lines[i].block);
    RETURN_IF_DIFFERENT(lines[i].line);
    RETURN_IF_DIFFERENT(lines[i].discriminator);
  }
  for (uint32_t i = 0; i < a->call_count; i++) {
    RETURN_IF_DIFFERENT(calls[i].line);
    RETURN_IF_DIFFERENT(calls[i].discriminator);
  }
  return 0;
}

int shape_compare(const struct shape *a, const struct shape *b) {
  if (a->has_lines != b->has_lines)
    return a->has_lines ? -1 : 1;
  RETURN_IF_DIFFERENT(block_count);
  RETURN_IF_DIFFERENT(edge_count);
  RETURN_IF_DIFFERENT(call_count);
  RETURN_IF_DIFFERENT(line_constant_count);
  for (uint32_t i = 0; i < a->block_count; i++) {
    RETURN_IF_DIFFERENT(blocks[i].strict_hash);
    RETURN_IF_DIFFERENT(blocks[i].loose_hash);
    RETURN_IF_DIFFERENT(blocks[i].test_hash);
    RETURN_IF_DIFFERENT(blocks[i].sketch);
    RETURN_IF_DIFFERENT(blocks[i].returns);
    RETURN_IF_DIFFERENT(blocks[i].call_count);
    RETURN_IF_DIFFERENT(blocks[i].edge_count);
  }
  for (uint32_t i = 0; i < a->edge_count; i++) {
    RETURN_IF_DIFFERENT(edges[i].target);
    RETURN_IF_DIFFERENT(edges[i].kind);
    RETURN_IF_DIFFERENT(edges[i].case_hash);
  }
  for (uint32_t i = 0; i < a->line_constant_count; i++) {
    RETURN_IF_DIFFERENT(line_constants[i].ordinal);
    RETURN_IF_DIFFERENT(line_constants[i].line);
    RETURN_IF_DIFFERENT(line_constants[i].value);
  }
  int order = g_strcmp0(a->file, b->file);
  for (uint32_t i = 0; i < a->call_count && !order; i++)
    order = g_strcmp0(a->calls[i].callee, b->calls[i].callee);
  return order ? order : compare_lines(a, b);
}

struct probe_place shape_find_probe(const struct shape *shape, uint32_t probe) {
  if (probe == 0 || probe > shape_probe_count(shape))
    return (struct probe_place){NO_INDEX, NO_INDEX};
  uint32_t block = 0, end = shape->block_count;
  while (end - block > 1) {
    const uint32_t middle = block + (end - block) / 2;
    if (shape_block_probe(shape, middle) <= probe)
      block = middle;
    else
      end = middle;
  }
  const bool is_block = shape_block_probe(shape, block) == probe;
  return (struct probe_place){block, is_block ? NO_INDEX : probe - 2 - block};
}

uint64_t checksum_constant_term(uint32_t ordinal, uint64_t value) {
  const uint64_t bytes = GUINT64_TO_LE(value);
  return XXH3_64bits_withSeed(&bytes, sizeof bytes, ordinal);
}

bool shape_same_code(const struct shape *a, uint64_t a_checksum, const struct shape *b,
                     uint64_t b_checksum) {
  if (a->block_count != b->block_count || a->edge_count != b->edge_count ||
      a->call_count != b->call_count)
    return false;
  /* A constant that only one side left out of its checksum is added back in. */
  for (uint32_t i = 0, j = 0; i < a->line_constant_count || j < b->line_constant_count;) {
    const struct line_constant *x = i < a->line_constant_count ? &a->line_constants[i] : NULL;
    const struct line_constant *y = j < b->line_constant_count ? &b->line_constants[j] : NULL;
    if (x && (!y || x->ordinal < y->ordinal)) {
      a_checksum += checksum_constant_term(x->ordinal, x->value);
      i++;
    } else if (!x || y->ordinal < x->ordinal) {
      b_checksum += checksum_constant_term(y->ordinal, y->value);
      j++;
    } else if (x->value == y->value || x->value - x->line == y->value - y->line) {
      i++;
      j++;
    } else {
      return false;
    }
  }
  return a_checksum == b_checksum;
}
