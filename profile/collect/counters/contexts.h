/* Turning nodes into contexts: one for each frame that ran. */
#ifndef CSSPGO_COLLECT_COUNTERS_CONTEXTS_H
#define CSSPGO_COLLECT_COUNTERS_CONTEXTS_H

#include "profile/collect/counters/tree.h"

/* The least and the most that a context may have to weigh, to keep its callers. */
struct weight_range {
  uint64_t least, most;
};

/* Add TREE's counts to PROFILE, whose functions are its frames.  Light contexts are folded, by a
   threshold within RANGE that rises with their number.  Returns whether there were any counts. */
bool add_counted_contexts(struct profile *profile, const struct counter_tree *tree,
                          struct weight_range range);

#endif
