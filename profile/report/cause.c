#include "profile/report/cause.h"

#include "profile/model/units.h"
#include "profile/report/staleness.h"

/* Any program's record of `main` goes to today's, and its callees may then pass for renamed.  So it
   takes another function of the same name, or a call of main's that no rename explains. */
static bool foreign_profile_knows(const GArray *records) {
  const uint64_t *of_main = NULL;
  uint64_t renamed = 0;
  FOR_EACH_ELEMENT (const struct record_staleness, row, records) {
    if (row->stats[STAT_RENAMED_FUNCTIONS])
      renamed++;
    else if (g_strcmp0(row->name, "main") == 0)
      of_main = row->stats;
    else if (row->name)
      return true;
  }
  const uint64_t calls = of_main ? of_main[STAT_PROFILED_CALLSITES] : 0;
  return of_main && (!calls || calls > of_main[STAT_STILL_MISMATCHED_CALLSITES] + renamed);
}

static bool knows_main(const GPtrArray *old_units) {
  FOR_EACH_POINTER (const struct unit, old, old_units)
    if (unit_defines_main(old))
      return true;
  return false;
}

/* Inline and static functions say nothing: any two programs may have them from one header. */
static bool lacks_external_functions(const struct unit *unit, const GArray *records) {
  g_autoptr(GHashTable) externals = g_hash_table_new(NULL, NULL);
  FOR_EACH_KEY (const struct function, function, unit->functions)
    if (!function_is_shared(function) && !function->is_static)
      g_hash_table_add(externals, (void *)function->name);
  FOR_EACH_ELEMENT (const struct record_staleness, row, records)
    if (g_hash_table_contains(externals, row->name))
      return false;
  return g_hash_table_size(externals) > 0;
}

/* At -O0 GCC keeps a `return` in a block of its own, for the debugger.  At every other level it
   joins that block to the one before it, if that is the only way in. */
static bool keeps_return_apart(const struct shape *shape) {
  for (uint32_t i = 0; i < shape->block_count; i++) {
    const struct shape_block *from = &shape->blocks[i];
    if (from->edge_count != 1 || shape->edges[from->first_edge].kind != BRANCH_ALWAYS)
      continue;
    const struct shape_block *to = &shape->blocks[shape->edges[from->first_edge].target];
    if (to->returns && to->predecessor_count == 1 && !to->call_count &&
        __builtin_popcount(to->sketch) == 1)
      return true;
  }
  return false;
}

/* Add the name of each function of UNIT to one of two sets, by keeps_return_apart. */
static void sort_by_returns(const struct unit *unit, GHashTable *apart, GHashTable *joined) {
  FOR_EACH_KEY (const struct function, function, unit->functions)
    if (function->shape)
      g_hash_table_add(keeps_return_apart(function->shape) ? apart : joined,
                       (void *)function->name);
}

/* A profile does not state its level, but its shapes show it. */
static enum staleness_cause compare_levels(const struct unit *unit, bool is_optimized,
                                           const GPtrArray *old_units) {
  g_autoptr(GHashTable) were_apart = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) were_joined = g_hash_table_new(NULL, NULL);
  FOR_EACH_POINTER (const struct unit, old, old_units)
    sort_by_returns(old, were_apart, were_joined);
  FOR_EACH_KEY (const struct function, function, unit->functions) {
    if (!function->shape)
      continue;
    const bool is_apart = keeps_return_apart(function->shape);
    const bool was_joined = g_hash_table_contains(were_joined, function->name);
    if (is_optimized && !is_apart && !was_joined &&
        g_hash_table_contains(were_apart, function->name))
      return CAUSE_PROFILED_AT_O0;
    if (!is_optimized && is_apart && was_joined && !g_hash_table_size(were_apart))
      return CAUSE_COMPILED_AT_O0;
  }
  return CAUSE_NONE;
}

enum staleness_cause find_cause(const struct unit *unit, bool is_optimized,
                                enum profile_source source, const GArray *records,
                                const GPtrArray *old_units) {
  /* Other tools list only the code that they saw run, so any unit but that of main may be cold. */
  if (source == SOURCE_FOREIGN)
    return unit_defines_main(unit) && !foreign_profile_knows(records) ? CAUSE_UNPROFILED_MAIN
                                                                      : CAUSE_NONE;
  if (unit_defines_main(unit) && !knows_main(old_units))
    return CAUSE_UNPROFILED_MAIN;
  if (!old_units->len && lacks_external_functions(unit, records))
    return CAUSE_UNPROFILED_UNIT;
  FOR_EACH_ELEMENT (const struct record_staleness, row, records)
    if (staleness_is_stale(row->stats))
      return compare_levels(unit, is_optimized, old_units);
  return CAUSE_NONE;
}

const char *cause_explanation(enum staleness_cause cause) {
  static const char *const explanations[CAUSE_COUNT] = {
      [CAUSE_UNPROFILED_UNIT] =
          "the profile does not know this file: it is new, or no part of the profiled program",
      [CAUSE_UNPROFILED_MAIN] = "the profile does not know this main: is it another program's?",
      [CAUSE_PROFILED_AT_O0] =
          "the profile was recorded from a build with -O0, where GCC makes other blocks of the "
          "same source, so unchanged code looks stale; train a build with the same optimization "
          "level as this one",
      [CAUSE_COMPILED_AT_O0] =
          "the profile was recorded from an optimized build, and at -O0 GCC makes other blocks of "
          "the same source, so unchanged code looks stale; counts are not used at -O0",
  };
  return explanations[cause];
}
