/* Making a context-sensitive profile small enough to commit. */
#ifndef CSSPGO_MODEL_FOLD_H
#define CSSPGO_MODEL_FOLD_H

#include "profile/model/profile.h"

/* GCC calls hot the blocks that make up 99% of all counts.  A context that weighs less in all than
   the least of them has no hot block or call.  The warm ones leave a margin. */
enum { HOT_PER_MILLION = 990000, WARM_PER_MILLION = 999000 };

/* Add each context whose counts, with all below it, total less than THRESHOLD to the root of its
   function.  No count is lost.  Other layouts are left alone. */
void profile_fold_contexts_below(struct profile *profile, uint64_t threshold);

/* The same for the contexts too light to sway inlining or the layout of hot code. */
void profile_fold_cold_contexts(struct profile *profile);

#endif
