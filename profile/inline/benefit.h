/* What a clone gains, in calls saved for each instruction of growth. */
#ifndef CSSPGO_INLINE_BENEFIT_H
#define CSSPGO_INLINE_BENEFIT_H

#include "profile/inline/params.h"
#include "profile/inline/plan.h"

/* What inlining a call leaves of its callee's base. */
enum base_left { BASE_STAYS_HOT, BASE_TURNS_COLD, BASE_GOES };

/* Of inlining at SITE, which runs COUNT times. */
double inlining_benefit(const struct inline_params *params, const struct call_site *site,
                        double count, enum base_left left);

/* Of keeping CLONE out of line, with its blocks in an order of its own. */
double specializing_benefit(const struct inline_params *params, const struct clone *clone);

/* The most that this could be for a clone whose base is BASE. */
double specializing_benefit_bound(const struct inline_params *params, const struct clone *base);

#endif
