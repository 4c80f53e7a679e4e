/* Counts for the functions that today's code calls more than the profile says. */
#ifndef CSSPGO_REMAP_SYNTHETIC_H
#define CSSPGO_REMAP_SYNTHETIC_H

#include "profile/match/functions/matching.h"

/* Going down the call graph of REBASED, give each function the calls that its contexts do not
   account for, spread by its own counts or else by guesses.  A function that never ran is taken out
   if one that nothing is known about may call it; one that was never sampled gets a single call,
   and its name is added to UNSAMPLED unless changed code calls it more. */
void synthesize_counts(struct profile *rebased, const struct matching *matching,
                       bool is_whole_program, GHashTable *unsampled);

#endif
