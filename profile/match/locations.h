/* Deciding, once for each function, how its record's counts reach today's code. */
#ifndef CSSPGO_MATCH_LOCATIONS_H
#define CSSPGO_MATCH_LOCATIONS_H

#include "profile/match/functions/function_map.h"

/* Set the mapping, sites and verdict of HEIR, which has a record, and what its records keep. */
void plan_heir(const struct lineage *lineage, struct heir *heir, enum matcher matcher);

#endif
