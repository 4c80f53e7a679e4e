/* Functions whose counts are too doubtful to act on. */
#ifndef CSSPGO_INLINE_GUESSED_H
#define CSSPGO_INLINE_GUESSED_H

#include "profile/model/profile.h"

/* The names of the functions in FLAT, a flattened rebased profile, that took no record of RECORDS
   (struct record_staleness), are not among the UNSAMPLED, and stay below HOT.  Guesses fall far
   short of real loops, so these may be hot after all, and are better compiled without a profile
   than for size.  The caller frees the set. */
GHashTable *functions_guessed_cool(const struct profile *flat, const GArray *records,
                                   GHashTable *unsampled, uint64_t hot);

#endif
