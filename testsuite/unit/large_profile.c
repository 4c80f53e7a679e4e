#include "testsuite/unit/large_profile.h"

#include <string.h>

enum { MAX_DEPTH = 12 };

struct maker {
  GRand *random;
  struct profile *profile;
  GPtrArray *shared, *all;
  GHashTable *named;
};

static uint32_t below(const struct maker *maker, uint32_t limit) {
  return g_rand_int_range(maker->random, 0, (int)limit);
}

static const char *take_name(const struct maker *maker, char *text) {
  const char *name = profile_intern(maker->profile, text);
  g_free(text);
  return name;
}

static struct function *add_function(const struct maker *maker, const char *name,
                                     struct unit *unit) {
  struct function *function =
      profile_function(maker->profile, name, unit, 1 + below(maker, INT32_MAX));
  g_ptr_array_add(maker->all, function);
  g_hash_table_insert(maker->named, (void *)name, function);
  return function;
}

/* Each block but the last makes a call, and goes on to the next block or the last. */
static void add_shape(const struct maker *maker, struct function *function,
                      const GPtrArray *neighbours) {
  const uint32_t last = 1 + below(maker, 12);
  struct shape *shape = function->shape = shape_new(last + 1, 2 * last, last);
  shape->file = function->unit ? function->unit->name : profile_intern(maker->profile, "lib.h");
  for (uint32_t i = 0; i < last; i++) {
    const uint16_t kind = below(maker, 256);
    shape->blocks[i] = (struct shape_block){.strict_hash = below(maker, 1 << 16),
                                            .loose_hash = kind * 251,
                                            .test_hash = below(maker, 256),
                                            .sketch = kind * 241,
                                            .call_count = 1,
                                            .edge_count = 2};
    shape->edges[2 * i] = (struct shape_edge){.target = i + 1, .kind = BRANCH_TRUE};
    shape->edges[2 * i + 1] = (struct shape_edge){.target = last, .kind = BRANCH_FALSE};
    const GPtrArray *callees = below(maker, 4) ? neighbours : maker->all;
    shape->calls[i].callee = ((struct function *)callees->pdata[below(maker, callees->len)])->name;
  }
  shape->blocks[last].returns = true;
  shape_finish(shape);
}

static void add_unit(const struct maker *maker, uint32_t number, uint32_t units) {
  const char *symbols[OWN_FUNCTIONS];
  for (uint32_t i = 0; i < OWN_FUNCTIONS; i++)
    symbols[i] = take_name(maker, g_strdup_printf("u%u_f%u", number, i));
  struct unit *unit =
      profile_unit(maker->profile, take_name(maker, g_strdup_printf("unit%u.c", number)), symbols,
                   OWN_FUNCTIONS);
  for (uint32_t i = 0; i < OWN_FUNCTIONS; i++)
    add_function(maker, symbols[i], unit);
  add_function(maker, profile_intern(maker->profile, "helper"), unit)->is_static = true;
  for (uint32_t i = 0; i < HEADERS_IN_UNIT; i++) {
    const uint32_t header = i ? below(maker, units) : number;
    for (uint32_t j = 0; j < SHARED_FUNCTIONS; j++)
      g_hash_table_add(unit->functions, maker->shared->pdata[header * SHARED_FUNCTIONS + j]);
  }
}

static void describe_program(const struct maker *maker, uint32_t units) {
  for (uint32_t i = 0; i < units * SHARED_FUNCTIONS; i++) {
    g_autofree char *name = g_strdup_printf("h%u_f%u", i / SHARED_FUNCTIONS, i % SHARED_FUNCTIONS);
    char *mangled = g_strdup_printf("_ZN3lib2v1%zu%sEv", strlen(name), name);
    g_ptr_array_add(maker->shared, add_function(maker, take_name(maker, mangled), NULL));
  }
  for (uint32_t i = 0; i < units; i++)
    add_unit(maker, i, units);
  g_autoptr(GPtrArray) sorted = sorted_units(maker->profile->units);
  FOR_EACH_POINTER (const struct unit, unit, sorted) {
    g_autoptr(GPtrArray) functions = sorted_functions(unit->functions);
    FOR_EACH_POINTER (struct function, function, functions)
      if (!function->shape)
        add_shape(maker, function, functions);
  }
}

static void fill_record(const struct maker *maker, struct context *context) {
  const struct shape *shape = context->function->shape;
  const uint32_t last = shape->block_count - 1;
  uint64_t count = context->head = 1 + below(maker, 1 << below(maker, 20));
  for (uint32_t i = 0; i < last && count; i++) {
    const struct location call = probe_location(shape_call_probe(i, i));
    context_add_count(context, probe_location(shape_block_probe(shape, i)), count);
    context_add_count(context, call, count);
    context_add_target(context, call, shape->calls[i].callee, count);
    const uint64_t leaving = i + 1 < last && below(maker, 2) ? below(maker, count + 1) : 0;
    if (leaving || i + 1 == last)
      context_add_edge(context, 2 * i + 1, leaving ? leaving : count);
    count -= leaving;
  }
  context_add_count(context, probe_location(shape_block_probe(shape, last)), context->head);
  context_sum_total(context);
}

/* Follow calls at random from a root; returns the number of new contexts. */
static uint32_t add_chain(const struct maker *maker) {
  struct context *context = function_root(maker->all->pdata[below(maker, maker->all->len)]);
  uint32_t added = 0;
  for (uint32_t depth = below(maker, MAX_DEPTH);; depth--) {
    if (!context->has_record) {
      fill_record(maker, context);
      added++;
    }
    if (!depth)
      return added;
    const struct call_target *call =
        &g_array_index(context->targets, struct call_target, below(maker, context->targets->len));
    context =
        context_child(context, call->location, g_hash_table_lookup(maker->named, call->callee));
  }
}

struct profile *large_profile(uint32_t units, uint32_t contexts, uint32_t seed,
                              GStringChunk *names) {
  g_autoptr(GRand) random = g_rand_new_with_seed(0);
  g_autoptr(GPtrArray) shared = g_ptr_array_new();
  g_autoptr(GPtrArray) all = g_ptr_array_new();
  g_autoptr(GHashTable) named = g_hash_table_new(NULL, NULL);
  const struct maker maker = {random, profile_new_collected(names, SOURCE_COUNTERS), shared, all,
                              named};
  describe_program(&maker, units);
  g_rand_set_seed(random, seed);
  for (uint32_t added = 0; added < contexts;)
    added += add_chain(&maker);
  return maker.profile;
}
