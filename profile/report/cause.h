/* Why a profile does not fit a unit, where that is not an edit. */
#ifndef CSSPGO_REPORT_CAUSE_H
#define CSSPGO_REPORT_CAUSE_H

#include "profile/format/stats.h"
#include "profile/rebase.h"

/* MATCH is that of a profile from SOURCE onto UNIT, which is compiled at -O0 unless
   IS_OPTIMIZED. */
enum staleness_cause find_cause(const struct unit *unit, bool is_optimized,
                                enum profile_source source, const struct rebase_result *match);

static inline bool cause_is_unprofiled(enum staleness_cause cause) {
  return cause == CAUSE_UNPROFILED_UNIT || cause == CAUSE_UNPROFILED_MAIN;
}

/* CAUSE, which is not CAUSE_NONE, in words that follow the name of the unit. */
const char *cause_explanation(enum staleness_cause cause);

#endif
