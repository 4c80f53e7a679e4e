/* Today's calls, each at some offset of a profile, and the profile's own call sites.  A line may
   hold several calls, and discriminators mean nothing outside the build that was profiled, so a
   call is known by its offset and its callee. */
#ifndef CSSPGO_MATCH_LINES_CALLS_H
#define CSSPGO_MATCH_LINES_CALLS_H

#include "profile/match/cfg/anchors.h"

enum { NEGATIVE_OFFSET_BIT = 0x8000 };

struct placed_call {
  uint32_t offset;    /* NO_INDEX if it has no place in the profile. */
  const char *callee; /* NULL for an indirect call. */
  uint32_t call;      /* Indexes the shape's calls. */
};

/* Put CALLS, an array of struct placed_call, in the order that the next two need. */
void index_calls(GArray *calls);

/* The calls to CALLEE at OFFSET: returns the first, and how many there are. */
const struct placed_call *calls_at(const GArray *calls, uint32_t offset, const char *callee,
                                   uint32_t *count);

/* The call that a profile's call to CALLEE at OFFSET was: a direct one if there is any, else an
   indirect one, else NULL. */
const struct placed_call *find_call(const GArray *calls, uint32_t offset, const char *callee);

/* The call sites of FLAT, as struct site, each with a discriminator of its own.  On a line, each
   function that one of CALLS names is a site, and all other targets are one more. */
GArray *foreign_call_sites(const struct context *flat, const GArray *calls, bool by_line);

/* Those of SITES that one of CALLS fits. */
GArray *fitting_sites(const GArray *sites, const GArray *calls);

#endif
