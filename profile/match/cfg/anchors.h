/* Matching by anchors, over plain lists of offsets: probe ids or line offsets. */
#ifndef CSSPGO_MATCH_CFG_ANCHORS_H
#define CSSPGO_MATCH_CFG_ANCHORS_H

#include "profile/model/match_options.h"

/* A place in today's code or in a profile.  Calls anchor the two to each other, and the other
   places move with them.  Lists of them are GArrays, by offset. */
struct anchor {
  uint32_t offset;      /* NO_INDEX once it has turned out to have no place in the profile. */
  uint32_t block, call; /* What is counted here; either may be NO_INDEX. */
  const char *callee;   /* Interned.  NULL for an indirect call, or one with several targets. */
  uint64_t samples;     /* In a profile. */
  double position;      /* From 0 to 1, how far into the function a call is. */
};

static inline GArray *anchors_new(void) {
  return g_array_new(false, false, sizeof(struct anchor));
}

static inline struct anchor *anchor_at(const GArray *anchors, uint32_t index) {
  return &g_array_index(anchors, struct anchor, index);
}

static inline bool anchor_is_call(const struct anchor *anchor) {
  return anchor->call != NO_INDEX;
}

/* Every probe of SHAPE, so that probe N is element N - 1. */
GArray *shape_anchors(const struct shape *shape);

/* Every call in the shape of FLAT's function, or only those that ran, with its count there. */
GArray *profiled_calls(const struct context *flat, bool only_executed);

/* A copy of CODE, in the same order, with each place moved to its offset in PROFILED.
   MATCHER_OFFSET anchors greedily, and any other MATCHER by longest common subsequence.  Where that
   is too costly, it anchors greedily and sets *HIT_SIZE_LIMIT. */
GArray *match_anchors(const GArray *code, const GArray *profiled, enum matcher matcher,
                      bool *hit_size_limit);

/* A copy of CODE for the look-ups below, with blocks and calls as elements of their own. */
GArray *index_anchors(const GArray *code);

/* The calls to CALLEE at OFFSET: returns the first, and how many there are. */
const struct anchor *calls_at(const GArray *index, uint32_t offset, const char *callee,
                              uint32_t *count);

/* The call that a profile's call to CALLEE at OFFSET was: a direct one if there is any, else an
   indirect one, else NULL. */
const struct anchor *find_call(const GArray *index, uint32_t offset, const char *callee);

/* Of the calls in PROFILED, those that CODE, in any order, has no such call for. */
struct mismatches {
  uint32_t count, of;
  uint64_t samples;
};
struct mismatches count_mismatches(const GArray *code, const GArray *profiled);

#endif
