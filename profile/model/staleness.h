/* What matching a unit against a profile found, record by record. */
#ifndef CSSPGO_MODEL_STALENESS_H
#define CSSPGO_MODEL_STALENESS_H

#include "profile/model/base.h"

G_BEGIN_DECLS

/* The report's figures.  Stored in this order: only ever append. */
enum figure {
  FIGURE_MISMATCHED_FUNCTIONS,
  FIGURE_PROFILED_FUNCTIONS,
  FIGURE_MISMATCHED_FUNCTION_SAMPLES,
  FIGURE_SAMPLES,
  FIGURE_MISMATCHED_CALLSITES,
  FIGURE_PROFILED_CALLSITES,
  FIGURE_MISMATCHED_CALLSITE_SAMPLES,
  FIGURE_CALLSITES_FOR_MATCHING,
  FIGURE_RECOVERED_CALLSITES,
  FIGURE_NEWLY_MISMATCHED_CALLSITES,
  FIGURE_STILL_MISMATCHED_CALLSITES,
  FIGURE_STILL_MISMATCHED_CALLSITE_SAMPLES,
  FIGURE_RENAMED_FUNCTIONS,
  FIGURE_LOST_SAMPLES,
  FIGURE_COUNT
};

enum record_fate {
  FATE_EXACT,     /* Its function is unchanged. */
  FATE_RECOVERED, /* Matched onto changed or renamed code. */
  FATE_GIVEN_UP,  /* Its function is here, but matched too poorly or with matcher=none. */
  FATE_UNCLAIMED, /* The unit once defined it, and nothing in it takes its counts now. */
};

/* One row for each record with samples that the unit claims or once defined. */
struct record_staleness {
  uint64_t record_id;   /* function_id of the profile's record. */
  const char *old_name; /* The record's. */
  const char *name;     /* Of the function that claims it; NULL if unclaimed. */
  bool is_shared;       /* Other units may report the same record. */
  bool hit_size_limit;  /* A cheaper matcher was used than the one asked for. */
  enum record_fate fate;
  uint64_t figures[FIGURE_COUNT];
};

/* The figure's name in JSON. */
const char *figure_key(enum figure figure);

/* Add ROW's figures to SUM. */
void staleness_add(uint64_t sum[FIGURE_COUNT], const struct record_staleness *row);

/* Whether FIGURES show any difference between the code and the profile. */
bool staleness_is_stale(const uint64_t figures[FIGURE_COUNT]);

/* The share of samples that reached no block, from 0 to 100. */
double staleness_lost_percent(const uint64_t figures[FIGURE_COUNT]);

/* The report's sentences, to be freed with g_strfreev.  A line-based profile has no checksums to
   tell of. */
char **staleness_report(const uint64_t figures[FIGURE_COUNT], bool probe_based);

G_END_DECLS

#endif
