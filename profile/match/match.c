#include "profile/match/match.h"

#include "profile/match/lineage.h"

static void rebase_tree(const struct lineage *lineage, const struct context *old,
                        struct context *parent) {
  if (context_is_duplicate(old))
    return;
  const struct heir *heir = lineage_record(lineage, old->function)->heir;
  struct context *context = NULL;
  if (heir && heir->rebased) {
    context =
        parent ? context_child(parent, old->callsite, heir->rebased) : function_root(heir->rebased);
    context_add_own(context, old);
    context_sum_total(context);
  }
  FOR_EACH_POINTER (const struct context, child, old->children)
    rebase_tree(lineage, child, context);
}

static struct record_staleness describe_record(const struct record *record) {
  const struct heir *heir = record->heir;
  struct record_staleness row = {
      .record_id = function_id(record->function),
      .old_name = record->function->name,
      .name = heir ? heir->function->name : NULL,
      .is_shared = !record->function->unit,
      .fate = !heir             ? FATE_UNCLAIMED
              : heir->unchanged ? FATE_EXACT
                                : FATE_GIVEN_UP,
  };
  const uint64_t samples = record->flat->total;
  row.figures[FIGURE_SAMPLES] = samples;
  row.figures[FIGURE_PROFILED_FUNCTIONS] = heir != NULL;
  row.figures[FIGURE_MISMATCHED_FUNCTIONS] = row.fate == FATE_GIVEN_UP;
  row.figures[FIGURE_MISMATCHED_FUNCTION_SAMPLES] = row.fate == FATE_GIVEN_UP ? samples : 0;
  row.figures[FIGURE_LOST_SAMPLES] = row.fate == FATE_EXACT ? 0 : samples;
  return row;
}

struct match_result match_unit(const struct profile *profile, const struct profile *today,
                               const struct unit *unit, const struct match_options *options) {
  struct lineage *lineage = lineage_new(profile, unit);
  const struct match_result result = {
      .rebased = profile_new_collected(today->names, profile->source),
      .records = g_array_new(false, false, sizeof(struct record_staleness)),
      .old_units = g_ptr_array_ref(lineage->old_units),
      .probe_order = options->probe_order ? options->probe_order : profile->probe_order,
  };
  struct unit *rebased_unit = profile_import_unit(result.rebased, unit);
  FOR_EACH_POINTER (struct heir, heir, lineage->heirs)
    if (heir->unchanged) {
      heir->rebased = profile_import_function(result.rebased, heir->function);
      g_hash_table_add(rebased_unit->functions, heir->rebased);
    }
  FOR_EACH_POINTER (const struct record, record, lineage->records) {
    if (record->function->root)
      rebase_tree(lineage, record->function->root, NULL);
    if (record->flat->total && (record->heir || (record->once_defined && !record->superseded))) {
      const struct record_staleness row = describe_record(record);
      g_array_append_val(result.records, row);
    }
  }
  lineage_free(lineage);
  return result;
}

void match_result_clear(struct match_result *result) {
  g_clear_pointer(&result->rebased, profile_free);
  g_clear_pointer(&result->records, g_array_unref);
  g_clear_pointer(&result->old_units, g_ptr_array_unref);
}
