/* What a copy gains, in calls saved for each instruction that it adds. */
#ifndef CSSPGO_INLINE_BENEFIT_H
#define CSSPGO_INLINE_BENEFIT_H

#include "profile/inline/plan.h"

/* Of inlining CALLEE at SITE, which runs COUNT times.  IS_LAST_CALL if no other calls its base. */
double inlining_worth(const struct body_site *site, const struct body *callee, double count,
                      bool is_last_call);

/* Of keeping COPY, of BODY, out of line with a layout of its own. */
double specializing_worth(const struct copy *copy, const struct body *body);

/* The most that this could be for a copy of BODY, whose base is BASE. */
double specializing_worth_bound(const struct copy *base, const struct body *body);

#endif
