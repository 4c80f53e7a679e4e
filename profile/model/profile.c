#include "profile/model/profile.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

static unsigned hash_unit(const void *unit) {
  return (unsigned)((const struct unit *)unit)->id;
}

static gboolean equal_units(const void *a, const void *b) {
  return ((const struct unit *)a)->id == ((const struct unit *)b)->id;
}

static void free_unit(void *data) {
  struct unit *unit = data;
  g_ptr_array_unref(unit->symbols);
  g_hash_table_unref(unit->functions);
  g_free(unit);
}

static unsigned hash_function(const void *data) {
  const struct function *function = data;
  const uint64_t key[] = {(uintptr_t)function->name, (uintptr_t)function->unit, function->checksum};
  return (unsigned)XXH3_64bits(key, sizeof key);
}

static gboolean equal_functions(const void *a, const void *b) {
  const struct function *x = a, *y = b;
  return x->name == y->name && x->unit == y->unit && x->checksum == y->checksum;
}

static void free_function(void *data) {
  struct function *function = data;
  shape_free(function->shape);
  context_free(function->root);
  g_free(function);
}

struct profile *profile_new(GStringChunk *names) {
  struct profile *profile = g_new0(struct profile, 1);
  profile->names = names;
  profile->units = g_hash_table_new_full(hash_unit, equal_units, free_unit, NULL);
  profile->functions = g_hash_table_new_full(hash_function, equal_functions, free_function, NULL);
  profile->symbol_list = g_hash_table_new(NULL, NULL);
  return profile;
}

struct profile *profile_new_like(const struct profile *model) {
  struct profile *profile = profile_new(model->names);
  profile->layout = model->layout;
  profile->source = model->source;
  profile->probe_based = model->probe_based;
  profile->probe_order = model->probe_order;
  profile->flags = model->flags;
  return profile;
}

struct profile *profile_new_collected(GStringChunk *names, enum profile_source source) {
  struct profile *profile = profile_new(names);
  profile->layout = LAYOUT_CS;
  profile->source = source;
  profile->probe_based = true;
  profile->probe_order = PROBE_ORDER_INTERLEAVED;
  return profile;
}

void profile_free(struct profile *profile) {
  if (!profile)
    return;
  g_hash_table_unref(profile->functions);
  g_hash_table_unref(profile->units);
  g_hash_table_unref(profile->symbol_list);
  g_free(profile);
}

