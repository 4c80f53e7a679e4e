/* Which calls to promote, inline or specialise, by benefit against size. */
#ifndef CSSPGO_INLINE_PLANNER_H
#define CSSPGO_INLINE_PLANNER_H

#include "profile/inline/params.h"
#include "profile/inline/plan.h"
#include "profile/model/summary.h"

/* The least count of hot code.  It depends on the whole profile alone, so every unit agrees. */
uint64_t hot_threshold(const struct summary *summary, const struct inline_params *params);

/* Choose for every call of PLAN, and leave their counts distributed.  Unless it MAY_CLONE, it
   only promotes indirect calls. */
void plan_inlining(struct inline_plan *plan, const struct summary *summary,
                   const struct inline_params *params, bool may_clone);

#endif
