/* Deciding, once for each function, how its record's counts reach today's code. */
#ifndef CSSPGO_MATCH_LOCATIONS_H
#define CSSPGO_MATCH_LOCATIONS_H

#include "profile/match/functions/matching.h"

/* Set the location map, sites and verdict of IR, which has a record, and what its records keep. */
void match_locations(const struct matching *matching, struct ir_function *ir, enum matcher matcher);

#endif
