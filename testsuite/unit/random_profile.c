#include "testsuite/unit/random_profile.h"

#include "profile/format/llvm/text.h"
#include "profile/format/native/native.h"
#include "testsuite/unit/unit.h"

static const char *const name_list[] = {
    "main",   "helper", "_Z3fooi", "f<a::b, c>(d)", "two\nlines",  "a:1 b", " spaced ", "[x]",
    "#hash",  "3rd",    "a @ b",   "caf\xc3\xa9",   "\xff\xfe",    "*",     "%41",      "vtables x",
    "colon:", "",       "\"\"",    "return",        "f.__uniq.12", "tab\t"};

struct maker {
  GRand *random;
  struct profile *profile;
  GPtrArray *functions;
};

static uint32_t below(const struct maker *maker, uint32_t limit) {
  return g_rand_int_range(maker->random, 0, (int)limit);
}

static uint64_t any_count(const struct maker *maker) {
  return below(maker, 200) ? below(maker, 3) * below(maker, 1000) : UINT64_MAX;
}

static const char *any_name(const struct maker *maker) {
  return profile_intern(maker->profile, name_list[below(maker, G_N_ELEMENTS(name_list))]);
}

static void add_any_lines(const struct maker *maker, struct shape *shape) {
  enum { MOST_IN_BLOCK = 3 };
  shape->has_lines = true;
  shape->inline_attribute = below(maker, INLINE_NEVER + 1);
  shape->lines = g_new(struct block_line, (size_t)MOST_IN_BLOCK * shape->block_count);
  for (uint32_t block = 0; block < shape->block_count; block++) {
    uint16_t line = below(maker, 8) ? below(maker, 10) : 65000;
    for (uint32_t left = below(maker, MOST_IN_BLOCK + 1); left; left--, line += 1 + below(maker, 3))
      shape->lines[shape->line_count++] = (struct block_line){block, line, below(maker, 3)};
    shape->calls[block].line = line;
    shape->calls[block].discriminator = below(maker, 2) * below(maker, 1 << 16);
  }
}

static struct shape *any_shape(const struct maker *maker) {
  const uint32_t blocks = 2 + below(maker, 5);
  struct shape *shape = shape_new(blocks, 2 * (blocks - 1), blocks);
  shape->file = any_name(maker);
  for (uint32_t i = 0; i < blocks; i++) {
    shape->blocks[i] = (struct shape_block){.strict_hash = below(maker, 1 << 16),
                                            .loose_hash = below(maker, 1 << 16),
                                            .test_hash = below(maker, 1 << 16),
                                            .sketch = below(maker, 1 << 16),
                                            .returns = i == blocks - 1,
                                            .call_count = 1,
                                            .edge_count = i == blocks - 1 ? 0 : 2};
    shape->calls[i].callee = below(maker, 4) ? any_name(maker) : NULL;
  }
  for (uint32_t i = 0; i < shape->edge_count; i++) {
    struct shape_edge *edge = &shape->edges[i];
    edge->target = 1 + below(maker, blocks - 1);
    edge->kind = below(maker, BRANCH_EXCEPTION + 1);
    edge->case_hash = edge->kind == BRANCH_CASE ? below(maker, 1 << 16) : 0;
  }
  shape->line_constant_count = below(maker, 2);
  shape->line_constants = g_memdup2(&(struct line_constant){below(maker, 9), 12, any_count(maker)},
                                    shape->line_constant_count * sizeof(struct line_constant));
  if (below(maker, 8))
    add_any_lines(maker, shape);
  ck_assert(shape_finish(shape));
  return shape;
}

static void add_own_function(const struct maker *maker, struct unit *unit) {
  const bool is_shared = !below(maker, 3);
  struct function *function = profile_function(maker->profile, any_name(maker),
                                               is_shared ? NULL : unit, 1 + below(maker, 2));
  g_hash_table_add(unit->functions, function);
  if (function->shape)
    return;
  function->is_static = !is_shared && below(maker, 2);
  function->shape = any_shape(maker);
  g_ptr_array_add(maker->functions, function);
}

