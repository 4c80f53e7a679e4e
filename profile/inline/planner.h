/* Which calls to promote, inline or specialise, by benefit against size. */
#ifndef CSSPGO_INLINE_PLANNER_H
#define CSSPGO_INLINE_PLANNER_H

#include "profile/inline/plan.h"
#include "profile/model/summary.h"

G_BEGIN_DECLS

/* The least count of hot code.  It depends on the whole profile alone, so every unit agrees. */
uint64_t hot_threshold(const struct summary *summary);

/* Choose for every call of COPIES, and leave their counts distributed.  Unless it MAY_COPY, it
   only promotes indirect calls. */
void plan_copies(struct copies *copies, const struct summary *summary, bool may_copy);

G_END_DECLS

#endif
