#include "profile/link/old_units.h"

#include <string.h>

static GPtrArray *keep_unit(const struct old_units *found, const struct unit *old) {
  GPtrArray *successors = g_hash_table_lookup(found->successors, old);
  if (!successors)
    g_hash_table_insert(found->successors, (void *)old, successors = g_ptr_array_new());
  return successors;
}

static void add_successor(const struct old_units *found, const struct unit *old,
                          struct unit *today) {
  GPtrArray *successors = keep_unit(found, old);
  if (!g_ptr_array_find(successors, today, NULL))
    g_ptr_array_add(successors, today);
}

static void keep_recognised(const struct old_units *found, const struct profile *profile,
                            const struct unit_summary *today) {
  FOR_EACH_ELEMENT (const uint64_t, id, today->old_units) {
    const struct unit *old = g_hash_table_lookup(profile->units, &(struct unit){.id = *id});
    if (old)
      add_successor(found, old, today->unit);
  }
}

static bool has_symbol_in(const struct unit *old, GHashTable *names) {
  FOR_EACH_POINTER (const char, symbol, old->symbols)
    if (g_hash_table_contains(names, symbol))
      return true;
  return false;
}

/* A file is gone if the program called it and no longer does.  Its code may live on under other
   names. */
static void keep_deleted_files(const struct old_units *found, const GPtrArray *old,
                               GHashTable *called_today) {
  g_autoptr(GHashTable) called_before = g_hash_table_new(NULL, NULL);
  FOR_EACH_KEY (const struct unit, kept, found->successors) {
    FOR_EACH_KEY (const struct function, function, kept->functions)
      for (uint32_t i = 0; function->shape && i < function->shape->call_count; i++)
        g_hash_table_add(called_before, (void *)function->shape->calls[i].callee);
  }
  FOR_EACH_POINTER (const struct unit, unit, old)
    if (has_symbol_in(unit, called_before) && !has_symbol_in(unit, called_today))
      keep_unit(found, unit);
}

static void note_names(const struct old_units *found, const struct unit_summary *today,
                       GHashTable *symbols, GHashTable *called) {
  FOR_EACH_POINTER (char, symbol, today->unit->symbols)
    if (strcmp(symbol, "main") != 0)
      g_hash_table_insert(symbols, symbol, today->unit);
  FOR_EACH_POINTER (const struct function, function, today->functions) {
    if (!g_hash_table_contains(found->definers, function->name))
      g_hash_table_insert(found->definers, (void *)function->name, today->unit);
    for (uint32_t i = 0; i < function->shape->call_count; i++)
      g_hash_table_add(called, (void *)function->shape->calls[i].callee);
  }
}

struct old_units *old_units_new(const struct profile *profile, const GPtrArray *units) {
  struct old_units *found = g_new(struct old_units, 1);
  *found = (struct old_units){
      g_ptr_array_new(), g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
      g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL)};
  g_autoptr(GHashTable) symbols = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) called = g_hash_table_new(NULL, NULL);
  FOR_EACH_POINTER (const struct unit_summary, today, units) {
    note_names(found, today, symbols, called);
    keep_recognised(found, profile, today);
  }
  g_autoptr(GPtrArray) old = sorted_units(profile->units);
  FOR_EACH_POINTER (const struct unit, unit, old)
    FOR_EACH_POINTER (const char, symbol, unit->symbols)
      if (g_hash_table_contains(symbols, symbol))
        add_successor(found, unit, g_hash_table_lookup(symbols, symbol));
  keep_deleted_files(found, old, called);

  FOR_EACH_POINTER (struct unit, unit, old) {
    if (!old_units_successors(found, unit))
      continue;
    g_ptr_array_add(found->kept, unit);
    FOR_EACH_KEY (struct function, function, unit->functions)
      if (function_is_shared(function))
        g_hash_table_add(found->shared, function);
  }
  return found;
}

void old_units_free(struct old_units *old_units) {
  g_ptr_array_unref(old_units->kept);
  g_hash_table_unref(old_units->successors);
  g_hash_table_unref(old_units->definers);
  g_hash_table_unref(old_units->shared);
  g_free(old_units);
}

bool old_units_keep(const struct old_units *old_units, const struct function *function) {
  return function_is_shared(function)
             ? g_hash_table_contains(old_units->shared, function) ||
                   g_hash_table_contains(old_units->definers, function->name)
             : old_units_successors(old_units, function->unit) != NULL;
}
