#include "profile/report/program.h"

#include "profile/model/layout.h"

struct program_staleness program_staleness_new(void) {
  return (struct program_staleness){
      g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free)};
}

void program_staleness_clear(struct program_staleness *program) {
  g_hash_table_unref(program->rows);
}

/* A total order, so that the order of the units does not matter. */
static int compare_outcomes(const struct program_row *a, const struct program_row *b) {
  const uint64_t *x = a->record.stats, *y = b->record.stats;
  int order = COMPARE(a->record.state, b->record.state);
  for (int i = STAT_LOST_SAMPLES; i >= 0 && !order; i--)
    order = COMPARE(x[i], y[i]);
  order = order ? order : g_strcmp0(a->record.name, b->record.name);
  return order ? order : g_strcmp0(a->unit_name, b->unit_name);
}

static void add_row(struct program_staleness *program, const struct program_row *row) {
  const struct program_row *rival = g_hash_table_lookup(program->rows, &row->record.record_id);
  if (rival && compare_outcomes(rival, row) <= 0)
    return;
  struct program_row *copy = g_memdup2(row, sizeof *row);
  g_hash_table_replace(program->rows, &copy->record.record_id, copy);
}

void program_staleness_add(struct program_staleness *program, const char *unit_name,
                           const GArray *records) {
  FOR_EACH_ELEMENT (const struct record_staleness, record, records)
    add_row(program, &(struct program_row){.record = *record, .unit_name = unit_name});
}

/* A profile may keep several versions of a function, of which a compile takes the nearest.  The
   others are spare, not lost. */
static char *versionless_key(const struct function *function) {
  return g_strconcat(function->is_static && function->unit ? function->unit->name : "", "/",
                     function->name, NULL);
}

static struct program_row orphan_row(const struct function *function, uint64_t total) {
  struct program_row row = {.record = {.record_id = function_id(function),
                                       .old_name = function->name,
                                       .is_shared = !function->unit,
                                       .state = MATCH_ORPHAN},
                            .unit_name = function->unit ? function->unit->name : NULL,
                            .is_unreported = true};
  row.record.stats[STAT_SAMPLES] = total;
  row.record.stats[STAT_LOST_SAMPLES] = total;
  return row;
}

static void add_total(struct context *context, void *totals) {
  if (!context->has_record)
    return;
  const uint64_t so_far = GPOINTER_TO_SIZE(g_hash_table_lookup(totals, context->function));
  g_hash_table_insert(totals, context->function,
                      GSIZE_TO_POINTER(count_add(so_far, context->total)));
}

void program_staleness_close(struct program_staleness *program, const struct profile *profile) {
  struct program_staleness closed = program_staleness_new();
  g_autoptr(profile_t) flat = profile->layout == LAYOUT_NESTED ? profile_flatten(profile) : NULL;
  g_autoptr(GPtrArray) functions = sorted_functions((flat ? flat : profile)->functions);
  g_autoptr(GHashTable) totals = g_hash_table_new(NULL, NULL);
  FOR_EACH_POINTER (const struct function, function, functions)
    if (function->root)
      context_walk(function->root, add_total, totals);
  g_autoptr(GPtrArray) unreported = g_ptr_array_new();
  g_autoptr(GHashTable) used = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  FOR_EACH_POINTER (struct function, function, functions) {
    const struct program_row *row =
        g_hash_table_lookup(program->rows, &(uint64_t){function_id(function)});
    if (row)
      add_row(&closed, row);
    else if (g_hash_table_lookup(totals, function))
      g_ptr_array_add(unreported, function);
    if (row && row->record.name)
      g_hash_table_add(used, versionless_key(function));
  }
  FOR_EACH_POINTER (const struct function, function, unreported) {
    g_autofree char *key = versionless_key(function);
    const struct program_row row =
        orphan_row(function, GPOINTER_TO_SIZE(g_hash_table_lookup(totals, function)));
    if (!g_hash_table_contains(used, key))
      add_row(&closed, &row);
  }
  program_staleness_clear(program);
  *program = closed;
}

void find_unreported_units(const struct program_staleness *program, const struct profile *profile,
                           GHashTable *defined, GHashTable *units) {
  g_autoptr(GPtrArray) functions = sorted_functions(profile->functions);
  FOR_EACH_POINTER (const struct function, function, functions) {
    const struct program_row *row =
        g_hash_table_lookup(program->rows, &(uint64_t){function_id(function)});
    if (row && row->is_unreported && function->unit && !function->is_static &&
        g_hash_table_contains(defined, function->name))
      g_hash_table_add(units, (void *)function->unit->name);
  }
}

struct program_totals program_totals(const struct program_staleness *program) {
  struct program_totals totals = {0};
  GHashTableIter rows;
  g_hash_table_iter_init(&rows, program->rows);
  for (void *row; g_hash_table_iter_next(&rows, NULL, &row);) {
    const struct record_staleness *record = &((const struct program_row *)row)->record;
    const uint64_t samples = record->stats[STAT_SAMPLES];
    const uint64_t lost = MIN(record->stats[STAT_LOST_SAMPLES], samples);
    uint64_t *kept = record->state == MATCH_EXACT ? &totals.exact : &totals.recovered;
    *kept = count_add(*kept, samples - lost);
    totals.lost = count_add(totals.lost, lost);
    staleness_add(totals.stats, record);
  }
  return totals;
}

static int compare_weights(const void *a, const void *b) {
  const struct record_staleness *x = &(*(struct program_row *const *)a)->record;
  const struct record_staleness *y = &(*(struct program_row *const *)b)->record;
  int order = COMPARE(y->stats[STAT_SAMPLES], x->stats[STAT_SAMPLES]);
  order = order ? order : g_strcmp0(x->old_name, y->old_name);
  return order ? order : COMPARE(x->record_id, y->record_id);
}

GPtrArray *program_stale_rows(const struct program_staleness *program) {
  GPtrArray *stale = g_ptr_array_new();
  GHashTableIter rows;
  g_hash_table_iter_init(&rows, program->rows);
  for (void *row; g_hash_table_iter_next(&rows, NULL, &row);) {
    const struct record_staleness *record = &((const struct program_row *)row)->record;
    if (record->state != MATCH_EXACT || staleness_is_stale(record->stats))
      g_ptr_array_add(stale, row);
  }
  g_ptr_array_sort(stale, compare_weights);
  return stale;
}
