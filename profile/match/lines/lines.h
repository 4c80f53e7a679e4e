/* Matching a profile that has no shapes: one from another tool, or ours stripped of its notes. */
#ifndef CSSPGO_MATCH_LINES_LINES_H
#define CSSPGO_MATCH_LINES_LINES_H

#include "profile/rebase.h"

/* As rebase_unit.  No count of the result is a measured zero. */
struct rebase_result match_foreign(const struct profile *profile, const struct unit *unit,
                                   const struct match_options *options);

#endif
