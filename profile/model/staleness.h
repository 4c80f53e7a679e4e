/* What matching a unit against a profile found, record by record. */
#ifndef CSSPGO_MODEL_STALENESS_H
#define CSSPGO_MODEL_STALENESS_H

#include "profile/model/base.h"

/* The report's statistics.  Stored in this order: only ever append. */
enum statistic {
  STAT_MISMATCHED_FUNCTIONS,
  STAT_PROFILED_FUNCTIONS,
  STAT_MISMATCHED_FUNCTION_SAMPLES,
  STAT_SAMPLES,
  STAT_MISMATCHED_CALLSITES,
  STAT_PROFILED_CALLSITES,
  STAT_MISMATCHED_CALLSITE_SAMPLES,
  STAT_CALLSITES_FOR_MATCHING,
  STAT_RECOVERED_CALLSITES,
  STAT_NEWLY_MISMATCHED_CALLSITES,
  STAT_STILL_MISMATCHED_CALLSITES,
  STAT_STILL_MISMATCHED_CALLSITE_SAMPLES,
  STAT_RENAMED_FUNCTIONS,
  STAT_LOST_SAMPLES,
  STAT_COUNT
};

enum match_state {
  MATCH_EXACT,     /* Its function is unchanged. */
  MATCH_RECOVERED, /* Matched onto changed or renamed code. */
  MATCH_GIVEN_UP,  /* Its function is here, but matched too poorly or with matcher=none. */
  MATCH_ORPHAN,    /* The unit once defined it, and nothing in it takes its counts now. */
};

/* One row for each record with samples that the unit takes or once defined. */
struct record_staleness {
  uint64_t record_id;   /* function_id of the profile's record. */
  const char *old_name; /* The record's. */
  const char *name;     /* Of the function that takes it; NULL for an orphan. */
  bool is_shared;       /* Other units may report the same record. */
  bool hit_size_limit;  /* A cheaper matcher was used than the one asked for. */
  enum match_state state;
  uint64_t stats[STAT_COUNT];
};

#endif
