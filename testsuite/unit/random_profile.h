/* Small seeded profiles with all that a format has to keep: awkward names, namesakes, shared and
   never-run functions, frames without a record, huge counts. */
#ifndef CSSPGO_TESTSUITE_RANDOM_PROFILE_H
#define CSSPGO_TESTSUITE_RANDOM_PROFILE_H

#include "profile/model/profile.h"

/* It is context-sensitive. */
struct profile *random_profile(uint32_t seed, enum profile_source source, GStringChunk *names);

/* Fail the test unless A and B have the same native bytes. */
void assert_same_profile(const struct profile *a, const struct profile *b);

#endif
