#include "profile/remap/removed_calls.h"

struct new_calls {
  const struct matching *matching;
  bool is_whole_program;
  GHashTable *called;        /* The names that today's code calls. */
  GHashTable *newly_called;  /* Those with a new call, and NULL if one is indirect. */
  GHashTable *with_new_call; /* The location maps that have one. */
  GHashTable *with_new_indirect_call;
  GPtrArray *unexplored; /* The newly called functions that never ran. */
};

/* Constructors and destructors are called by their aliases. */
static const char *own_name(const struct new_calls *calls, const char *name) {
  const struct ir_function *ir = g_hash_table_lookup(calls->matching->ir_named, name);
  return ir ? ir->function->name : name;
}

static bool has_run(const struct ir_function *ir) {
  return ir_record(ir) && ir_record(ir)->flat->total;
}

static void add_new_call(const struct new_calls *calls, const char *callee) {
  struct ir_function *ir = g_hash_table_lookup(calls->matching->ir_named, callee);
  if (g_hash_table_add(calls->newly_called, (void *)own_name(calls, callee)) && ir && !has_run(ir))
    g_ptr_array_add(calls->unexplored, ir);
}

static void add_all_calls(const struct new_calls *calls, const struct ir_function *ir) {
  const struct shape *shape = ir->function->shape;
  for (uint32_t i = 0; i < shape->call_count; i++)
    add_new_call(calls, shape->calls[i].callee);
}

static void add_unlinked_calls(const struct new_calls *calls, struct location_map *map) {
  const struct shape *shape = map->today->shape;
  if (map->today->frames->len > 1)
    g_hash_table_add(calls->with_new_call, map);
  for (uint32_t i = 0; i < shape->call_count; i++) {
    const uint32_t old = map->old_calls[i];
    if (old != NO_INDEX && map->absorbs[map->old->pieces[map->old->calls[old].block].frame])
      continue;
    add_new_call(calls, shape->calls[i].callee);
    g_hash_table_add(calls->with_new_call, map);
    if (!shape->calls[i].callee)
      g_hash_table_add(calls->with_new_indirect_call, map);
  }
}

struct new_calls *new_calls_find(const struct matching *matching, bool is_whole_program) {
  struct new_calls *calls = g_new(struct new_calls, 1);
  *calls = (struct new_calls){.matching = matching,
                              .is_whole_program = is_whole_program,
                              .called = g_hash_table_new(NULL, NULL),
                              .newly_called = g_hash_table_new(NULL, NULL),
                              .with_new_call = g_hash_table_new(NULL, NULL),
                              .with_new_indirect_call = g_hash_table_new(NULL, NULL),
                              .unexplored = g_ptr_array_new()};
  FOR_EACH_POINTER (const struct ir_function, ir, matching->with_versions) {
    const struct shape *shape = ir->function->shape;
    for (uint32_t i = 0; i < shape->call_count; i++)
      g_hash_table_add(calls->called, (void *)own_name(calls, shape->calls[i].callee));
    if (ir->map)
      add_unlinked_calls(calls, ir->map);
    else if (!ir_record(ir) || ir->given_up)
      add_all_calls(calls, ir);
  }
  while (calls->unexplored->len)
    add_all_calls(calls, g_ptr_array_steal_index(calls->unexplored, calls->unexplored->len - 1));
  return calls;
}

void new_calls_free(struct new_calls *calls) {
  g_hash_table_unref(calls->called);
  g_hash_table_unref(calls->newly_called);
  g_hash_table_unref(calls->with_new_call);
  g_hash_table_unref(calls->with_new_indirect_call);
  g_ptr_array_unref(calls->unexplored);
  g_free(calls);
}

/* A static function that nothing calls is there because its address is taken. */
static bool may_be_called_back(const struct new_calls *calls, const struct location_map *map,
                               const struct function *callee) {
  if (g_hash_table_contains(calls->with_new_indirect_call, map))
    return true;
  return !g_hash_table_contains(calls->called, callee->name) &&
         (callee->is_static || g_hash_table_contains(calls->with_new_call, map));
}

bool call_is_gone(const struct new_calls *calls, const struct location_map *map,
                  const struct context *child) {
  const struct matching *matching = calls->matching;
  const struct shape *caller = child->parent->function->shape;
  const uint32_t call = caller ? shape_find_probe(caller, child->callsite.offset).call : NO_INDEX;
  if (call == NO_INDEX)
    return false;
  /* This is not CHILD's function if the call was indirect, or went through a library. */
  const char *named = own_name(calls, matching_today_name(matching, caller->calls[call].callee));
  const struct ir_function *ir = matching_record(matching, child->function)->ir;
  if (g_hash_table_contains(calls->newly_called, named))
    return false;
  if (!ir)
    return true;
  const struct function *callee = ir->function;
  if (!calls->is_whole_program && !(callee->is_static && named == callee->name))
    return false;
  return !g_hash_table_contains(calls->newly_called, callee->name) &&
         !(named == callee->name && may_be_called_back(calls, map, callee));
}
