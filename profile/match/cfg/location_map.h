/* How a record's counts carry over to today's function.  One location map serves all its contexts.
 */
#ifndef CSSPGO_MATCH_CFG_LOCATION_MAP_H
#define CSSPGO_MATCH_CFG_LOCATION_MAP_H

#include "profile/infer/flow.h"
#include "profile/match/cfg/expansion.h"
#include "profile/match/cfg/offsets.h"

/* What a block or edge of today's was. */
struct link {
  uint32_t old; /* NO_INDEX if it is new. */
  /* How far the old count holds.  If not at all, an edge still takes its probability as a guess. */
  enum certainty certainty;
};

struct location_map {
  struct expansion *today, *old;
  struct link *blocks, *edges; /* By today's. */
  uint32_t *old_calls;         /* By today's call, the old one with that callee, or NO_INDEX. */
  uint32_t *today_calls;       /* The inverse. */
  bool *absorbs;               /* By old frame, whether its code is part of today's now. */
  bool hit_size_limit;

  /* A profile without shapes has no blocks to link to.  Then this is the whole map: an index of
     today's anchors at the profile's offsets, under its names.  Otherwise it is NULL. */
  GArray *anchors;
  enum numbering numbering;
  bool is_exact; /* As far as can be told, the function is unchanged. */
};

/* A location map that links nothing.  It owns the two expansions. */
struct location_map *location_map_new(struct expansion *today, struct expansion *old);
/* The same for two functions with nothing expanded. */
struct location_map *location_map_between(const struct function *today, const struct function *old);
void location_map_free(struct location_map *map);

static inline bool location_map_is_expanded(const struct location_map *map) {
  return map->today->frames->len > 1 || map->old->frames->len > 1;
}

/* Link two expansions that have the same blocks, edges and calls. */
void link_identically(struct location_map *map);

/* Link by where each of today's probes was in the profile.  MOVED has an anchor for each, in order,
   and nothing is expanded on either side. */
void link_by_anchors(struct location_map *map, const GArray *moved);

/* Link by shapes.  Callees must go by the same names on both sides. */
void link_by_shapes(struct location_map *map);

/* Today's call that CHILD, a context below the old FRAME, belongs under; or NO_INDEX. */
uint32_t location_map_find_call(const struct location_map *map, uint32_t frame,
                                const struct context *child);

#endif
