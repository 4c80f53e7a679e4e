/* Which targets of indirect calls to test for and call directly. */
#ifndef CSSPGO_INLINE_TARGETS_H
#define CSSPGO_INLINE_TARGETS_H

#include "profile/inline/plan.h"

/* Set is_promoted for all of COPY's calls.  A target must be called at least HOT times. */
void choose_targets(const struct copies *copies, struct copy *copy, double hot);

#endif
