/* Staleness as text and as JSON. */
#include "profile/report/staleness_view.h"

#include "profile/report/printing.h"

#include <inttypes.h>
#include <stdio.h>

const char *state_name(const struct record_staleness *record) {
  static const char *const names[] = {[MATCH_EXACT] = "exact",
                                      [MATCH_RECOVERED] = "recovered",
                                      [MATCH_GIVEN_UP] = "given up",
                                      [MATCH_ORPHAN] = "unclaimed"};
  return names[record->state];
}

static void print_row(const struct program_row *row, uint64_t samples) {
  const struct record_staleness *record = &row->record;
  g_autofree char *name = printable_name(current_name(record), true);
  g_autofree char *old_name = printable_name(record->old_name, true);
  g_autofree char *unit = printable_name(row->unit_name ? row->unit_name : "", false);
  printf("%7.2f%% %7.2f%%  %-9s  %s", percentage(record->stats[STAT_SAMPLES], samples),
         percentage(record->stats[STAT_LOST_SAMPLES], samples), state_name(record), name);
  if (is_renamed(record))
    printf(", once %s", old_name);
  if (*unit)
    printf(" (%s)", unit);
  putchar('\n');
}

static void print_units_without_plugin(const GPtrArray *units, uint32_t top) {
  if (!units->len)
    return;
  puts("\n" WITHOUT_PLUGIN_HEADING ":");
  for (uint32_t i = 0; i < MIN(top, units->len); i++) {
    g_autofree char *name = printable_name(units->pdata[i], false);
    printf("  %s\n", name);
  }
  if (top < units->len)
    printf("and %u more; --top, --json and --html list them\n", units->len - top);
}

void print_staleness(const struct staleness_view *view, uint32_t top) {
  const struct program_totals *totals = &view->totals;
  const uint64_t samples = totals->stats[STAT_SAMPLES];
  printf("Of %" PRIu64 " samples in %" PRIu32 " unit%s, %.2f%% apply exactly, %.2f%% were "
         "recovered and %.2f%% are lost.\n\n",
         samples, view->unit_count, view->unit_count == 1 ? "" : "s",
         percentage(totals->exact, samples), percentage(totals->recovered, samples),
         percentage(totals->lost, samples));
  g_auto(GStrv) sentences = staleness_report(totals->stats, view->probe_based);
  for (char **sentence = sentences; *sentence; sentence++)
    puts(*sentence);
  print_units_without_plugin(view->without_plugin, top);
  if (!view->stale->len || !top)
    return;
  printf("\n%8s %8s  %-9s  %s\n", "Samples", "Lost", "Outcome", "Stale function");
  for (uint32_t i = 0; i < MIN(top, view->stale->len); i++)
    print_row(view->stale->pdata[i], samples);
  if (top < view->stale->len)
    printf("and %u more; --top, --json and --html list them\n", view->stale->len - top);
}

void print_staleness_json(const struct staleness_view *view) {
  const struct program_totals *totals = &view->totals;
  const uint64_t samples = totals->stats[STAT_SAMPLES];
  json_object *top = json_object_new_object();
  for (int i = 0; i < STAT_COUNT; i++)
    json_add_count(top, statistic_key(i), totals->stats[i]);
  json_add_count(top, "units", view->unit_count);
  json_add_percent(top, "exact_percent", percentage(totals->exact, samples));
  json_add_percent(top, "recovered_percent", percentage(totals->recovered, samples));
  json_add_percent(top, "lost_percent", percentage(totals->lost, samples));
  json_object *units = json_add_array(top, "units_without_plugin");
  FOR_EACH_POINTER (const char, name, view->without_plugin) {
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    json_object_array_add(units, json_object_new_string(valid));
  }
  json_object *functions = json_add_array(top, "stale_functions");
  FOR_EACH_POINTER (const struct program_row, row, view->stale) {
    json_object *function = json_append_function(functions, current_name(&row->record));
    if (is_renamed(&row->record))
      json_add_text(function, "old_name", row->record.old_name);
    if (row->unit_name)
      json_add_text(function, "unit", row->unit_name);
    json_add_text(function, "outcome", state_name(&row->record));
    json_add_count(function, "samples", row->record.stats[STAT_SAMPLES]);
    json_add_count(function, "lost_samples", row->record.stats[STAT_LOST_SAMPLES]);
  }
  json_print(top);
}
