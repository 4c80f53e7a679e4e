#include "profile/rebase.h"

#include "profile/match/cfg/anchors.h"
#include "profile/match/functions/renames.h"
#include "profile/match/lines/lines.h"
#include "profile/match/locations.h"
#include "profile/remap/contexts.h"
#include "profile/remap/synthetic.h"

static enum match_state state_of(const struct record *record) {
  const struct ir_function *ir = record->ir;
  if (!ir)
    return record->host ? MATCH_RECOVERED : MATCH_ORPHAN;
  if (ir->given_up)
    return MATCH_GIVEN_UP;
  return ir->unchanged && ir->function->name == record->function->name ? MATCH_EXACT
                                                                       : MATCH_RECOVERED;
}

static GArray *executed_call_sites(const struct record *record) {
  g_autoptr(GArray) calls = profile_call_sites(record->flat);
  GArray *executed = g_array_new(false, false, sizeof(struct site));
  FOR_EACH_ELEMENT (const struct site, call, calls)
    if (call->samples)
      g_array_append_vals(executed, call, 1);
  return executed;
}

static void count_claimed(const struct record *record, enum matcher matcher, uint64_t *stats) {
  const struct ir_function *ir = record->ir;
  stats[STAT_PROFILED_FUNCTIONS] = 1;
  stats[STAT_RENAMED_FUNCTIONS] = ir->function->name != record->function->name;
  g_autoptr(GArray) calls = executed_call_sites(record);
  if (ir->sites_before)
    count_call_sites(calls, ir->sites_before, ir->sites_after, stats);
  else
    stats[STAT_PROFILED_CALLSITES] = calls->len;
  if (ir->unchanged)
    return;
  stats[STAT_MISMATCHED_FUNCTIONS] = 1;
  stats[STAT_MISMATCHED_FUNCTION_SAMPLES] = record->flat->total;
  stats[STAT_CALLSITES_FOR_MATCHING] = matcher == MATCHER_NONE ? 0 : calls->len;
}

static struct record_staleness describe_record(const struct record *record, enum matcher matcher) {
  const struct ir_function *ir = record->ir ? record->ir : record->host;
  struct record_staleness row = {
      .record_id = function_id(record->function),
      .old_name = record->function->name,
      .name = ir ? ir->function->name : NULL,
      .is_shared = !record->function->unit,
      .hit_size_limit = ir && ir->hit_size_limit,
      .state = state_of(record),
  };
  row.stats[STAT_SAMPLES] = record->flat->total;
  row.stats[STAT_LOST_SAMPLES] = count_subtract(record->flat->total, record->kept);
  if (record->ir)
    count_claimed(record, matcher, row.stats);
  return row;
}

static GArray *describe_records(const struct matching *matching, enum matcher matcher) {
  GArray *rows = g_array_new(false, false, sizeof(struct record_staleness));
  FOR_EACH_POINTER (const struct record, record, matching->records)
    if (record->flat->total && (record->ir || (record->once_defined && record_is_free(record)))) {
      const struct record_staleness row = describe_record(record, matcher);
      g_array_append_val(rows, row);
    }
  return rows;
}

static bool anything_changed(const struct matching *matching) {
  FOR_EACH_POINTER (const struct ir_function, ir, matching->ir_functions)
    if (!ir->unchanged)
      return true;
  return false;
}

struct rebase_result rebase_unit(const struct profile *profile, const struct profile *today,
                                 const struct unit *unit, const struct match_options *options) {
  if (profile->source == SOURCE_FOREIGN)
    return match_foreign(profile, unit, options);
  struct matching *matching = matching_new(profile, unit);
  const bool changed = anything_changed(matching);
  if (changed && options->matcher == MATCHER_SHAPE)
    follow_renames(matching);
  if (options->all_versions)
    matching_pair_all_versions(matching);
  FOR_EACH_POINTER (struct ir_function, ir, matching->with_versions)
    if (ir_record(ir))
      match_locations(matching, ir, options->matcher);

  const struct rebase_result result = {
      .rebased = profile_new_collected(today->names, profile->source),
      .records = describe_records(matching, options->matcher),
      .unsampled = g_hash_table_new(NULL, NULL),
      .old_units = g_ptr_array_ref(matching->old_units),
      .probe_order = options->probe_order ? options->probe_order : profile->probe_order,
  };
  rebase_contexts(result.rebased, matching);
  if (changed || profile->source != SOURCE_COUNTERS)
    synthesize_counts(result.rebased, matching, result.unsampled);
  matching_free(matching);
  return result;
}

void rebase_result_clear(struct rebase_result *result) {
  g_clear_pointer(&result->rebased, profile_free);
  g_clear_pointer(&result->records, g_array_unref);
  g_clear_pointer(&result->unsampled, g_hash_table_unref);
  g_clear_pointer(&result->old_units, g_ptr_array_unref);
}
