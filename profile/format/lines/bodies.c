#include "profile/format/lines/bodies.h"

#include "profile/model/demangle.h"
#include "profile/model/fold.h"
#include "profile/model/gather.h"
#include "profile/model/summary.h"

/* Sizes.  A shape is taken before any optimisation, so it has several times the statements that
   GCC's early inliner sees. */
enum {
  MAX_SMALL_CALLEE = 24,
  MAX_HOT_CALLEE = 120,
  MAX_FORCED_CALLEE = 1500, /* With always_inline.  It keeps trees below MAX_CONTEXT_DEPTH. */
  MAX_GROWING_CALLER = 3000,
  CALL_SIZE = 2,
};
enum { MAX_CHAIN = 500 }; /* Of calls that are followed by recursion. */

static void free_body(struct body *body) {
  g_hash_table_unref(body->units);
  context_free(body->flat);
  context_free(body->root);
  g_free(body->inlinees);
  g_free(body->looks_indirect);
  g_free(body);
}

static struct body *find_body(const struct bodies *bodies, const struct function *function) {
  const GPtrArray *namesakes = g_hash_table_lookup(bodies->named, function->name);
  if (namesakes)
    FOR_EACH_POINTER (struct body, body, namesakes)
      if (body->function->checksum == function->checksum &&
          shapes_have_same_size(body->function->shape, function->shape))
        return body;
  return NULL;
}

static struct body *add_body(const struct bodies *bodies, struct function *function) {
  struct body *body = g_new0(struct body, 1);
  body->function = function;
  body->units = g_hash_table_new(NULL, NULL);
  body->flat = context_new(function);
  if (!g_hash_table_contains(bodies->named, function->name))
    g_hash_table_insert(bodies->named, (void *)function->name, g_ptr_array_new());
  g_ptr_array_add(g_hash_table_lookup(bodies->named, function->name), body);
  return body;
}

/* Returns the bodies in canonical order. */
static GPtrArray *group_functions(const struct bodies *bodies, const struct profile *profile) {
  GPtrArray *found = g_ptr_array_new();
  g_autoptr(GPtrArray) functions = sorted_functions(profile->functions);
  FOR_EACH_POINTER (struct function, function, functions)
    if (function->shape && function->shape->has_lines && !find_body(bodies, function))
      g_ptr_array_add(found, add_body(bodies, function));
  FOR_EACH_POINTER (struct function, function, functions)
    g_hash_table_insert(bodies->body_of, function, find_body(bodies, function));
  FOR_EACH_KEY (struct unit, unit, profile->units)
    FOR_EACH_KEY (const struct function, function, unit->functions) {
      const struct body *body = g_hash_table_lookup(bodies->body_of, function);
      if (body)
        g_hash_table_add(body->units, unit);
    }
  return found;
}

struct summing {
  const struct bodies *bodies;
  struct gatherer gatherer;
};

static void add_to_flat(struct context *context, void *data) {
  struct summing *summing = data;
  const struct body *body = g_hash_table_lookup(summing->bodies->body_of, context->function);
  if (body)
    gather_record(&summing->gatherer, body->flat, context);
}

static int compare_heat(const void *a, const void *b) {
  return COMPARE((*(struct body *const *)b)->flat->total, (*(struct body *const *)a)->flat->total);
}

static bool share_a_unit(const struct body *a, const struct body *b) {
  if (g_hash_table_size(a->units) > g_hash_table_size(b->units))
    return share_a_unit(b, a);
  FOR_EACH_KEY (const struct unit, unit, a->units)
    if (g_hash_table_contains(b->units, unit))
      return true;
  return false;
}

struct chooser {
  const struct bodies *bodies;
  GStringChunk *names;
  uint64_t hot_count;
  bool keeps_discriminators;
};

/* What a call to NAME runs, if CALLER's unit defines that. */
static struct body *visible_callee(const struct chooser *chooser, const struct body *caller,
                                   const char *name) {
  const GPtrArray *namesakes = g_hash_table_lookup(chooser->bodies->named, name);
  if (!namesakes)
    namesakes = g_hash_table_lookup(chooser->bodies->named,
                                    structor_name(name, STRUCTOR_BASE, chooser->names));
  if (namesakes)
    FOR_EACH_POINTER (struct body, callee, namesakes)
      if (share_a_unit(caller, callee))
        return callee;
  return NULL;
}

