/* The parts of `profgen-lite staleness`. */
#ifndef CSSPGO_REPORT_STALENESS_VIEW_H
#define CSSPGO_REPORT_STALENESS_VIEW_H

#include "profile/format/stats.h"
#include "profile/report/program.h"

/* staleness_elf.c */
struct stats_search {
  GStringChunk *names;
  GArray *units;       /* struct unit_stats */
  bool has_program;    /* Some file was linked. */
  bool has_lto_object; /* Some object has no section, but bytecode that may hold one. */
};

/* Add the figures of the object, archive or program at PATH.  Finding none is no failure. */
bool search_for_stats(const char *path, struct stats_search *search, GError **error);

/* staleness_output.c and staleness_html.c */
struct staleness_view {
  const char *subject; /* The files, in a few words. */
  uint32_t unit_count;
  bool probe_based;
  struct ledger_totals totals;
  const GPtrArray *stale; /* struct ledger_row */
};

const char *fate_name(const struct record_staleness *record);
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
