#include "profile/report/program.h"

#include "profile/model/layout.h"

struct ledger ledger_new(void) {
  return (struct ledger){g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free)};
}

void ledger_clear(struct ledger *ledger) {
  g_hash_table_unref(ledger->rows);
}

/* A total order, so that the order of the units does not matter. */
static int compare_outcomes(const struct ledger_row *a, const struct ledger_row *b) {
  const uint64_t *x = a->record.figures, *y = b->record.figures;
  int order = COMPARE(a->record.fate, b->record.fate);
  for (int i = FIGURE_LOST_SAMPLES; i >= 0 && !order; i--)
    order = COMPARE(x[i], y[i]);
  order = order ? order : g_strcmp0(a->record.name, b->record.name);
  return order ? order : g_strcmp0(a->unit_name, b->unit_name);
}

static void add_row(struct ledger *ledger, const struct ledger_row *row) {
  const struct ledger_row *rival = g_hash_table_lookup(ledger->rows, &row->record.record_id);
  if (rival && compare_outcomes(rival, row) <= 0)
    return;
  struct ledger_row *copy = g_memdup2(row, sizeof *row);
  g_hash_table_replace(ledger->rows, &copy->record.record_id, copy);
}

void ledger_add(struct ledger *ledger, const char *unit_name, const GArray *records) {
  FOR_EACH_ELEMENT (const struct record_staleness, record, records)
    add_row(ledger, &(struct ledger_row){*record, unit_name});
}

/* A profile may keep several versions of a function, of which a compile takes the nearest.  The
   others are spare, not lost. */
static char *lineage_key(const struct function *function) {
  return g_strconcat(function->is_static && function->unit ? function->unit->name : "", "/",
                     function->name, NULL);
}

static struct ledger_row unclaimed_row(const struct function *function, uint64_t total) {
  struct ledger_row row = {.record = {.record_id = function_id(function),
                                      .old_name = function->name,
                                      .is_shared = !function->unit,
                                      .fate = FATE_UNCLAIMED},
                           .unit_name = function->unit ? function->unit->name : NULL};
  row.record.figures[FIGURE_SAMPLES] = total;
  row.record.figures[FIGURE_LOST_SAMPLES] = total;
  return row;
}

static void add_total(struct context *context, void *totals) {
  if (!context->has_record)
    return;
  const uint64_t so_far = GPOINTER_TO_SIZE(g_hash_table_lookup(totals, context->function));
  g_hash_table_insert(totals, context->function,
                      GSIZE_TO_POINTER(count_add(so_far, context->total)));
}

void ledger_close(struct ledger *ledger, const struct profile *profile) {
  struct ledger closed = ledger_new();
  g_autoptr(profile_t) flat = profile->layout == LAYOUT_NESTED ? profile_flatten(profile) : NULL;
  g_autoptr(GPtrArray) functions = sorted_functions((flat ? flat : profile)->functions);
  g_autoptr(GHashTable) totals = g_hash_table_new(NULL, NULL);
  FOR_EACH_POINTER (const struct function, function, functions)
    if (function->root)
      context_walk(function->root, add_total, totals);
  g_autoptr(GPtrArray) unreported = g_ptr_array_new();
  g_autoptr(GHashTable) claimed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  FOR_EACH_POINTER (struct function, function, functions) {
    const struct ledger_row *row =
        g_hash_table_lookup(ledger->rows, &(uint64_t){function_id(function)});
    if (row)
      add_row(&closed, row);
    else if (g_hash_table_lookup(totals, function))
      g_ptr_array_add(unreported, function);
    if (row && row->record.name)
      g_hash_table_add(claimed, lineage_key(function));
  }
  FOR_EACH_POINTER (const struct function, function, unreported) {
    g_autofree char *key = lineage_key(function);
    const struct ledger_row row =
        unclaimed_row(function, GPOINTER_TO_SIZE(g_hash_table_lookup(totals, function)));
    if (!g_hash_table_contains(claimed, key))
      add_row(&closed, &row);
  }
  ledger_clear(ledger);
  *ledger = closed;
}

struct ledger_totals ledger_totals(const struct ledger *ledger) {
  struct ledger_totals totals = {0};
  GHashTableIter rows;
  g_hash_table_iter_init(&rows, ledger->rows);
  for (void *row; g_hash_table_iter_next(&rows, NULL, &row);) {
    const struct record_staleness *record = &((const struct ledger_row *)row)->record;
    const uint64_t samples = record->figures[FIGURE_SAMPLES];
    const uint64_t lost = MIN(record->figures[FIGURE_LOST_SAMPLES], samples);
    uint64_t *kept = record->fate == FATE_EXACT ? &totals.exact : &totals.recovered;
    *kept = count_add(*kept, samples - lost);
    totals.lost = count_add(totals.lost, lost);
    staleness_add(totals.figures, record);
  }
  return totals;
}

static int compare_weights(const void *a, const void *b) {
  const struct record_staleness *x = &(*(struct ledger_row *const *)a)->record;
  const struct record_staleness *y = &(*(struct ledger_row *const *)b)->record;
  int order = COMPARE(y->figures[FIGURE_SAMPLES], x->figures[FIGURE_SAMPLES]);
  order = order ? order : g_strcmp0(x->old_name, y->old_name);
  return order ? order : COMPARE(x->record_id, y->record_id);
}

GPtrArray *ledger_stale_rows(const struct ledger *ledger) {
  GPtrArray *stale = g_ptr_array_new();
  GHashTableIter rows;
  g_hash_table_iter_init(&rows, ledger->rows);
  for (void *row; g_hash_table_iter_next(&rows, NULL, &row);) {
    const struct record_staleness *record = &((const struct ledger_row *)row)->record;
    if (record->fate != FATE_EXACT || staleness_is_stale(record->figures))
      g_ptr_array_add(stale, row);
  }
  g_ptr_array_sort(stale, compare_weights);
  return stale;
}