static bool can_be_inlined(const struct shape *shape) {
  for (uint32_t i = 0; i < shape->edge_count; i++)
    if (shape->edges[i].kind == BRANCH_COMPUTED)
      return false;
  return shape->inline_attribute != INLINE_NEVER;
}

/* GCC loses the counts of an inlinee that it cannot inline, as an exported function under -fPIC. */
static uint32_t size_limit(const struct function *callee, bool is_hot) {
  if (callee->shape->inline_attribute == INLINE_ALWAYS)
    return MAX_FORCED_CALLEE;
  return is_hot && (callee->is_static || function_is_shared(callee)) ? MAX_HOT_CALLEE
                                                                     : MAX_SMALL_CALLEE;
}

static uint32_t own_size(const struct shape *shape) {
  uint64_t size = 1 + (uint64_t)CALL_SIZE * shape->call_count;
  for (uint32_t i = 0; i < shape->block_count; i++)
    size += __builtin_popcount(shape->blocks[i].sketch) + (shape->blocks[i].test_hash != 0);
  return MIN(size, UINT16_MAX);
}

static void *location_key(const struct chooser *chooser, const struct shape_call *call) {
  const uint32_t discriminator = chooser->keeps_discriminators ? call->discriminator : 0;
  return GUINT_TO_POINTER(discriminator << 16 | call->line);
}

static bool *find_indirect_looks(const struct chooser *chooser, const struct shape *shape) {
  g_autoptr(GHashTable) locations = g_hash_table_new(NULL, NULL);
  for (uint32_t i = 0; i < shape->call_count; i++)
    if (!shape->calls[i].callee)
      g_hash_table_add(locations, location_key(chooser, &shape->calls[i]));
  bool *looks_indirect = g_new(bool, shape->call_count);
  for (uint32_t i = 0; i < shape->call_count; i++)
    looks_indirect[i] = g_hash_table_contains(locations, location_key(chooser, &shape->calls[i]));
  return looks_indirect;
}

/* A callee that is still being visited has no size yet, which breaks each recursion. */
static void choose_inlinees(const struct chooser *chooser, struct body *body, uint32_t depth) {
  if (body->inlinees || depth == MAX_CHAIN)
    return;
  const struct shape *shape = body->function->shape;
  body->inlinees = g_new0(struct body *, shape->call_count + 1);
  body->looks_indirect = find_indirect_looks(chooser, shape);
  uint64_t size = own_size(shape);
  for (uint32_t block = 0, call = 0; block < shape->block_count; block++)
    for (uint32_t left = shape->blocks[block].call_count; left; left--, call++) {
      const uint64_t count =
          context_count(body->flat, probe_location(shape_call_probe(block, call)));
      struct body *callee = count && !body->looks_indirect[call]
                                ? visible_callee(chooser, body, shape->calls[call].callee)
                                : NULL;
      if (!callee)
        continue;
      choose_inlinees(chooser, callee, depth + 1);
      const bool is_hot = count >= chooser->hot_count && size <= MAX_GROWING_CALLER;
      if (callee->size && callee->size <= size_limit(callee->function, is_hot) &&
          can_be_inlined(callee->function->shape)) {
        body->inlinees[call] = callee;
        size += MAX(callee->size, CALL_SIZE) - CALL_SIZE;
      }
    }
  body->size = MIN(size, UINT16_MAX);
  g_ptr_array_add(chooser->bodies->all, body);
}

struct bodies bodies_new(const struct profile *profile, bool keeps_discriminators) {
  const struct bodies bodies = {
      g_ptr_array_new_with_free_func((GDestroyNotify)free_body), g_hash_table_new(NULL, NULL),
      g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref)};
  g_autoptr(GPtrArray) found = group_functions(&bodies, profile);
  struct summing summing = {.bodies = &bodies};
  profile_walk_unordered(profile, add_to_flat, &summing);
  gather_finish(&summing.gatherer);
  FOR_EACH_KEY (const char, name, bodies.named)
    g_ptr_array_sort(g_hash_table_lookup(bodies.named, name), compare_heat);

  const struct summary summary = profile_summary(profile);
  const struct chooser chooser = {
      &bodies, profile->names, summary_min_count(&summary, HOT_PER_MILLION), keeps_discriminators};
  FOR_EACH_POINTER (struct body, body, found)
    choose_inlinees(&chooser, body, 0);
  return bodies;
}

void bodies_clear(struct bodies *bodies) {
  g_ptr_array_unref(bodies->all);
  g_hash_table_unref(bodies->body_of);
  g_hash_table_unref(bodies->named);
}
