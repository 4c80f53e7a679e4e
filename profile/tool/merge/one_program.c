/* Matching onto all the units of one program at once, as a link does, and giving the result back
   its units and names. */
#include "profile/tool/merge/parts.h"

#include "profile/format/native/catalog.h"
#include "profile/link/program.h"
#include "profile/match/functions/units.h"
#include "profile/model/units.h"
#include "profile/rebase.h"

bool is_one_program(const GPtrArray *units) {
  g_autoptr(GHashTable) symbols = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
  FOR_EACH_POINTER (const struct unit, unit, units) {
    FOR_EACH_POINTER (char, symbol, unit->symbols)
      if (!g_hash_table_add(symbols, symbol))
        return false;
    g_hash_table_remove_all(names);
    FOR_EACH_KEY (const struct function, function, unit->functions)
      if (!g_hash_table_add(names, (void *)function->name))
        return false;
  }
  return true;
}

static void clear_summary(void *data) {
  struct unit_summary *summary = data;
  g_ptr_array_unref(summary->functions);
  g_array_unref(summary->old_units);
  g_free(summary);
}

/* The ids of the units of PILE that a compile of UNIT would recognise.  CATALOG is made if need be.
 */
static GArray *earlier_versions(const struct profile *pile, struct catalog **catalog,
                                const struct profile *target, const struct unit *unit) {
  GArray *ids = g_array_new(false, false, sizeof unit->id);
  if (g_hash_table_contains(pile->units, unit) && !unit_defines_main(unit))
    return g_array_append_val(ids, unit->id);
  *catalog = *catalog ? *catalog : catalog_new(pile);
  g_autoptr(profile_t) today = profile_describe_unit(target, unit);
  g_autoptr(profile_t) part = catalog_extract(*catalog, today);
  g_autoptr(GPtrArray) recognised = recognise_units(part ? part : pile, unit);
  FOR_EACH_POINTER (const struct unit, old, recognised)
    g_array_append_val(ids, old->id);
  return ids;
}

static GPtrArray *summarize_units(const struct profile *pile, const struct profile *target) {
  GPtrArray *summaries = g_ptr_array_new_with_free_func(clear_summary);
  g_autoptr(GPtrArray) units = sorted_units(target->units);
  struct catalog *catalog = NULL;
  FOR_EACH_POINTER (struct unit, unit, units) {
    const struct unit_summary summary = {.unit = unit,
                                         .functions = g_ptr_array_new(),
                                         .old_units =
                                             earlier_versions(pile, &catalog, target, unit)};
    FOR_EACH_FUNCTION_OF (struct function, function, unit)
      if (function->shape)
        g_ptr_array_add(summary.functions, function);
    g_ptr_array_add(summaries, g_memdup2(&summary, sizeof summary));
  }
  g_clear_pointer(&catalog, catalog_free);
  return summaries;
}

/* A name in the program stands for the function in the table. */
static const char *own_name(GHashTable *functions, const char *name) {
  const struct function *function = g_hash_table_lookup(functions, name);
  return function ? function->name : name;
}

static void restore_tree(GHashTable *functions, const struct context *from, struct context *into) {
  g_autoptr(GArray) no_targets = g_array_new(false, false, sizeof(struct call_target));
  struct context rest = *from;
  rest.targets = no_targets;
  context_add_record(into, &rest, 1);
  FOR_EACH_ELEMENT (const struct call_target, target, from->targets)
    context_add_target(into, target->location, own_name(functions, target->callee), target->count);
  FOR_EACH_POINTER (const struct context, child, from->children)
    restore_tree(functions, child,
                 context_child(into, child->callsite,
                               g_hash_table_lookup(functions, child->function->name)));
}

/* The first version of a shared function gets the counts.  One with other probes is left out, so
   that its compile matches that one and does not find that its own never ran. */
static struct profile *restore_units(struct program *program, const GPtrArray *summaries,
                                     const struct profile *rebased) {
  struct profile *restored = profile_new_like(rebased);
  g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) functions = g_hash_table_new(NULL, NULL);
  FOR_EACH_KEY (const struct function, function, rebased->functions)
    g_hash_table_add(known, (void *)function->name);
  FOR_EACH_POINTER (const struct unit_summary, summary, summaries) {
    struct unit *unit = profile_import_unit(restored, summary->unit);
    FOR_EACH_POINTER (const struct function, function, summary->functions) {
      const struct function *joined = program_function(program, summary->unit, function);
      if (!joined || !g_hash_table_contains(known, joined->name))
        continue;
      struct function *ours = profile_counterpart(restored, function);
      g_hash_table_add(unit->functions, ours);
      if (!g_hash_table_contains(functions, joined->name))
        g_hash_table_insert(functions, (void *)joined->name, ours);
    }
  }
  FOR_EACH_KEY (const struct function, function, rebased->functions)
    if (function->root)
      restore_tree(functions, function->root,
                   function_root(g_hash_table_lookup(functions, function->name)));
  return restored;
}

/* By the counts, since the totals of a text profile may say anything. */
static uint64_t samples_below(const struct context *context) {
  if (!context || context_is_duplicate(context))
    return 0;
  uint64_t sum = 0;
  FOR_EACH_ELEMENT (const struct location_count, line, context->counts)
    sum = count_add(sum, line->count);
  FOR_EACH_POINTER (const struct context, child, context->children)
    sum = count_add(sum, samples_below(child));
  return sum;
}

static uint64_t samples_of(const struct profile *profile) {
  uint64_t sum = 0;
  FOR_EACH_KEY (const struct function, function, profile->functions)
    sum = count_add(sum, samples_below(function->root));
  return sum;
}

/* OLD is the part of PILE that is this program's, and RECORDS say what became of it. */
static struct usable_samples count_samples(const struct profile *pile, const struct profile *old,
                                           const GArray *records) {
  const uint64_t of_others = count_subtract(samples_of(pile), samples_of(old));
  struct usable_samples samples = {of_others, of_others};
  FOR_EACH_ELEMENT (const struct record_staleness, record, records) {
    samples.all = count_add(samples.all, record->stats[STAT_SAMPLES]);
    samples.lost = count_add(samples.lost, record->stats[STAT_LOST_SAMPLES]);
  }
  return samples;
}

struct profile *match_onto_program(const struct profile *pile, const struct profile *target,
                                   struct usable_samples *samples) {
  g_autoptr(GPtrArray) summaries = summarize_units(pile, target);
  struct program *program = program_new(pile, summaries);
  const struct unit *today = program_unit(program);
  struct profile *old = program_profile(program);
  const struct match_options options = {
      .matcher = MATCHER_SHAPE, .all_versions = true, .is_whole_program = true};
  struct rebase_result match = rebase_unit(old, today, &options);
  *samples = count_samples(pile, old, match.records);
  profile_free(old);
  struct profile *restored = restore_units(program, summaries, match.rebased);
  rebase_result_clear(&match);
  program_free(program);
  return restored;
}
