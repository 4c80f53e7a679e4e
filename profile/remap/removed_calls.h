/* Telling a call that is gone from one that is made in another place, or through a pointer.  To be
   wrong would make hot code cold, so a call is gone only if nothing new could stand for it. */
#ifndef CSSPGO_REMAP_REMOVED_CALLS_H
#define CSSPGO_REMAP_REMOVED_CALLS_H

#include "profile/match/functions/matching.h"

/* The calls of today's code that the profile says nothing about. */
struct new_calls;

struct new_calls *new_calls_find(const struct matching *matching, bool is_whole_program);
void new_calls_free(struct new_calls *calls);

/* Whether the call that led to the old context CHILD is gone.  MAP, of the nearest caller that is
   still there, has no place for it or for one of its parents. */
bool call_is_gone(const struct new_calls *calls, const struct location_map *map,
                  const struct context *child);

#endif
