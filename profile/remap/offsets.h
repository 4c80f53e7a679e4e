/* Reading a context of a profile without shapes through its location map. */
#ifndef CSSPGO_REMAP_OFFSETS_H
#define CSSPGO_REMAP_OFFSETS_H

#include "profile/match/cfg/location_map.h"

/* RECORD with one line for each offset: the greatest count, and all the targets. */
struct context *fold_discriminators(const struct context *record);

/* Give the blocks of GRAPH, which has no counts yet, those that FOLDED has for them. */
void observe_offsets(const struct location_map *map, const struct context *folded,
                     struct flow_graph *graph);

/* Add the targets of the indirect calls to INTO, which has the inferred counts. */
void add_indirect_targets(const struct location_map *map, const struct context *folded,
                          GHashTable *renames, struct context *into);

#endif
