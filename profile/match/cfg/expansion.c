#include "profile/match/cfg/expansion.h"

#include "profile/match/cfg/anchors.h"

enum { MAX_EXPANSION_DEPTH = 6, GROWTH_FACTOR = 2, FREE_GROWTH = 1500 };

static bool may_expand(const GArray *frames, uint32_t frame, const struct function *callee) {
  for (int depth = 0; depth < MAX_EXPANSION_DEPTH; depth++) {
    const struct inline_frame *at = &g_array_index(frames, struct inline_frame, frame);
    if (at->function == callee)
      return false;
    if (frame == 0)
      return true;
    frame = at->parent;
  }
  return false;
}

/* Breadth first, so that the children of each frame follow one another in the order of its calls.
 */
static void choose_frames(GArray *frames, callee_chooser *choose, void *data) {
  const struct shape *own = g_array_index(frames, struct inline_frame, 0).function->shape;
  uint64_t room = FREE_GROWTH + (uint64_t)GROWTH_FACTOR * shape_probe_count(own);
  for (uint32_t frame = 0; frame < frames->len; frame++) {
    const struct function *caller = g_array_index(frames, struct inline_frame, frame).function;
    g_autoptr(GArray) anchors = shape_anchors(caller->shape);
    FOR_EACH_ELEMENT (const struct anchor, site, anchors) {
      const struct function *callee =
          site->callee ? choose(caller, probe_location(site->offset), site->callee, data) : NULL;
      if (!callee || shape_probe_count(callee->shape) > room || !may_expand(frames, frame, callee))
        continue;
      room -= shape_probe_count(callee->shape);
      const struct inline_frame child = frame_inlined_at(callee, frame, site->offset);
      g_array_append_val(frames, child);
    }
  }
}

/* Place the frames' blocks, and make a shape of the right size. */
static struct shape *allocate_shape(const GArray *frames, uint32_t *first_blocks) {
  g_autofree uint32_t *children = g_new0(uint32_t, frames->len);
  for (uint32_t i = 1; i < frames->len; i++)
    children[g_array_index(frames, struct inline_frame, i).parent]++;
  uint32_t blocks = 0, edges = 0, calls = 0;
  for (uint32_t i = 0; i < frames->len; i++) {
    const struct shape *shape = g_array_index(frames, struct inline_frame, i).function->shape;
    first_blocks[i] = blocks;
    blocks += shape->block_count + children[i];
    edges += shape->edge_count + children[i];
    calls += shape->call_count - children[i];
    for (uint32_t block = 0; i && block < shape->block_count; block++)
      edges += shape->blocks[block].returns && !shape->blocks[block].edge_count;
  }
  return shape_new(blocks, edges, calls);
}

struct builder {
  struct expansion *expansion;
  uint32_t blocks, edges, calls; /* Made so far. */
  uint32_t next_child;           /* The first frame whose call has not been met. */
  uint32_t *continuations;       /* By frame, the block that it returns to. */
};

static struct shape_block *current_block(const struct builder *builder) {
  return &builder->expansion->shape->blocks[builder->blocks - 1];
}

static void add_edge(struct builder *builder, struct shape_edge edge) {
  builder->expansion->shape->edges[builder->edges++] = edge;
  current_block(builder)->edge_count++;
}

static void add_jump(struct builder *builder, uint32_t target) {
  add_edge(builder, (struct shape_edge){.target = target, .kind = BRANCH_ALWAYS, .guess = 1});
}

static void add_call(struct builder *builder, struct piece piece, uint32_t call) {
  struct expansion *expansion = builder->expansion;
  const struct location location = probe_location(shape_call_probe(piece.block, call));
  const uint32_t next = builder->next_child;
  const struct inline_frame *child =
      next < expansion->frames->len ? expansion_frame(expansion, next) : NULL;
  if (child && child->parent == piece.frame && child->callsite.offset == location.offset) {
    add_jump(builder, expansion->first_blocks[next]);
    builder->continuations[builder->next_child++] = builder->blocks;
    piece.is_first = false;
    expansion->pieces[builder->blocks++] = piece;
    return;
  }
  expansion->calls[builder->calls] = (struct call_origin){builder->blocks - 1, location};
  expansion->shape->calls[builder->calls++] =
      expansion_frame(expansion, piece.frame)->function->shape->calls[call];
  current_block(builder)->call_count++;
}

