/* Matching by call sites alone, over plain lists of locations: probe ids or line offsets. */
#ifndef CSSPGO_MATCH_CFG_ANCHORS_H
#define CSSPGO_MATCH_CFG_ANCHORS_H

#include "profile/rebase.h"

/* A place in the code or in a profile.  Lists of them are GArrays, sorted by location. */
struct site {
  struct location location;
  bool is_call;
  const char *callee; /* Interned.  NULL for an indirect call, or a site with several targets. */
  uint64_t samples;   /* In a profile. */
};

#define NO_LOCATION ((struct location){NO_INDEX, NO_INDEX})

/* Every probe of SHAPE, so that probe N is element N - 1. */
GArray *shape_sites(const struct shape *shape);

/* Every call in the shape of FLAT's function, with its count there. */
GArray *profile_call_sites(const struct context *flat);

/* Whether CODE, a call, can be the one that was profiled as PROFILED. */
static inline bool callee_fits(const char *code, const char *profiled) {
  return !code || code == profiled;
}

/* A copy of CODE with each site moved to its location in the profile, whose calls are CALLS; no
   longer sorted.  MATCHER_OFFSET anchors greedily, and any other MATCHER by
   longest common subsequence.  Where that is too costly, it anchors greedily and sets
   *HIT_SIZE_LIMIT.  A site that would come before the function's start gets NO_LOCATION. */
GArray *place_sites(const GArray *code, const GArray *calls, enum matcher matcher,
                    bool *hit_size_limit);

/* Fill in the call-site STATS of a record whose profiled calls are CALLS, from where today's
   sites stand BEFORE and AFTER matching.  Neither need be sorted. */
void count_call_sites(const GArray *calls, const GArray *before, const GArray *after,
                      uint64_t *stats);

#endif
