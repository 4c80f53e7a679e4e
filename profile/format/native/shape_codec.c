#include "profile/format/native/shape_codec.h"

/* A block is one number: calls << 3 | edges << 1 | returns. */
enum { MANY_EDGES = 3, EDGES_SHIFT = 1, CALLS_SHIFT = 3 };
/* An edge too: distance * 16 + has a case hash * 8 + kind, signed. */
enum { KIND_MASK = 7, HAS_CASE_HASH = 8, DISTANCE_SHIFT = 4 };

static void put_small_hash(struct column_writer *out, uint16_t hash) {
  if (column_put_key(out, COLUMN_TESTS, hash))
    buffer_u16(out->columns[COLUMN_HASHES], hash);
}

static uint16_t get_small_hash(struct column_reader *in) {
  uint64_t hash;
  if (!column_get_key(in, COLUMN_TESTS, &hash)) {
    hash = cursor_u16(&in->columns[COLUMN_HASHES]);
    column_define_key(in, COLUMN_TESTS, hash);
  }
  return hash;
}

/* Many blocks are the same, and more do the same operations. */
static void put_hashes(struct column_writer *out, const struct shape_block *block) {
  const uint32_t operations = (uint32_t)block->sketch << 16 | block->loose_hash;
  if (column_put_key(out, COLUMN_BODIES, (uint64_t)operations << 16 | block->strict_hash)) {
    if (column_put_key(out, COLUMN_OPERATIONS, operations))
      buffer_u32(out->columns[COLUMN_HASHES], operations);
    buffer_u16(out->columns[COLUMN_HASHES], block->strict_hash);
  }
}

static void get_hashes(struct column_reader *in, struct shape_block *block) {
  uint64_t body, operations;
  if (!column_get_key(in, COLUMN_BODIES, &body)) {
    if (!column_get_key(in, COLUMN_OPERATIONS, &operations)) {
      operations = cursor_u32(&in->columns[COLUMN_HASHES]);
      column_define_key(in, COLUMN_OPERATIONS, operations);
    }
    body = operations << 16 | cursor_u16(&in->columns[COLUMN_HASHES]);
    column_define_key(in, COLUMN_BODIES, body);
  }
  block->strict_hash = (uint16_t)body;
  block->loose_hash = (uint16_t)(body >> 16);
  block->sketch = (uint16_t)(body >> 32);
}

static void put_block(struct column_writer *out, const struct shape_block *block) {
  GString *blocks = out->columns[COLUMN_BLOCKS];
  buffer_uleb(blocks, (uint64_t)block->call_count << CALLS_SHIFT |
                          MIN(block->edge_count, MANY_EDGES) << EDGES_SHIFT | block->returns);
  if (block->edge_count >= MANY_EDGES)
    buffer_uleb(blocks, block->edge_count);
  put_hashes(out, block);
  put_small_hash(out, block->test_hash);
}

static void get_block(struct column_reader *in, struct shape_block *block) {
  const uint32_t token = cursor_uleb32(&in->columns[COLUMN_BLOCKS]);
  block->returns = token & 1;
  block->call_count = token >> CALLS_SHIFT;
  block->edge_count = token >> EDGES_SHIFT & MANY_EDGES;
  if (block->edge_count == MANY_EDGES)
    block->edge_count = cursor_uleb32(&in->columns[COLUMN_BLOCKS]);
  get_hashes(in, block);
  block->test_hash = get_small_hash(in);
}

static void put_edge(struct column_writer *out, uint32_t source, const struct shape_edge *edge) {
  const int64_t distance = (int64_t)edge->target - source - 1;
  buffer_sleb(out->columns[COLUMN_EDGES], distance * (1 << DISTANCE_SHIFT) +
                                              (edge->case_hash ? HAS_CASE_HASH : 0) + edge->kind);
  if (edge->case_hash)
    put_small_hash(out, edge->case_hash);
}

static void get_edge(struct column_reader *in, uint32_t source, struct shape_edge *edge) {
  const int64_t token = cursor_sleb(&in->columns[COLUMN_EDGES]);
  if ((token & KIND_MASK) > BRANCH_EXCEPTION)
    cursor_fail(&in->columns[COLUMN_EDGES], "an edge is of an unknown kind");
  edge->kind = token & KIND_MASK;
  edge->target = source + 1 + (uint32_t)(token >> DISTANCE_SHIFT);
  edge->case_hash = token & HAS_CASE_HASH ? get_small_hash(in) : 0;
}

static void put_line_constants(GString *out, const struct shape *shape) {
  struct line_constant previous = {0};
  buffer_uleb(out, shape->line_constant_count);
  for (uint32_t i = 0; i < shape->line_constant_count; i++) {
    const struct line_constant *constant = &shape->line_constants[i];
    buffer_uleb(out, constant->ordinal - previous.ordinal);
    buffer_sleb(out, (int64_t)constant->line - previous.line);
    buffer_sleb(out, (int64_t)(constant->value - constant->line));
    previous = *constant;
  }
}

static void get_line_constants(struct cursor *in, struct shape *shape) {
  struct line_constant constant = {0};
  shape->line_constant_count = cursor_count(in, 3);
  shape->line_constants = g_new(struct line_constant, shape->line_constant_count);
  for (uint32_t i = 0; i < shape->line_constant_count; i++) {
    constant.ordinal += cursor_uleb32(in);
    constant.line += (uint32_t)cursor_sleb(in);
    constant.value = constant.line + (uint64_t)cursor_sleb(in);
    shape->line_constants[i] = constant;
  }
}