/* Its edges still lead to the blocks of the frame's own shape. */
static void add_block(struct builder *builder, uint32_t frame, uint32_t index) {
  struct expansion *expansion = builder->expansion;
  const struct shape *shape = expansion_frame(expansion, frame)->function->shape;
  const struct shape_block *block = &shape->blocks[index];
  const struct piece piece = {frame, index, probe_location(shape_block_probe(shape, index)), true,
                              false};
  expansion->pieces[builder->blocks++] = piece;
  *current_block(builder) = (struct shape_block){
      .strict_hash = block->strict_hash, .loose_hash = block->loose_hash, .sketch = block->sketch};
  for (uint32_t i = 0; i < block->call_count; i++)
    add_call(builder, piece, block->first_call + i);

  expansion->pieces[builder->blocks - 1].is_last = true;
  current_block(builder)->test_hash = block->test_hash;
  current_block(builder)->returns = block->returns && frame == 0;
  for (uint32_t i = 0; i < block->edge_count; i++)
    add_edge(builder, shape->edges[block->first_edge + i]);
  if (frame && block->returns && !block->edge_count)
    add_jump(builder, builder->continuations[frame]);
}

static void add_frame(struct builder *builder, uint32_t frame) {
  const struct shape *shape = expansion_frame(builder->expansion, frame)->function->shape;
  g_autofree uint32_t *starts = g_new(uint32_t, shape->block_count);
  g_autofree uint32_t *edge_ends = g_new(uint32_t, shape->block_count);
  for (uint32_t block = 0; block < shape->block_count; block++) {
    starts[block] = builder->blocks;
    add_block(builder, frame, block);
    edge_ends[block] = builder->edges;
  }
  for (uint32_t block = 0; block < shape->block_count; block++)
    for (uint32_t i = 1; i <= shape->blocks[block].edge_count; i++) {
      struct shape_edge *edge = &builder->expansion->shape->edges[edge_ends[block] - i];
      edge->target = starts[edge->target];
    }
}

struct expansion *expand_function(const struct function *function, callee_chooser *choose,
                                  void *data) {
  struct expansion *expansion = g_new(struct expansion, 1);
  expansion->frames = g_array_new(false, false, sizeof(struct inline_frame));
  const struct inline_frame own = {.function = function, .parent = NO_INDEX};
  g_array_append_val(expansion->frames, own);
  if (choose)
    choose_frames(expansion->frames, choose, data);
  expansion->first_blocks = g_new(uint32_t, expansion->frames->len);
  expansion->shape = allocate_shape(expansion->frames, expansion->first_blocks);
  expansion->pieces = g_new(struct piece, expansion->shape->block_count);
  expansion->calls = g_new(struct call_origin, expansion->shape->call_count);
  g_autofree uint32_t *continuations = g_new(uint32_t, expansion->frames->len);
  struct builder builder = {
      .expansion = expansion, .next_child = 1, .continuations = continuations};
  for (uint32_t frame = 0; frame < expansion->frames->len; frame++)
    add_frame(&builder, frame);
  shape_finish(expansion->shape);
  return expansion;
}

void expansion_free(struct expansion *expansion) {
  if (!expansion)
    return;
  shape_free(expansion->shape);
  g_array_unref(expansion->frames);
  g_free(expansion->first_blocks);
  g_free(expansion->pieces);
  g_free(expansion->calls);
  g_free(expansion);
}

uint32_t expansion_find_call(const struct expansion *expansion, uint32_t frame,
                             struct location location) {
  for (uint32_t low = 0, high = expansion->shape->call_count; low < high;) {
    const uint32_t middle = low + (high - low) / 2;
    const struct call_origin *call = &expansion->calls[middle];
    const uint32_t its_frame = expansion->pieces[call->block].frame;
    const int order =
        its_frame != frame ? COMPARE(its_frame, frame) : location_compare(call->location, location);
    if (order == 0)
      return middle;
    if (order < 0)
      low = middle + 1;
    else
      high = middle;
  }
  return NO_INDEX;
}
