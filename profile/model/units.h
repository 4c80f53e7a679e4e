/* What names and symbols say about whether a unit is an earlier version of another. */
#ifndef CSSPGO_MODEL_UNITS_H
#define CSSPGO_MODEL_UNITS_H

#include "profile/model/profile.h"

bool unit_defines_main(const struct unit *unit);

/* Whether the base names OLD and TODAY differ in their extension at most. */
bool have_same_stem(const char *old, const char *today);

/* How many external symbols both define, not counting `main`, which every program has. */
uint32_t units_common_symbols(const struct unit *a, const struct unit *b);

/* Whether OLD is known for an earlier version of TODAY without a look at their code. */
bool symbols_vouch_for(const struct unit *old, const struct unit *today);

#endif
