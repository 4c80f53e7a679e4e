#include "profile/report/records.h"

static enum match_state state_of(const struct record *record) {
  const struct ir_function *ir = record->ir;
  if (!ir)
    return record->host ? MATCH_RECOVERED : MATCH_ORPHAN;
  if (ir->given_up)
    return MATCH_GIVEN_UP;
  return ir->unchanged && ir->function->name == record->function->name ? MATCH_EXACT
                                                                       : MATCH_RECOVERED;
}

void count_call_sites(const GArray *profiled, const GArray *before, const GArray *after,
                      uint64_t *stats) {
  g_autoptr(GArray) was_there = index_anchors(before);
  g_autoptr(GArray) is_there = index_anchors(after);
  FOR_EACH_ELEMENT (const struct anchor, site, profiled) {
    if (!anchor_is_call(site))
      continue;
    const bool was = find_call(was_there, site->offset, site->callee),
               is = find_call(is_there, site->offset, site->callee);
    stats[STAT_PROFILED_CALLSITES]++;
    stats[STAT_MISMATCHED_CALLSITES] += !was;
    stats[STAT_MISMATCHED_CALLSITE_SAMPLES] =
        count_add(stats[STAT_MISMATCHED_CALLSITE_SAMPLES], was ? 0 : site->samples);
    stats[STAT_RECOVERED_CALLSITES] += !was && is;
    stats[STAT_NEWLY_MISMATCHED_CALLSITES] += was && !is;
    stats[STAT_STILL_MISMATCHED_CALLSITES] += !is;
    stats[STAT_STILL_MISMATCHED_CALLSITE_SAMPLES] =
        count_add(stats[STAT_STILL_MISMATCHED_CALLSITE_SAMPLES], is ? 0 : site->samples);
  }
}

static void count_paired(const struct matching *matching, const struct record *record,
                         enum matcher matcher, uint64_t *stats) {
  const struct ir_function *ir = record->ir;
  stats[STAT_PROFILED_FUNCTIONS] = 1;
  stats[STAT_RENAMED_FUNCTIONS] = ir->function->name != record->function->name;
  g_autoptr(GArray) profiled =
      record->anchors ? g_array_ref(record->anchors) : profiled_calls(record->flat, true);
  if (ir->anchors)
    count_call_sites(profiled, ir->anchors, ir->moved, stats);
  else
    stats[STAT_PROFILED_CALLSITES] = profiled->len;
  if (ir->unchanged)
    return;
  stats[STAT_CALLSITES_FOR_MATCHING] = matcher == MATCHER_NONE ? 0 : stats[STAT_PROFILED_CALLSITES];
  if (!matching->lines || matching->lines->numbering != BY_LINE) {
    stats[STAT_MISMATCHED_FUNCTIONS] = 1;
    stats[STAT_MISMATCHED_FUNCTION_SAMPLES] = record->flat->total;
  }
}

static struct record_staleness describe_record(const struct matching *matching,
                                               const struct record *record, enum matcher matcher) {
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
    count_paired(matching, record, matcher, row.stats);
  return row;
}

/* The first row has the statistics; the others only say that a clone is used. */
static void add_source_rows(GArray *rows, struct record_staleness row, const GPtrArray *sources) {
  FOR_EACH_POINTER (const struct function, source, sources) {
    row.record_id = function_id(source);
    g_array_append_val(rows, row);
    row = (struct record_staleness){.old_name = row.name, .name = row.name, .is_shared = true};
  }
}

GArray *describe_records(const struct matching *matching, enum matcher matcher) {
  GArray *rows = g_array_new(false, false, sizeof(struct record_staleness));
  FOR_EACH_POINTER (const struct record, record, matching->records) {
    /* Without shapes, an orphan may well be another unit's. */
    const bool is_ours = matching->lines
                             ? record->anchors != NULL
                             : record->flat->total &&
                                   (record->ir || (record->once_defined && record_is_free(record)));
    if (!is_ours)
      continue;
    const struct record_staleness row = describe_record(matching, record, matcher);
    if (matching->lines)
      add_source_rows(rows, row, g_hash_table_lookup(matching->lines->sources, record->function));
    else
      g_array_append_val(rows, row);
  }
  return rows;
}
