/* Recognising today's translation unit among a profile's. */
#ifndef CSSPGO_MATCH_FUNCTIONS_UNITS_H
#define CSSPGO_MATCH_FUNCTIONS_UNITS_H

#include "profile/model/profile.h"

/* The units of PROFILE that are earlier versions of UNIT, in a stable order. */
GPtrArray *recognise_units(const struct profile *profile, const struct unit *unit);

#endif
