/* Linking the branches of a location map whose blocks are linked. */
#ifndef CSSPGO_MATCH_CFG_EDGES_H
#define CSSPGO_MATCH_CFG_EDGES_H

#include "profile/match/cfg/location_map.h"

/* An edge was the one that joined what its two ends were. */
void link_edges_by_ends(struct location_map *map);

/* The same, for blocks that are paired one to one, and then by the edges' labels.  Where a test now
   selects the other arm, the counts inside both arms are withdrawn. */
void link_edges_of_pairs(struct location_map *map);

#endif
