/* Rebasing a profile onto today's code: match, report, remap. */
#ifndef CSSPGO_REBASE_H
#define CSSPGO_REBASE_H

#include "profile/model/match_options.h"
#include "profile/model/staleness.h"

struct rebase_result {
  /* The profile as a training run of today's unit might have made it: context-sensitive,
     probe-based, with today's names and shapes, and a count for every probe and critical edge that
     ran.  Only what was measured as zero is zero, so a function without contexts never ran.  A
     function that nothing is known about is left out. */
  struct profile *rebased;
  GArray *records;              /* struct record_staleness, in a stable order. */
  GHashTable *unsampled;        /* The names of functions that samples would have shown if hot. */
  GPtrArray *old_units;         /* The units of the profile that were recognised as today's. */
  enum probe_order probe_order; /* The one that was assumed. */
};

/* PROFILE, of any kind, shares its names with UNIT. */
struct rebase_result rebase_unit(const struct profile *profile, const struct unit *unit,
                                 const struct match_options *options);
void rebase_result_clear(struct rebase_result *result);

#endif
