#include "profile/rebase.h"

#include "profile/match/cfg/anchors.h"
#include "profile/match/functions/renames.h"
#include "profile/match/lines/lines.h"
#include "profile/match/locations.h"
#include "profile/remap/contexts.h"
#include "profile/remap/synthetic.h"

static enum record_fate fate_of(const struct record *record) {
  const struct heir *heir = record->heir;
  if (!heir)
    return record->host ? FATE_RECOVERED : FATE_UNCLAIMED;
  if (heir->given_up)
    return FATE_GIVEN_UP;
  return heir->unchanged && heir->function->name == record->function->name ? FATE_EXACT
                                                                           : FATE_RECOVERED;
}

static GArray *executed_call_sites(const struct record *record) {
  g_autoptr(GArray) calls = profile_call_sites(record->flat);
  GArray *executed = g_array_new(false, false, sizeof(struct site));
  FOR_EACH_ELEMENT (const struct site, call, calls)
    if (call->samples)
      g_array_append_vals(executed, call, 1);
  return executed;
}

static void count_claimed(const struct record *record, enum matcher matcher, uint64_t *figures) {
  const struct heir *heir = record->heir;
  figures[FIGURE_PROFILED_FUNCTIONS] = 1;
  figures[FIGURE_RENAMED_FUNCTIONS] = heir->function->name != record->function->name;
  g_autoptr(GArray) calls = executed_call_sites(record);
  if (heir->sites_before)
    count_call_sites(calls, heir->sites_before, heir->sites_after, figures);
  else
    figures[FIGURE_PROFILED_CALLSITES] = calls->len;
  if (heir->unchanged)
    return;
  figures[FIGURE_MISMATCHED_FUNCTIONS] = 1;
  figures[FIGURE_MISMATCHED_FUNCTION_SAMPLES] = record->flat->total;
  figures[FIGURE_CALLSITES_FOR_MATCHING] = matcher == MATCHER_NONE ? 0 : calls->len;
}

static struct record_staleness describe_record(const struct record *record, enum matcher matcher) {
  const struct heir *heir = record->heir ? record->heir : record->host;
  struct record_staleness row = {
      .record_id = function_id(record->function),
      .old_name = record->function->name,
      .name = heir ? heir->function->name : NULL,
      .is_shared = !record->function->unit,
      .hit_size_limit = heir && heir->hit_size_limit,
      .fate = fate_of(record),
  };
  row.figures[FIGURE_SAMPLES] = record->flat->total;
  row.figures[FIGURE_LOST_SAMPLES] = count_subtract(record->flat->total, record->kept);
  if (record->heir)
    count_claimed(record, matcher, row.figures);
  return row;
}

static GArray *describe_records(const struct lineage *lineage, enum matcher matcher) {
  GArray *rows = g_array_new(false, false, sizeof(struct record_staleness));
  FOR_EACH_POINTER (const struct record, record, lineage->records)
    if (record->flat->total && (record->heir || (record->once_defined && record_is_free(record)))) {
      const struct record_staleness row = describe_record(record, matcher);
      g_array_append_val(rows, row);
    }
  return rows;
}

static bool anything_changed(const struct lineage *lineage) {
  FOR_EACH_POINTER (const struct heir, heir, lineage->heirs)
    if (!heir->unchanged)
      return true;
  return false;
}

struct match_result match_unit(const struct profile *profile, const struct profile *today,
                               const struct unit *unit, const struct match_options *options) {
  if (profile->source == SOURCE_FOREIGN)
    return match_foreign(profile, unit, options);
  struct lineage *lineage = lineage_new(profile, unit);
  const bool changed = anything_changed(lineage);
  if (changed && options->matcher == MATCHER_SHAPE)
    follow_renames(lineage);
  if (options->all_versions)
    lineage_claim_all_versions(lineage);
  FOR_EACH_POINTER (struct heir, heir, lineage->claimants)
    if (heir_record(heir))
      plan_heir(lineage, heir, options->matcher);

  const struct match_result result = {
      .rebased = profile_new_collected(today->names, profile->source),
      .records = describe_records(lineage, options->matcher),
      .unsampled = g_hash_table_new(NULL, NULL),
      .old_units = g_ptr_array_ref(lineage->old_units),
      .probe_order = options->probe_order ? options->probe_order : profile->probe_order,
  };
  rebase_contexts(result.rebased, lineage);
  if (changed || profile->source != SOURCE_COUNTERS)
    feed_callees(result.rebased, lineage, result.unsampled);
  lineage_free(lineage);
  return result;
}

void match_result_clear(struct match_result *result) {
  g_clear_pointer(&result->rebased, profile_free);
  g_clear_pointer(&result->records, g_array_unref);
  g_clear_pointer(&result->unsampled, g_hash_table_unref);
  g_clear_pointer(&result->old_units, g_ptr_array_unref);
}
