/* Which of a foreign profile's functions belong to today's unit, and their counts under today's
   names but still at the profile's locations. */
#ifndef CSSPGO_MATCH_LINES_RECORDS_H
#define CSSPGO_MATCH_LINES_RECORDS_H

#include "profile/model/foreign_names.h"

/* In these contexts the function is today's.  Each has a head, its own total, and a count and a
   target for every call, inlined or not. */
struct claim {
  const struct function *function; /* Today's. */
  GPtrArray *sources;              /* The profile's functions: the best, then its clones. */
  struct context *root;            /* Also takes the contexts whose caller is not claimed. */
  struct context *flat;            /* The sum of all its contexts. */
};

static inline const struct function *claim_source(const struct claim *claim) {
  return claim->sources->pdata[0];
}

/* Totals are as the profile has them, so they leave out inlined calls and may be at odds with the
   counts. */
bool record_has_samples(const struct context *record);

/* The claims of UNIT's functions, in canonical order.  The array frees them. */
GPtrArray *claim_foreign_records(const struct foreign_names *names, const struct unit *unit);

#endif
