/* Which of a profile's units were once part of the program that is being linked.  The others are of
   other programs, or of libraries that are not in this link's hands. */
#ifndef CSSPGO_LINK_OLD_UNITS_H
#define CSSPGO_LINK_OLD_UNITS_H

#include "profile/link/unit_summary.h"

struct old_units {
  GPtrArray *kept;        /* In canonical order. */
  GHashTable *successors; /* From each of those to an array of today's units. */
  GHashTable *definers;   /* From a function's name to the first of today's units that has it. */
  GHashTable *shared;     /* The set of the kept units' functions that many units may define. */
};

/* UNITS holds struct unit_summary. */
struct old_units *old_units_new(const struct profile *profile, const GPtrArray *units);
void old_units_free(struct old_units *old_units);

/* Whether the counts of the profile's FUNCTION may be of use to the program. */
bool old_units_keep(const struct old_units *old_units, const struct function *function);

/* Today's units that have code of OLD, which is kept: first those that were recognised as it. */
static inline const GPtrArray *old_units_successors(const struct old_units *old_units,
                                                    const struct unit *old) {
  return (const GPtrArray *)g_hash_table_lookup(old_units->successors, old);
}

#endif
