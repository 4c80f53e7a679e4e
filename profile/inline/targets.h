/* Which targets of indirect calls to test for and call directly. */
#ifndef CSSPGO_INLINE_TARGETS_H
#define CSSPGO_INLINE_TARGETS_H

#include "profile/inline/params.h"
#include "profile/inline/plan.h"

/* Set is_promoted for all of CLONE's calls.  A target must be called at least HOT times. */
void choose_targets(struct clone *clone, const struct inline_params *params, double hot);

#endif