/* A line is one number: its distance from *PREVIOUS * 2 + has a discriminator, signed. */
static void put_line(GString *out, uint16_t *previous, uint16_t line, uint16_t discriminator) {
  buffer_sleb(out, (int16_t)(line - *previous) * 2 + (discriminator != 0));
  if (discriminator)
    buffer_uleb(out, discriminator);
  *previous = line;
}

static uint16_t get_line(struct cursor *in, uint16_t *previous, uint16_t *discriminator) {
  const int64_t token = cursor_sleb(in);
  *discriminator = token & 1 ? cursor_index(in, UINT16_MAX + 1) : 0;
  return *previous += (uint16_t)(token >> 1);
}

static void put_lines(GString *out, const struct shape *shape) {
  buffer_uleb(out, shape->has_lines ? 1 + shape->inline_attribute : 0);
  uint16_t previous = 0;
  for (uint32_t block = 0, line = 0, call = 0; shape->has_lines && block < shape->block_count;
       block++) {
    uint32_t end = line;
    while (end < shape->line_count && shape->lines[end].block == block)
      end++;
    buffer_uleb(out, end - line);
    for (; line < end; line++)
      put_line(out, &previous, shape->lines[line].line, shape->lines[line].discriminator);
    uint16_t near = previous;
    for (uint32_t left = shape->blocks[block].call_count; left; left--, call++)
      put_line(out, &near, shape->calls[call].line, shape->calls[call].discriminator);
  }
}

static void get_lines(struct cursor *in, struct shape *shape) {
  const uint32_t token = cursor_index(in, 1 + INLINE_NEVER + 1);
  if (!token)
    return;
  shape->has_lines = true;
  shape->inline_attribute = token - 1;
  GArray *lines = g_array_new(false, false, sizeof(struct block_line));
  uint16_t previous = 0;
  for (uint32_t block = 0, call = 0; block < shape->block_count; block++) {
    for (uint32_t left = cursor_count(in, 1); left; left--) {
      struct block_line line = {.block = block};
      line.line = get_line(in, &previous, &line.discriminator);
      g_array_append_val(lines, line);
    }
    uint16_t near = previous;
    for (uint32_t left = shape->blocks[block].call_count; left; left--, call++)
      shape->calls[call].line = get_line(in, &near, &shape->calls[call].discriminator);
  }
  shape->line_count = lines->len;
  shape->lines = (struct block_line *)(void *)g_array_free(lines, false);
}

void shape_put(struct column_writer *out, const struct shape *shape) {
  buffer_uleb(out->columns[COLUMN_ENTRIES], shape->block_count);
  for (uint32_t i = 0; i < shape->block_count; i++)
    put_block(out, &shape->blocks[i]);
  for (uint32_t i = 0, edge = 0; i < shape->block_count; i++)
    for (uint32_t j = 0; j < shape->blocks[i].edge_count; j++)
      put_edge(out, i, &shape->edges[edge++]);
  column_put_name(out, shape->file);
  for (uint32_t i = 0; i < shape->call_count; i++)
    column_put_name(out, shape->calls[i].callee);
  put_line_constants(out->columns[COLUMN_ENTRIES], shape);
  put_lines(out->columns[COLUMN_SOURCE_LINES], shape);
}

/* COUNT if COLUMN has a byte left for each, else 0. */
static uint32_t affordable(struct column_reader *in, enum column column, uint64_t count) {
  return count <= MIN(cursor_remaining(&in->columns[column]), UINT32_MAX)
             ? count
             : cursor_fail(&in->columns[column], "a shape is larger than its data");
}

/* The blocks come first, because they say how many edges and calls there are. */
static struct shape *get_blocks(struct column_reader *in) {
  const uint32_t count = affordable(in, COLUMN_BLOCKS, cursor_uleb(&in->columns[COLUMN_ENTRIES]));
  struct shape_block *blocks = g_new0(struct shape_block, count);
  uint64_t edges = 0, calls = 0;
  for (uint32_t i = 0; i < count; i++) {
    get_block(in, &blocks[i]);
    edges += blocks[i].edge_count;
    calls += blocks[i].call_count;
  }
  struct shape *shape = shape_new(0, affordable(in, COLUMN_EDGES, edges),
                                  affordable(in, COLUMN_NAME_REFERENCES, calls));
  shape->block_count = count;
  shape->blocks = blocks;
  return shape;
}

static bool get_rest(struct column_reader *in, struct shape *shape) {
  for (uint32_t i = 0, edge = 0; i < shape->block_count; i++)
    for (uint32_t j = 0; j < shape->blocks[i].edge_count; j++)
      get_edge(in, i, &shape->edges[edge++]);
  shape->file = column_get_name(in);
  for (uint32_t i = 0; i < shape->call_count; i++)
    shape->calls[i].callee = column_get_name(in);
  get_line_constants(&in->columns[COLUMN_ENTRIES], shape);
  if (in->has_source_lines)
    get_lines(&in->columns[COLUMN_SOURCE_LINES], shape);
  return !column_failure(in) &&
         (shape_finish(shape) ||
          cursor_fail(&in->columns[COLUMN_EDGES], "a shape's edges do not fit its blocks"));
}

struct shape *shape_get(struct column_reader *in) {
  struct shape *shape = get_blocks(in);
  if (!column_failure(in) && get_rest(in, shape))
    return shape;
  shape_free(shape);
  return NULL;
}
