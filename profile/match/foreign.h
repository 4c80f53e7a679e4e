/* Matching a profile that has no shapes: one from another tool, or ours stripped of its notes. */
#ifndef CSSPGO_MATCH_FOREIGN_H
#define CSSPGO_MATCH_FOREIGN_H

#include "profile/match/match.h"

/* As match_unit.  No count of the result is a measured zero. */
struct match_result match_foreign(const struct profile *profile, const struct unit *unit,
                                  const struct match_options *options);

#endif
