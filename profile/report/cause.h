/* Why a profile does not fit a unit, where that is not an edit. */
#ifndef CSSPGO_REPORT_CAUSE_H
#define CSSPGO_REPORT_CAUSE_H

#include "profile/model/profile.h"

/* What, other than edits, keeps a profile from fitting a unit.  Stored: only ever append. */
enum staleness_cause {
  CAUSE_NONE,
  CAUSE_UNPROFILED_UNIT,
  CAUSE_UNPROFILED_MAIN, /* Likewise, and it defines main. */
  CAUSE_PROFILED_AT_O0,
  CAUSE_COMPILED_AT_O0,
  CAUSE_COUNT
};

/* RECORDS (struct record_staleness) and OLD_UNITS are what matching a profile from SOURCE found for
   UNIT, which is compiled at -O0 unless IS_OPTIMIZED. */
enum staleness_cause find_cause(const struct unit *unit, bool is_optimized,
                                enum profile_source source, const GArray *records,
                                const GPtrArray *old_units);

static inline bool cause_is_unprofiled(enum staleness_cause cause) {
  return cause == CAUSE_UNPROFILED_UNIT || cause == CAUSE_UNPROFILED_MAIN;
}

/* CAUSE, which is not CAUSE_NONE, in words that follow the name of the unit. */
const char *cause_explanation(enum staleness_cause cause);

#endif
