/* Turning nodes into contexts: one for each frame that ran. */
#ifndef CSSPGO_COLLECT_COUNTER_CONTEXTS_H
#define CSSPGO_COLLECT_COUNTER_CONTEXTS_H

#include "profile/collect/counter_tree.h"

/* Add TREE's counts to PROFILE, whose functions are its frames.  Returns whether there were any. */
bool add_counted_contexts(struct profile *profile, const struct counter_tree *tree);

#endif