static struct function *any_function(const struct maker *maker) {
  if (maker->profile->source != SOURCE_FOREIGN)
    return maker->functions->pdata[below(maker, maker->functions->len)];
  return profile_function(maker->profile, any_name(maker), NULL,
                          maker->profile->probe_based ? 1 + below(maker, 2) : 0);
}

static struct location any_location(const struct maker *maker, const struct context *context) {
  const struct shape *shape = context->function->shape;
  if (shape)
    return probe_location(1 + below(maker, shape_probe_count(shape)));
  return (struct location){below(maker, 8) ? below(maker, 6) : 65532, below(maker, 3)};
}

static void fill_record(const struct maker *maker, struct context *context) {
  for (uint32_t i = below(maker, 8); i > 0; i--)
    context_add_count(context, any_location(maker, context), any_count(maker));
  for (uint32_t i = below(maker, 3); i > 0; i--)
    context_add_target(context, any_location(maker, context), any_name(maker), any_count(maker));
  const struct shape *shape = context->function->shape;
  for (uint32_t edge = 0; shape && edge < shape->edge_count; edge++)
    if (shape_edge_is_critical(shape, edge / 2, edge) && below(maker, 2))
      context_add_edge(context, edge,
                       (maker->profile->source == SOURCE_COUNTERS) + below(maker, 1000));
  context->head = any_count(maker);
  context->attributes = below(maker, 4);
  context_sum_total(context);
}

static void fill_tree(const struct maker *maker, struct context *context, uint32_t depth) {
  const uint32_t children = depth < 3 ? below(maker, 3) : 0;
  /* LLVM's formats give a checksum only with a record. */
  const bool needs_record = !context->function->shape && maker->profile->probe_based;
  if (!children || needs_record || below(maker, 4))
    fill_record(maker, context);
  for (uint32_t i = 0; i < children; i++) {
    const struct location callsite = any_location(maker, context);
    fill_tree(maker, context_child(context, callsite, any_function(maker)), depth + 1);
  }
}

struct profile *random_profile(uint32_t seed, enum profile_source source, GStringChunk *names) {
  g_autoptr(GRand) random = g_rand_new_with_seed(seed);
  g_autoptr(GPtrArray) functions = g_ptr_array_new();
  const struct maker maker = {random, profile_new_collected(names, source), functions};
  if (source == SOURCE_FOREIGN) {
    maker.profile->probe_based = below(&maker, 2);
    maker.profile->probe_order = PROBE_ORDER_UNKNOWN;
    maker.profile->flags = below(&maker, 4);
    if (below(&maker, 2))
      g_hash_table_add(maker.profile->symbol_list, (void *)any_name(&maker));
  }
  for (uint32_t units = source == SOURCE_FOREIGN ? 0 : 3; units > 0; units--) {
    const char *symbol = any_name(&maker);
    struct unit *unit = profile_unit(maker.profile, any_name(&maker), &symbol, below(&maker, 2));
    for (int i = 0; i < 5; i++)
      add_own_function(&maker, unit);
  }
  for (int i = 0; i < 3; i++)
    fill_tree(&maker, function_root(any_function(&maker)), 0);
  return maker.profile;
}

void assert_same_profile(const struct profile *a, const struct profile *b) {
  g_autoptr(GBytes) a_bytes = native_encode(a);
  g_autoptr(GBytes) b_bytes = native_encode(b);
  if (g_bytes_equal(a_bytes, b_bytes))
    return;
  const struct profile *both[] = {a, b};
  for (size_t i = 0; i < G_N_ELEMENTS(both); i++) {
    g_autoptr(GBytes) text = text_encode(both[i]);
    g_printerr("%.*s\n", (int)g_bytes_get_size(text), (const char *)g_bytes_get_data(text, NULL));
  }
  ck_abort_msg("the two profiles above differ");
}
