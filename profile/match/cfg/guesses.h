/* Better guesses than GCC's for the branches of today's code that have no old count. */
#ifndef CSSPGO_MATCH_CFG_GUESSES_H
#define CSSPGO_MATCH_CFG_GUESSES_H

#include "profile/match/cfg/location_map.h"

/* GCC's guess or, since a stored shape has none, an even share unless EDGE leads to abort or the
   like. */
float edge_guess(const struct shape *shape, const struct shape_block *source,
                 const struct shape_edge *edge);

/* A new condition that tests what an old one did, as a copy of a loop or of a macro does, takes
   that one's probabilities. */
void borrow_guesses(struct location_map *map);

/* Lower the guesses of the arms that make new calls.  The profiled program did without that work,
   so it is mostly a check or a new feature; and guesses multiply along a chain of calls. */
void doubt_new_calls(struct location_map *map);

#endif
