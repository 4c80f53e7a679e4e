/* The staleness of a whole program, as text, JSON and HTML. */
#ifndef CSSPGO_REPORT_STALENESS_VIEW_H
#define CSSPGO_REPORT_STALENESS_VIEW_H

#include "profile/report/program.h"

struct staleness_view {
  const char *subject; /* The files, in a few words. */
  uint32_t unit_count;
  bool probe_based;
  struct program_totals totals;
  const GPtrArray *stale;          /* struct program_row */
  const GPtrArray *without_plugin; /* The names of units, sorted. */
};

#define WITHOUT_PLUGIN_HEADING "Built without the plugin, or without persist-staleness"

const char *state_name(const struct record_staleness *record);
void print_staleness(const struct staleness_view *view, uint32_t top);
void print_staleness_json(const struct staleness_view *view);
GBytes *staleness_page(const struct staleness_view *view);

/* The name that a row goes by today. */
static inline const char *current_name(const struct record_staleness *record) {
  return record->name ? record->name : record->old_name;
}

static inline bool is_renamed(const struct record_staleness *record) {
  return current_name(record) != record->old_name;
}

#endif
