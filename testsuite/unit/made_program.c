#include "testsuite/unit/made_program.h"

#include "profile/report/staleness.h"

#include <check.h>

static GStringChunk *names;

void set_up(void) {
  names = g_string_chunk_new(1024);
}

void tear_down(void) {
  g_string_chunk_free(names);
}

const char *name_of(int number) {
  g_autofree char *name = g_strdup_printf("f%d", number);
  return g_string_chunk_insert_const(names, name);
}

struct shape *make_shape(const struct made_function *made, uint64_t *checksum) {
  uint32_t edges = 0, calls = 0;
  struct shape *shape = shape_new(made->block_count, 2 * made->block_count, made->block_count);
  shape->file = name_of(0);
  for (int i = 0; i < made->block_count; i++) {
    const struct made_block *block = &made->blocks[i];
    const bool returns = i + 1 == made->block_count, tests = block->other && !returns;
    shape->blocks[i] = (struct shape_block){.strict_hash = block->hash,
                                            .loose_hash = block->hash % 7,
                                            .test_hash = tests ? block->hash : 0,
                                            .sketch = 1 << block->hash % 16,
                                            .returns = returns,
                                            .call_count = block->callee != 0,
                                            .edge_count = !returns + tests};
    if (block->callee)
      shape->calls[calls++].callee =
          block->callee == THROUGH_POINTER ? NULL : name_of(block->callee);
    if (!returns)
      shape->edges[edges++] =
          (struct shape_edge){i + 1, tests ? BRANCH_FALSE : BRANCH_ALWAYS, 0, -1};
    if (tests)
      shape->edges[edges++] = (struct shape_edge){block->other, BRANCH_TRUE, 0, -1};
    *checksum = (((*checksum * 31) + block->hash) * 31 + block->callee) * 31 + block->other;
  }
  shape->edge_count = edges;
  shape->call_count = calls;
  ck_assert(shape_finish(shape));
  return shape;
}

struct unit *unit_of(struct profile *profile) {
  const char *symbol = name_of(1);
  return profile_unit(profile, name_of(0), &symbol, 1);
}

struct profile *describe(const struct program *program) {
  struct profile *profile = profile_new_collected(names, SOURCE_COUNTERS);
  for (int i = 0; i < program->function_count; i++) {
    uint64_t checksum = 1;
    struct shape *shape = make_shape(&program->functions[i], &checksum);
    const char *name = name_of(program->functions[i].name);
    profile_function(profile, name, unit_of(profile), checksum)->shape = shape;
  }
  return profile;
}

struct function *find(const struct profile *profile, int number) {
  g_autoptr(GPtrArray) functions = sorted_functions(profile->functions);
  FOR_EACH_POINTER (struct function, function, functions)
    if (g_ascii_strtoll(function->name + 1, NULL, 10) == number)
      return function;
  return NULL;
}

struct walk {
  const struct program *program;
  struct function *functions[FUNCTIONS];
  GRand *random;
};

static void walk_function(const struct walk *walk, int index, struct context *context);

static void walk_call(const struct walk *walk, int callee, struct context *caller,
                      struct location site) {
  context_add_count(caller, site, 1);
  context_add_target(caller, site, name_of(callee), 1);
  for (int i = 0; i < walk->program->function_count; i++)
    if (walk->program->functions[i].name == callee)
      walk_function(walk, i, context_child(caller, site, walk->functions[i]));
}

static void walk_function(const struct walk *walk, int index, struct context *context) {
  const struct shape *shape = context->function->shape;
  context->head++;
  for (uint32_t at = 0;;) {
    const struct made_block *block = &walk->program->functions[index].blocks[at];
    const uint32_t probe = shape_block_probe(shape, at);
    context_add_count(context, probe_location(probe), 1);
    if (block->callee)
      walk_call(walk, block->callee, context, probe_location(probe + 1));
    if (shape->blocks[at].returns)
      break;
    const bool other =
        block->other && g_rand_int_range(walk->random, 0, 100) < block->percent_other;
    const uint32_t edge = shape->blocks[at].first_edge + other;
    if (shape_edge_is_critical(shape, at, edge))
      context_add_edge(context, edge, 1);
    at = shape->edges[edge].target;
  }
  context_sum_total(context);
}

struct profile *run(const struct program *program, int times) {
  struct profile *profile = describe(program);
  g_autoptr(GRand) random = g_rand_new_with_seed(0);
  struct walk walk = {.program = program, .random = random};
  for (int i = 0; i < program->function_count; i++)
    walk.functions[i] = find(profile, program->functions[i].name);
  while (times--)
    walk_function(&walk, 0, function_root(walk.functions[0]));
  return profile;
}

static void print_context(struct context *context, void *text) {
  for (const struct context *frame = context; frame; frame = frame->parent)
    g_string_append_printf(text, "%s@%u ", frame->function->name, frame->callsite.offset);
  g_string_append_printf(text, "head %" G_GUINT64_FORMAT, context->head);
  FOR_EACH_ELEMENT (const struct location_count, line, context->counts)
    g_string_append_printf(text, " %u:%" G_GUINT64_FORMAT, line->location.offset, line->count);
  FOR_EACH_ELEMENT (const struct call_target, target, context->targets)
    g_string_append_printf(text, " %s:%" G_GUINT64_FORMAT, target->callee, target->count);
  FOR_EACH_ELEMENT (const struct edge_count, edge, context->edges)
    g_string_append_printf(text, " e%u:%" G_GUINT64_FORMAT, edge->edge, edge->count);
  g_string_append_c(text, '\n');
}

void check_same_counts(const struct profile *a, const struct profile *b) {
  g_autoptr(GString) ours = g_string_new(NULL);
  g_autoptr(GString) theirs = g_string_new(NULL);
  profile_walk(a, print_context, ours);
  profile_walk(b, print_context, theirs);
  ck_assert_msg(g_string_equal(ours, theirs), "%.1500s\nis not\n%.1500s", ours->str, theirs->str);
}

uint64_t statistic(const struct rebase_result *result, enum statistic which) {
  uint64_t sum[STAT_COUNT] = {0};
  FOR_EACH_ELEMENT (const struct record_staleness, row, result->records)
    staleness_add(sum, row);
  return sum[which];
}

void insert_block(struct made_function *function, int at, struct made_block block) {
  for (int i = function->block_count++; i > at; i--)
    function->blocks[i] = function->blocks[i - 1];
  for (int i = 0; i < function->block_count; i++)
    function->blocks[i].other += function->blocks[i].other > at;
  function->blocks[at] = block;
}

void rename_function(struct program *program, int index, int name) {
  const int old_name = program->functions[index].name;
  program->functions[index].name = name;
  for (int i = 0; i < program->function_count; i++)
    for (int block = 0; block < program->functions[i].block_count; block++)
      if (program->functions[i].blocks[block].callee == old_name)
        program->functions[i].blocks[block].callee = name;
}