static int compare_name_pointers(const void *a, const void *b) {
  return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static uint64_t hash_name(const char *name, uint64_t seed) {
  return XXH3_64bits_withSeed(name, strlen(name), seed);
}

struct unit *profile_unit(struct profile *profile, const char *name, const char *const *symbols,
                          uint32_t symbol_count) {
  struct unit key = {.name = name, .id = hash_name(name, 0)};
  for (uint32_t i = 0; i < symbol_count; i++)
    key.id += hash_name(symbols[i], 1);
  struct unit *unit = g_hash_table_lookup(profile->units, &key);
  if (unit)
    return unit;

  unit = g_memdup2(&key, sizeof key);
  unit->symbols = g_ptr_array_sized_new(symbol_count);
  for (uint32_t i = 0; i < symbol_count; i++)
    g_ptr_array_add(unit->symbols, (void *)symbols[i]);
  g_ptr_array_sort(unit->symbols, compare_name_pointers);
  unit->functions = g_hash_table_new(NULL, NULL);
  g_hash_table_add(profile->units, unit);
  return unit;
}

struct function *profile_function(struct profile *profile, const char *name, struct unit *unit,
                                  uint64_t checksum) {
  const struct function key = {.name = name, .unit = unit, .checksum = checksum};
  struct function *function = g_hash_table_lookup(profile->functions, &key);
  if (function)
    return function;

  function = g_memdup2(&key, sizeof key);
  g_hash_table_add(profile->functions, function);
  if (unit)
    g_hash_table_add(unit->functions, function);
  return function;
}

struct unit *profile_import_unit(struct profile *profile, const struct unit *unit) {
  struct unit *known = g_hash_table_lookup(profile->units, unit);
  return known ? known
               : profile_unit(profile, unit->name, (const char *const *)unit->symbols->pdata,
                              unit->symbols->len);
}

struct function *profile_counterpart(struct profile *profile, const struct function *function) {
  struct unit *unit = function->unit ? profile_import_unit(profile, function->unit) : NULL;
  struct function *ours = profile_function(profile, function->name, unit, function->checksum);
  ours->is_static |= function->is_static;
  if (function->shape && !ours->shape)
    ours->shape = shape_share(function->shape);
  return ours;
}

struct function *profile_import_function(struct profile *profile, const struct function *function) {
  struct function *ours = profile_counterpart(profile, function);
  /* Shapes of one checksum may differ in names and lines.  Keeping the least makes the result
     independent of the order of a merge. */
  if (function->shape && shape_compare(function->shape, ours->shape) < 0) {
    shape_free(ours->shape);
    ours->shape = shape_share(function->shape);
  }
  return ours;
}

void profile_add_tree(struct profile *profile, struct context *into, const struct context *from,
                      uint64_t weight) {
  context_add_record(into, from, weight);
  g_autoptr(GPtrArray) newcomers = NULL;
  FOR_EACH_POINTER (const struct context, child, from->children) {
    struct function *callee = profile_counterpart(profile, child->function);
    struct context *ours = context_find_child(into, child->callsite, callee);
    if (!ours) {
      newcomers = newcomers ? newcomers : g_ptr_array_new();
      g_ptr_array_add(newcomers, ours = context_new(callee));
      ours->callsite = child->callsite;
    }
    profile_add_tree(profile, ours, child, weight);
  }
  if (newcomers)
    context_adopt(into, (struct context *const *)newcomers->pdata, newcomers->len);
}

static gboolean is_missing_from(void *function, void *value G_GNUC_UNUSED, void *set) {
  return !g_hash_table_contains(set, function);
}

void profile_keep_functions(struct profile *profile, GHashTable *kept) {
  FOR_EACH_KEY (const struct unit, unit, profile->units)
    g_hash_table_foreach_remove(unit->functions, is_missing_from, kept);
  g_hash_table_foreach_remove(profile->functions, is_missing_from, kept);
}

void profile_add_description(struct profile *profile, const struct profile *from) {

  FOR_EACH_KEY (struct function, member, from->functions)
    profile_import_function(profile, member);
  FOR_EACH_KEY (const struct unit, unit, from->units) {
    struct unit *ours = profile_import_unit(profile, unit);
    FOR_EACH_KEY (struct function, member, unit->functions)
      g_hash_table_add(ours->functions, profile_counterpart(profile, member));
  }
  FOR_EACH_KEY (void, member, from->symbol_list)
    g_hash_table_add(profile->symbol_list, member);
  profile->flags |= from->flags;
}

struct profile *profile_describe_unit(const struct profile *profile, const struct unit *unit) {
  struct profile *description = profile_new_collected(profile->names, profile->source);
  struct unit *own = profile_import_unit(description, unit);
  FOR_EACH_FUNCTION_OF (const struct function, function, unit)
    if (function->shape)
      g_hash_table_add(own->functions, profile_import_function(description, function));
  return description;
}

void profile_add(struct profile *profile, const struct profile *from, uint64_t weight) {
  profile_add_description(profile, from);
  FOR_EACH_KEY (const struct function, function, from->functions) {
    if (function->root)
      profile_add_tree(profile, function_root(profile_counterpart(profile, function)),
                       function->root, weight);
  }
}

static void move_to_profile(struct context *context, void *profile) {
  context->function = profile_counterpart(profile, context->function);
}

void profile_absorb(struct profile *profile, struct profile *from) {
  profile_add_description(profile, from);
  FOR_EACH_KEY (struct function, member, from->functions) {
    struct context *root = g_steal_pointer(&member->root);
    if (!root)
      continue;
    context_walk(root, move_to_profile, profile);
    context_absorb(function_root(root->function), root);
  }
}

static int compare_unit_pointers(const void *a, const void *b) {
  return unit_compare(*(struct unit *const *)a, *(struct unit *const *)b);
}

static GPtrArray *sorted_members(GHashTable *set, GCompareFunc compare) {
  GPtrArray *members = g_ptr_array_sized_new(g_hash_table_size(set));
  FOR_EACH_KEY (void, member, set)
    g_ptr_array_add(members, member);
  g_ptr_array_sort(members, compare);
  return members;
}

GPtrArray *sorted_units(GHashTable *units) {
  return sorted_members(units, compare_unit_pointers);
}

/* With the start of its name at hand, so that few comparisons have to fetch a function. */
struct keyed_function {
  uint64_t start[2];
  struct function *function;
};

static int compare_keyed(const void *a, const void *b) {
  const struct keyed_function *x = a, *y = b;
  for (size_t i = 0; i < G_N_ELEMENTS(x->start); i++)
    if (x->start[i] != y->start[i])
      return COMPARE(GUINT64_FROM_BE(x->start[i]), GUINT64_FROM_BE(y->start[i]));
  return function_compare(x->function, y->function);
}

GPtrArray *sorted_functions(GHashTable *functions) {
  const unsigned count = g_hash_table_size(functions);
  g_autofree struct keyed_function *keyed = g_new0(struct keyed_function, count + 1);
  GHashTableIter members;
  g_hash_table_iter_init(&members, functions);
  void *member;
  for (struct keyed_function *next = keyed; g_hash_table_iter_next(&members, &member, NULL);
       next++) {
    next->function = member;
    memcpy(next->start, next->function->name, strnlen(next->function->name, sizeof next->start));
  }
  qsort(keyed, count, sizeof *keyed, compare_keyed);
  GPtrArray *sorted = g_ptr_array_sized_new(count);
  for (unsigned i = 0; i < count; i++)
    g_ptr_array_add(sorted, keyed[i].function);
  return sorted;
}

GPtrArray *sorted_names(GHashTable *names) {
  return sorted_members(names, compare_name_pointers);
}

uint64_t function_id(const struct function *function) {
  return hash_name(function->name, function->checksum + (function->unit ? function->unit->id : 0));
}

struct context *function_root(struct function *function) {
  if (!function->root)
    function->root = context_new(function);
  return function->root;
}

void profile_walk(const struct profile *profile, context_visitor *visit, void *data) {
  FOR_EACH_FUNCTION_OF (struct function, function, profile)
    if (function->root)
      context_walk(function->root, visit, data);
}

void profile_walk_unordered(const struct profile *profile, context_visitor *visit, void *data) {
  FOR_EACH_KEY (struct function, function, profile->functions)
    if (function->root)
      context_walk(function->root, visit, data);
}
