/* Putting together what was matched unit by unit.  Each unit has all the counts of the functions
   that it shares with others, but knows only those of their contexts that lie within it. */
#ifndef CSSPGO_MODEL_JOIN_H
#define CSSPGO_MODEL_JOIN_H

#include "profile/model/profile.h"

/* Add UNIT to WHOLE, both context-sensitive.  A function that WHOLE has already gains no count:
   what UNIT knows to belong under a new caller only moves there. */
void profile_join(struct profile *whole, const struct profile *unit);

#endif
