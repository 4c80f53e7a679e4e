/* The match stage: pairing today's functions with a profile's records, and making a location map
   for each pair. */
#ifndef CSSPGO_MATCH_MATCH_H
#define CSSPGO_MATCH_MATCH_H

#include "profile/match/functions/matching.h"

/* PROFILE, of any kind, shares its names with UNIT and must outlive the result. */
struct matching *match_profile(const struct profile *profile, const struct unit *unit,
                               const struct match_options *options);

#endif
