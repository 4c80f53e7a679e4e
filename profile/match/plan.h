/* Deciding, once for each function, how its record's counts reach today's code. */
#ifndef CSSPGO_MATCH_PLAN_H
#define CSSPGO_MATCH_PLAN_H

#include "profile/match/lineage.h"

/* Set the mapping, sites and verdict of HEIR, which has a record, and what its records keep. */
void plan_heir(const struct lineage *lineage, struct heir *heir, enum matcher matcher);

#endif
